"""A `full` observation, restated for a network in the terms that decide a game.

The seats come in the order of play, from the one to move. Cards near the ends of the piles are shown by their number
and by who blocks them, and `pile_tally.py` adds how many cards each seat would hold if every call were right.
Checkpoints depend on the order and meaning of these features.
"""

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.intrinsics import put_word
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.wild_guess.observations import RECALL_SEATS_AT
from guesszoo.wild_guess.state import WORD
from guesszoo_baselines.wild_guess.pile_tally import BEYOND, TALLY, TO_MOVE, Lookups, after, card_at, tally_piles

# How many cards of a seat are shown: of its guess pile from each end, of its pass pile from each end, and of those
# that the seat before it turns up just before its own guess pile runs out.
_GUESS_TOP, _GUESS_BOTTOM, _PASS_TOP, _PASS_BOTTOM, _ARRIVING = 6, 3, 3, 4, 2
_FACE = 5  # values for each of them
_COUNTS = 53  # values for a seat's sizes and sums
_TALLY_TOP, _TALLY_BOTTOM = 4, 4  # how many turns of a seat's tally are shown, from each end of its guess pile
_TALLIED = 3 * _TALLY_TOP + 4 * _TALLY_BOTTOM + 12  # values for its tally
_RUN_UP = 4  # how many of a seat's last turns are matched with those of the seat before it
_RELAYED = 3  # and with those of the one before that
_MATCHED = (_RUN_UP + BEYOND) * (_FACE + 8) + _RELAYED * _FACE  # values for them
_SEAT = _FACE * (_GUESS_TOP + _GUESS_BOTTOM + _PASS_TOP + _PASS_BOTTOM + _ARRIVING) + _COUNTS + _TALLIED + _MATCHED
_LEAD = 7  # values for how much sooner the seat that moved last may finish than another
_ONES = np.array([sum(1 << 8 * place for place in range(count)) for count in range(WORD + 1)], np.int64)


def feature_count(players: int) -> int:
    return players * _SEAT + (players - 1) * 2 * _LEAD + WORD


@inline
def _put_count(out: Array, at: int, count: int, places: int) -> int:
    """A count as that many ones in a row, in up to eight places. Whatever is written next overwrites the rest."""
    put_word(out, at, _ONES[natural(min(max(count, 0), places))])
    return at + places


@inline
def _put_ends(out: Array, at: int, full: Array, face: Array, pile: int, size: int, top: int, bottom: int) -> int:
    for depth in range(top):
        put_word(out, at + _FACE * depth, face[card_at(full, pile, size, depth)])
    for depth in range(bottom):
        put_word(out, at + _FACE * (top + depth), face[card_at(full, pile, size, size - 1 - depth)])
    return at + _FACE * (top + bottom)


@inline
def _put_arrivals(out: Array, at: int, full: Array, table: Lookups, tallies: Array, seat: int) -> int:
    """Match each card of a guess pile with the one that the seat before turns up just ahead of it."""
    own, before = tallies[seat], after(tallies, seat, len(tallies) - 1)
    guess, passed, face = own.guess, own.passed, table.faces[own.block, after(tallies, seat, 1).block]
    surplus = peak = peak_after_miss = arriving = 0  # sums from the pile's bottom card upwards
    for depth in range(guess - 1, min(guess - _ARRIVING, 0) - 1, -1):
        ahead = depth - (seat == 0)
        card = card_at(full, before.guess_at, before.guess, ahead)
        if ahead >= before.guess:
            card = card_at(full, before.pass_at, before.passed, before.passed - 1 - ahead + before.guess)
        if depth >= guess - _ARRIVING:
            put_word(out, at, face[card])
            at += _FACE
        if depth >= 0:
            arrives = table.passed_on[own.block, card] * (ahead >= 0)
            peak_after_miss = max(peak, surplus + 1 + arrives + passed)
            surplus += 1 - table.numbers[card_at(full, own.guess_at, guess, depth)] + arrives
            peak, arriving = max(peak, surplus), arriving + arrives
    left_over = max(peak, surplus + passed)
    own.latest = guess + left_over

    for start in (1, 1 + WORD):
        at = _put_count(out, at, guess - start, WORD if start == 1 else 3)
        at = _put_count(out, at, passed - start + 1, WORD if start == 1 else 3)
    at = _put_count(out, at, guess - (seat == 0) - before.guess + 4, 7)
    at = _put_count(out, at, surplus - arriving + passed + 3, 6)
    at = _put_count(out, at, surplus + passed + 2, 4)
    at = _put_count(out, at, left_over, 7)
    at = _put_count(out, at, peak_after_miss, 3)
    out[at], out[at + 1] = full[own.guess_at - 1] != 0, min(arriving, 12) // 3  # the first: the pile is the dealt one
    out[at + 2], out[at + 3] = max(guess - 12, 0) // 2, max(passed - 10, 0) // 2
    return at + 4


