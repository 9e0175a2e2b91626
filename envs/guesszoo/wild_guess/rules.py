"""The rules of Wild Guess, written for speed. `tests/envs/wild_guess_oracle.py` has the same rules on plain lists.

Three tricks recur. Lanes: both piles of a seat lie in one stretch of `game.piles` (see `state.py`), so moving cards is
one copy. Call sets: a set of actions is a number with a bit for each, so judging a call is one look-up. `only_if`:
hits and blocks are coin tosses, so they are multiplied in and not branched on.
"""

from typing import Any

from guesszoo.compiled.chance import below, draw, mix
from guesszoo.compiled.hints import natural, only_if, widened
from guesszoo.compiled.intrinsics import copy_items
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.compiled.outcome import ILLEGAL, SCORED, TERMINATED, TRUNCATED, against_the_rest
from guesszoo.wild_guess.state import LANE, MAX_PLAYERS, NO_CALL, NOBODY, SEND, SUIT_CALLS, WORD


@inline
def players(rules: Record) -> int:
    """The bound tells the compiler to unroll loops over seats."""
    return min(int(rules.num_players), MAX_PLAYERS)


@inline
def seat_after(rules: Record, seat: int, places: int) -> int:
    later: int = seat + places
    return natural(later - rules.num_players if later >= rules.num_players else later)


@inline
def guess_top(game: Record, seat: int) -> Any:
    """Where in `game.piles` the top card of a guess pile lies. The others follow it."""
    return natural(WORD + LANE * (seat + 1) - game.guess_size[seat])


@inline
def pass_end(game: Record, seat: int) -> Any:
    """Where in `game.piles` the next card of a pass pile goes. The others lie before it."""
    return WORD + LANE * seat + game.pass_size[seat]


@inline
def guess_card(game: Record, seat: int, depth: int) -> Any:
    """The card `depth` below the top of a guess pile. The pile must be that deep."""
    return game.piles[guess_top(game, seat) + depth]


@inline
def pass_card(game: Record, seat: int, depth: int) -> Any:
    """The card `depth` below the top of a pass pile, or 0."""
    place = natural(pass_end(game, seat) - 1 - depth)
    return game.piles[only_if(depth < game.pass_size[seat], place)]  # place 0 never holds a card


@inline
def legal_actions(game: Record, rules: Record, seat: int) -> Any:
    """The set of actions open to a seat, a bit each. For a waiting seat: the calls it would be asked now."""
    if game.choosing and seat == game.to_move:  # SEND + 1 up to SEND + the number of rivals
        return (1 << (SEND + rules.num_players)) - (1 << (SEND + 1))
    return widened(rules.asked_calls[pass_card(game, seat, 0)])


@inline
def take_from_box(game: Record, bits: Any) -> Any:
    place = below(bits, game.in_box)
    card = game.box[place]
    game.in_box -= 1
    game.box[place] = game.box[game.in_box]
    return card


@inline
def clear_table(game: Record, rules: Record, seed: Any) -> None:
    game.seed = seed
    game.unseen = rules.whole_tally
    game.turns = game.to_move = game.over = game.discarded = game.in_box = 0
    game.choosing = False
    for seat in range(players(rules)):
        game.guess_size[seat] = game.pass_size[seat] = game.bottom[seat] = game.peek[seat] = 0
        game.turn[seat] = -1


@inline
def deal(game: Record, rules: Record, deck: Array, seed: Any) -> None:
    clear_table(game, rules, seed)
    key = mix(seed)
    # The box serves to draw the block cards first.
    copy_items(game.box, 0, rules.blocks, 0, len(rules.blocks))
    game.in_box = rules.block_count
    for seat in range(players(rules)):
        game.block[seat] = take_from_box(game, draw(key, seat))
    copy_items(game.box, 0, deck, 0, len(deck))
    game.in_box = len(deck)
    for seat in range(players(rules)):
        game.guess_size[seat] = rules.hand_size
        top = guess_top(game, seat)
        for depth in range(rules.hand_size):
            game.piles[top + depth] = take_from_box(game, draw(key, rules.num_players + game.in_box))
        game.bottom[seat] = game.peek[seat] = guess_card(game, seat, rules.hand_size - 1)


