"""What a seat of Wild Guess may know, written eight bytes at a time. `layouts.py` names the places."""

from typing import Any

import numpy as np

from guesszoo.compiled.hints import only_if, widened
from guesszoo.compiled.intrinsics import copy_items, get_word, put_word
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.wild_guess.rules import guess_card, guess_top, legal_actions, pass_card, pass_end, players, seat_after
from guesszoo.wild_guess.state import COLOR_CALLS, HEARTS, NO_CALL, NOBODY, SEND, SUIT_CALLS, WORD

VIEWS = ("table", "recall", "full")
TABLE, RECALL, FULL = range(3)
NEXT_CARDS, TOP_CARDS = 4, 3  # how deep `recall` looks into each guess pile and pass pile
MOST_TURNS_LEFT = 127
HEADER = 7
RECALL_SEAT = WORD * (1 + NEXT_CARDS + TOP_CARDS)
RECALL_SEATS_AT = HEADER + 2 * WORD

# A set of up to eight bits, as a byte for each.
_BYTES = np.array([sum((bits >> i & 1) << 8 * i for i in range(8)) for bits in range(256)], np.int64)
_CALL_MASKS = _BYTES.view(np.int8)  # a word for each set of calls
# Masks that keep the first, or the last, `count` of four cards that were read as one word.
_FIRST_BYTES = np.array([256 ** min(count, NEXT_CARDS) - 1 for count in range(256)], np.int64)
_LAST_BYTES = np.array([2**32 - 256 ** max(4 - count, 0) for count in range(256)], np.int64)


@inline
def _word(a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four values as the low bytes of a word, since one wide store is cheaper than many narrow ones."""
    return np.int64(a) | np.int64(b) << 8 | np.int64(c) << 16 | np.int64(d) << 24


@inline
def _header(game: Record, rules: Record, seat: int) -> Any:
    asks_suit = rules.asked_calls[pass_card(game, seat, 0)] == SUIT_CALLS
    turns_left = min(rules.max_turns - game.turns, MOST_TURNS_LEFT)
    low = _word(not asks_suit, asks_suit, game.choosing, game.over != 0)
    return low | _word(turns_left, game.discarded, game.in_box, 0) << 32


@inline
def _piles(game: Record, seat: int) -> Any:
    guess, passed = game.guess_size[seat], game.pass_size[seat]
    return _word(guess, passed, guess + passed, seat == game.to_move) | _BYTES[game.block[seat] >> HEARTS] << 32


@inline
def _write_table(game: Record, rules: Record, seat: int, out: Array) -> None:
    put_word(out, HEADER, rules.face[game.peek[seat]])
    at = HEADER + WORD
    for place in range(players(rules)):
        other = seat_after(rules, seat, place)
        put_word(out, at, _piles(game, other))
        put_word(out, at + WORD, rules.face[pass_card(game, other, 0)])
        card = call = result = 0
        if game.turn[other] >= max(game.turn[seat], 0):
            card = rules.face[game.card[other]]
            if game.call[other] != NO_CALL:
                call = _BYTES[1 << game.call[other]]
            call |= _word(0, 0, game.hit[other], not game.hit[other]) << 32
            result = _word(game.lifted[other], game.blocked[other], game.turned_over[other], 1)
            if game.target[other] != NOBODY:
                result |= 1 << (32 + 8 * seat_after(rules, game.target[other], rules.num_players - seat))
        put_word(out, at + 2 * WORD, card)
        put_word(out, at + 3 * WORD, call)
        put_word(out, at + 4 * WORD, result)
        at += 5 * WORD


@inline
def _write_recall(game: Record, rules: Record, seat: int, out: Array) -> None:
    bottom = game.bottom[seat]
    put_word(out, HEADER, game.unseen - rules.tally[bottom])
    put_word(out, HEADER + WORD, rules.face[bottom])
    at = RECALL_SEATS_AT
    for place in range(players(rules)):
        other = seat_after(rules, seat, place)
        # Everybody knows a guess pile once it has been a pass pile.
        known = only_if(game.bottom[other] == 0, game.guess_size[other])
        coming = get_word(game.piles, guess_top(game, other)) & _FIRST_BYTES[known]
        passed = get_word(game.piles, pass_end(game, other) - 4) & _LAST_BYTES[game.pass_size[other]]
        if place == 0:  # the observer also knows its own bottom card
            size = game.guess_size[other]
            coming |= np.int64(only_if(size <= NEXT_CARDS, bottom)) << (8 * (size - 1) & 31)
        put_word(out, at, _piles(game, other))
        for depth in range(NEXT_CARDS):
            put_word(out, at + WORD * (1 + depth), rules.face[coming >> 8 * depth & 255])
        for depth in range(TOP_CARDS):
            put_word(out, at + WORD * (1 + NEXT_CARDS + depth), rules.face[passed >> 8 * (3 - depth) & 255])
        at += RECALL_SEAT


@inline
def full_part_at(rules: Record) -> Any:
    """Where `full` goes on after the part that it shares with `recall`."""
    return RECALL_SEATS_AT + RECALL_SEAT * rules.num_players


@inline
def _write_full(game: Record, rules: Record, seat: int, out: Array) -> None:
    unseen = full_part_at(rules) - 1  # kinds count from 1
    for place in range(unseen + 1, len(out)):
        out[place] = 0
    for place in range(game.in_box):
        out[unseen + game.box[place]] += 1
    at = unseen + 1 + rules.kinds
    for place in range(players(rules)):
        other = seat_after(rules, seat, place)
        dealt, size = game.bottom[other] != 0, widened(game.guess_size[other])
        out[at] = dealt
        for depth in range(size):
            card = guess_card(game, other, depth)
            if not dealt or (place == 0 and depth == size - 1):
                out[at + 1 + depth] = card
            else:
                out[unseen + card] += 1
        for depth in range(game.pass_size[other]):
            out[at + 1 + rules.cards + depth] = pass_card(game, other, depth)
        at += 1 + 2 * rules.cards


@inline
def write_observation(game: Record, rules: Record, seat: int, view: int, out: Array) -> None:
    put_word(out, 0, _header(game, rules, seat))  # its eighth byte is overwritten next
    if view == TABLE:
        _write_table(game, rules, seat, out)
    else:
        _write_recall(game, rules, seat, out)
        if view == FULL:
            _write_full(game, rules, seat, out)


@inline
def write_mask(game: Record, rules: Record, seat: int, mask: Array) -> None:
    legal = legal_actions(game, rules, seat)
    copy_items(mask, 0, _CALL_MASKS, WORD * (legal & (COLOR_CALLS | SUIT_CALLS)), SEND + 1)
    for action in range(SEND + 1, SEND + players(rules)):
        mask[action] = legal >> action & 1
