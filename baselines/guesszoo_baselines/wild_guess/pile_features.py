"""A `full` observation, restated for a network in the terms that decide a game.

Cards near the ends of the piles are shown by their number and by who blocks them. Two running sums along the guess
piles say how many cards each seat would be left with if every call were right. Nothing here depends on an action, so
what a choice leads to is left for the network to learn. Checkpoints depend on the order and meaning of these features.
"""

from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.intrinsics import put_word
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.wild_guess.observations import RECALL_SEAT, RECALL_SEATS_AT
from guesszoo.wild_guess.state import HEARTS, WORD

__all__: list[str] = []

NUMBER, IS_WILD, RIGHT_CALLS = range(3)  # the columns of a table of cards, which has a row for each kind
_CHOOSING, _BLOCK = 2, 4  # places in an observation, and in a seat's pile sizes

# How many cards of a seat are shown: of its guess pile from each end, of its pass pile from each end, and of those
# that the seat before it turns up just before its own guess pile runs out.
_GUESS_TOP, _GUESS_BOTTOM, _PASS_TOP, _PASS_BOTTOM, _ARRIVING = 6, 3, 3, 4, 2
_FACE = 5  # values for each of them
_COUNTS = 53  # values for a seat's sizes and sums
_TALLY_TOP, _TALLY_BOTTOM = 4, 4  # how many turns of a seat's tally are shown, from each end of its guess pile
_TALLIED = 3 * _TALLY_TOP + 4 * _TALLY_BOTTOM + 12  # values for its tally
_SEAT = _FACE * (_GUESS_TOP + _GUESS_BOTTOM + _PASS_TOP + _PASS_BOTTOM + _ARRIVING) + _COUNTS + _TALLIED
_LEAD = 7  # values for how much sooner the observer may finish than a rival
_ONES = np.array([sum(1 << 8 * place for place in range(count)) for count in range(WORD + 1)], np.int64)

# What is known and summed up about one seat.
_TALLY = np.dtype(
    [
        ("guess", "i8"),  # the sizes of its piles
        ("passed", "i8"),
        ("guess_at", "i8"),  # where they begin in the observation
        ("pass_at", "i8"),
        ("block", "i8"),
        ("size", "i8"),  # of its pass pile, as the tally goes on
        ("untouched", "i8"),  # the cards at that pile's bottom that are never lifted
        ("left", "i8"),  # the cards that it still has when its guess pile runs out
        ("latest", "i8"),  # the turns that it needs if it is passed all that the numbers allow
        ("held", "i8", (256,)),  # by turn: the size of its pass pile afterwards
        ("spare", "i8", (256,)),  # by turn: how many more cards the number would have lifted
    ]
)


class Lookups(NamedTuple):
    faces: Array  # by the block cards of the next two seats and by kind: the bytes that show a card
    numbers: Array  # by kind
    passed_on: Array  # by the next seat's block card and by kind: the most cards that a hit gives that seat
    kinds: int


def feature_count(players: int) -> int:
    return players * _SEAT + (players - 1) * 2 * _LEAD + WORD


def lookups(cards: Array, players: int) -> Lookups:
    """They have a place for every byte, so that no observation can index past their end."""
    number, wild, known = cards[:, NUMBER], cards[:, IS_WILD], slice(1, len(cards) + 1)
    blocked = (cards[:, RIGHT_CALLS] >> HEARTS & np.arange(16)[:, None] != 0) & (wild == 0)
    faces, passes = np.zeros((16, 16, 256, WORD), np.int8), np.where(blocked, -1, 1)
    for place, value in enumerate((np.where(number > 1, 1, -1), number > 2, wild, passes[:, None], passes[None])):
        faces[:, :, known, place] = value
    numbers, passed_on = np.full(256, 2, np.int64), np.zeros((16, 256), np.int64)  # an unknown card is a middling one
    numbers[known], passed_on[:, known] = number, np.where(wild, players == 2, ~blocked) * number
    return Lookups(faces.view(np.int64)[..., 0], numbers, passed_on, len(cards))


@inline
def block_of(full: Array, seat: int) -> Any:
    """A seat's block card, as a bit for each suit."""
    block = 0
    for suit in range(4):
        block |= (full[RECALL_SEATS_AT + seat * RECALL_SEAT + _BLOCK + suit] & 1) << suit
    return natural(block)


@inline
def _card(full: Array, pile: int, size: int, depth: int) -> Any:
    return widened(full[natural(pile + depth)]) if 0 <= depth < size else 0


@inline
def _after(tallies: Array, seat: int, places: int) -> Record:
    later = seat + places
    return tallies[later - len(tallies) if later >= len(tallies) else later]


@inline
def _put_count(out: Array, at: int, count: int, places: int) -> int:
    """A count as that many ones in a row, in up to eight places. Whatever is written next overwrites the rest."""
    put_word(out, at, _ONES[natural(min(max(count, 0), places))])
    return at + places