@inline
def _put_tally(out: Array, at: int, tally: Record) -> int:
    for depth in range(_TALLY_TOP):
        at = _put_count(out, at, tally.held[depth] if depth < tally.guess else 0, 2)
        at = _put_count(out, at, tally.spare[depth] if depth < tally.guess else 0, 1)
    spare = 0  # how many more cards the seat could get rid of, from a turn on
    for depth in range(tally.guess - 1, min(tally.guess - _TALLY_BOTTOM, 0) - 1, -1):
        spare += tally.spare[depth] if depth > 0 else 0
        if depth >= tally.guess - _TALLY_BOTTOM:
            at = _put_count(out, at, spare, 3)
            at = _put_count(out, at, tally.held[depth - 1] if depth > 0 else 0, 1)
    at = _put_count(out, at, spare, 5)
    at = _put_count(out, at, tally.untouched, 2)
    return _put_count(out, at, tally.left, 5)


@inline
def _put_run_up(out: Array, at: int, table: Lookups, tallies: Array, seat: int) -> int:
    """What a seat is given around the turn in which its guess pile runs out. That decides whether it finishes then."""
    players = len(tallies)
    own, before, earlier = tallies[seat], after(tallies, seat, players - 1), after(tallies, seat, players - 2)
    face = table.faces[own.block, after(tallies, seat, 1).block]
    for turn in range(own.guess - _RUN_UP, own.guess + BEYOND):
        ahead = turn - (seat == 0)
        put_word(out, at, face[before.card[ahead] if ahead >= 0 else 0])
        at = _put_count(out, at + _FACE, own.given[turn] if turn >= 0 else 0, 3)
        at = _put_count(out, at, before.held[ahead] if 0 <= ahead < before.guess else 0, 2)
        at = _put_count(out, at, before.spare[ahead] if 0 <= ahead < before.guess else 0, 2)
        at = _put_count(out, at, int(ahead >= before.guess + before.left), 1)
    for turn in range(own.guess - _RELAYED, own.guess):
        ahead = turn - (seat < 2)
        put_word(out, at, face[earlier.card[ahead] if ahead >= 0 else 0])
        at += _FACE
    return at


@kernel
def _describe(observations: Array, table: Lookups, tallies: Array, features: Array) -> None:
    players = len(tallies)
    for row in range(len(observations)):
        full, out, at = observations[row], features[row], 0
        tally_piles(full, table, tallies)
        for seat in range(players):
            own, face = tallies[seat], table.faces[after(tallies, seat, 1).block, after(tallies, seat, 2).block]
            at = _put_ends(out, at, full, face, own.guess_at, own.guess, _GUESS_TOP, _GUESS_BOTTOM)
            at = _put_ends(out, at, full, face, own.pass_at, own.passed, _PASS_TOP, _PASS_BOTTOM)
            at = _put_run_up(out, at, table, tallies, seat)
            at = _put_tally(out, _put_arrivals(out, at, full, table, tallies, seat), own)
        for seat in range(players - 1):
            own, rival = tallies[players - 1], tallies[seat]
            at = _put_count(out, at, rival.latest - own.latest + 4, _LEAD)
            at = _put_count(out, at, rival.guess + rival.left - own.guess - own.left + 4, _LEAD)
        put_word(out, at, (full[RECALL_SEATS_AT + TO_MOVE] != 0) * (1 | (full[0] != 0) << 8))  # the observer's ask


def describe_piles(observations: Array, table: Lookups, players: int) -> Array:
    """From `full` observations as unsigned bytes to int8 features."""
    features = np.empty((len(observations), feature_count(players)), np.int8)
    _describe(observations, table, np.zeros(players, TALLY), features)
    return features