@inline
def turn_up(game: Record, rules: Record, seat: int) -> Any:
    """Move the top of the guess pile onto the pass pile."""
    card = game.piles[pass_end(game, seat)] = guess_card(game, seat, 0)
    game.guess_size[seat] -= 1
    game.pass_size[seat] += 1
    never_seen = game.bottom[seat] != 0
    game.unseen -= rules.tally[only_if(never_seen, card)]
    game.bottom[seat] = only_if(game.guess_size[seat] != 0, game.bottom[seat])
    return card


@inline
def lift(game: Record, rules: Record, seat: int, target: int) -> None:
    """Hand on the cards that a right call has earned, unless the target's block card stops them."""
    card, hit = game.card[seat], game.hit[seat]
    count = only_if(hit, min(rules.number[card], game.pass_size[seat]))
    blocked = (rules.right_calls[card] & game.block[target] & SUIT_CALLS != 0) & (not rules.wild[card]) & hit
    game.pass_size[seat] -= count
    if count <= WORD:  # a copy of fixed length is one instruction, and what lands past the pile's end does no harm
        copy_items(game.piles, pass_end(game, target), game.piles, pass_end(game, seat), WORD)
    else:
        copy_items(game.piles, pass_end(game, target), game.piles, pass_end(game, seat), count)
    game.pass_size[target] += only_if(not blocked, count)
    game.discarded += only_if(blocked, count)
    game.lifted[seat], game.blocked[seat] = count, blocked
    game.target[seat] = NOBODY + only_if(hit, target - NOBODY)


@inline
def end_turn(game: Record, rules: Record, seat: int) -> None:
    game.turns += 1
    if game.guess_size[seat] == 0:
        if game.pass_size[seat] == 0:
            game.over = TERMINATED
            return
        game.guess_size[seat], game.pass_size[seat] = game.pass_size[seat], 0
        copy_items(game.piles, guess_top(game, seat), game.piles, pass_end(game, seat), game.guess_size[seat])
        game.peek[seat] = guess_card(game, seat, 0)
        game.turned_over[seat] = True
    game.to_move = seat_after(rules, seat, 1)
    if game.turns >= rules.max_turns:
        game.over = TRUNCATED


@inline
def play(game: Record, rules: Record, action: int) -> bool:
    """Play one decision of the seat to move in a running game. Returns whether the action was legal."""
    seat = widened(game.to_move)
    legal: bool = (legal_actions(game, rules, seat) >> action) & 1 != 0
    game.peek[seat] = 0
    places = 1
    if game.choosing:
        game.choosing = False
        if legal:
            places = action - SEND
    else:
        card = turn_up(game, rules, seat)
        game.turn[seat], game.card[seat], game.call[seat] = game.turns, card, action if legal else NO_CALL
        game.hit[seat] = legal & ((rules.right_calls[card] >> action) & 1 != 0)
        game.turned_over[seat] = False
        if rules.num_players > 2 and rules.wild[card] & game.hit[seat]:
            game.choosing = True
            game.lifted[seat], game.target[seat], game.blocked[seat] = 0, NOBODY, False
            return legal
    lift(game, rules, seat, seat_after(rules, seat, places))
    end_turn(game, rules, seat)
    return legal


@inline
def play_and_pay(game: Record, rules: Record, action: int, rewards: Array) -> int:
    """`play`, with each seat's reward in `rewards`, which must be all 0. Returns the move's code."""
    seat = widened(game.to_move)
    code = 0 if play(game, rules, action) else ILLEGAL
    if rules.margin:
        if game.lifted[seat]:
            rewards[seat] = game.lifted[seat]
            if not game.blocked[seat]:
                rewards[game.target[seat]] = -1.0 * game.lifted[seat]
            against_the_rest(rewards, players(rules))
            code |= SCORED
    elif game.over == TERMINATED:
        rewards[seat] = 1.0
        against_the_rest(rewards, players(rules))
    if game.over:
        code |= SCORED
    return int(code | game.over | game.to_move)