@inline
def _tally(full: Array, table: Lookups, tallies: Array) -> None:
    """Count the pass piles along the guess piles, as if every call were right. It keeps sizes, and moves no card."""
    rounds, choosing = 0, full[_CHOOSING] != 0
    for seat in range(len(tallies)):
        tally = tallies[seat]
        tally.size, tally.untouched, tally.left, rounds = tally.passed, tally.passed, 0, max(rounds, tally.guess)
    if choosing:
        tallies[0].size = tallies[0].left = max(tallies[0].size - table.numbers[full[tallies[0].pass_at]], 0)
    for turn in range(rounds + 1):
        for seat in range(len(tallies)):
            tally, after, depth = tallies[seat], _after(tallies, seat, 1), turn - (seat == 0 and choosing)
            if not 0 <= depth < tally.guess + tally.left:
                continue
            card = _card(full, tally.guess_at, tally.guess, depth)
            if 0 <= depth - tally.guess < tally.untouched:  # the pass pile's bottom cards come next
                card = _card(full, tally.pass_at, tally.passed, tally.passed - 1 - depth + tally.guess)
            lifted = min(table.numbers[card], tally.size + 1)
            tally.size += 1 - lifted
            after.size += min(table.passed_on[after.block, card], lifted)
            if depth < tally.guess:
                tally.held[depth], tally.spare[depth] = tally.size, table.numbers[card] - lifted
                tally.untouched = min(tally.untouched, tally.size)
            if depth == tally.guess - 1:
                tally.left, tally.size = tally.size, 0


@inline
def _put_ends(out: Array, at: int, full: Array, face: Array, pile: int, size: int, top: int, bottom: int) -> int:
    for depth in range(top):
        put_word(out, at + _FACE * depth, face[_card(full, pile, size, depth)])
    for depth in range(bottom):
        put_word(out, at + _FACE * (top + depth), face[_card(full, pile, size, size - 1 - depth)])
    return at + _FACE * (top + bottom)


@inline
def _put_arrivals(out: Array, at: int, full: Array, table: Lookups, tallies: Array, seat: int) -> int:
    """Match each card of a guess pile with the one that the seat before turns up just ahead of it."""
    own, before = tallies[seat], _after(tallies, seat, len(tallies) - 1)
    guess, passed, face = own.guess, own.passed, table.faces[own.block, _after(tallies, seat, 1).block]
    surplus = peak = peak_after_miss = arriving = 0  # sums from the pile's bottom card upwards
    for depth in range(guess - 1, min(guess - _ARRIVING, 0) - 1, -1):
        ahead = depth - (seat == 0)
        card = _card(full, before.guess_at, before.guess, ahead)
        if ahead >= before.guess:
            card = _card(full, before.pass_at, before.passed, before.passed - 1 - ahead + before.guess)
        if depth >= guess - _ARRIVING:
            put_word(out, at, face[card])
            at += _FACE
        if depth >= 0:
            arrives = table.passed_on[own.block, card] * (ahead >= 0)
            peak_after_miss = max(peak, surplus + 1 + arrives + passed)
            surplus += 1 - table.numbers[_card(full, own.guess_at, guess, depth)] + arrives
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


@kernel
def _describe(observations: Array, table: Lookups, tallies: Array, features: Array) -> None:
    players = len(tallies)
    first = RECALL_SEATS_AT + players * RECALL_SEAT + table.kinds
    stride = (observations.shape[1] - first) // players
    deck = (stride - 1) // 2
    for row in range(len(observations)):
        full, out, at = observations[row], features[row], 0
        for seat in range(players):
            own, sizes = tallies[seat], RECALL_SEATS_AT + seat * RECALL_SEAT
            own.guess, own.passed = min(widened(full[sizes]), deck), min(widened(full[sizes + 1]), deck)
            own.guess_at, own.pass_at = first + seat * stride + 1, first + seat * stride + 1 + deck
            own.block = block_of(full, seat)
        _tally(full, table, tallies)
        for seat in range(players):
            own, face = tallies[seat], table.faces[_after(tallies, seat, 1).block, _after(tallies, seat, 2).block]
            at = _put_ends(out, at, full, face, own.guess_at, own.guess, _GUESS_TOP, _GUESS_BOTTOM)
            at = _put_ends(out, at, full, face, own.pass_at, own.passed, _PASS_TOP, _PASS_BOTTOM)
            at = _put_tally(out, _put_arrivals(out, at, full, table, tallies, seat), own)
        for seat in range(1, players):
            own, rival = tallies[0], tallies[seat]
            at = _put_count(out, at, rival.latest - own.latest + 4, _LEAD)
            at = _put_count(out, at, rival.guess + rival.left - own.guess - own.left + 4, _LEAD)
        put_word(out, at, (full[_CHOOSING] != 0) | (full[0] != 0) << 8)


def describe_piles(observations: Array, table: Lookups, players: int) -> Array:
    """From `full` observations as unsigned bytes to int8 features."""
    if observations.shape[1] < RECALL_SEATS_AT + players * (RECALL_SEAT + 3) + table.kinds:
        raise ValueError("it needs the full view")
    features = np.empty((len(observations), feature_count(players)), np.int8)
    _describe(observations, table, np.zeros(players, _TALLY), features)
    return features
