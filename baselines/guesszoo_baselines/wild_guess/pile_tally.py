"""Running sums along the guess piles of a `full` observation: how the piles' sizes change if every call is right.

They keep sizes and move no card. So a card that is unknown, or that will have been passed on by then, counts as a
middling one that burdens nobody.
"""

from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.wild_guess.observations import RECALL_SEAT, RECALL_SEATS_AT
from guesszoo.wild_guess.state import HEARTS, WORD

NUMBER, IS_WILD, RIGHT_CALLS = range(3)  # the columns of a table of cards, which has a row for each kind
TO_MOVE, _BLOCK = 3, 4  # places in a seat's pile sizes
BEYOND = 3  # the sums go on for so many rounds after the longest guess pile

# What is known and summed up about one seat. An array of these is in the order of play, from the seat to move.
TALLY = np.dtype(
    [
        ("guess", "i8"),  # the sizes of its piles
        ("passed", "i8"),
        ("guess_at", "i8"),  # where they begin in the observation
        ("pass_at", "i8"),
        ("block", "i8"),
        ("size", "i8"),  # of its pass pile, as the tally goes on
        ("cards", "i8"),  # in both its piles, as the tally goes on
        ("untouched", "i8"),  # the cards at the pass pile's bottom that are never lifted
        ("left", "i8"),  # the cards that it still has when its guess pile runs out
        ("latest", "i8"),  # the turns that it needs if it is passed all that the numbers allow
        ("card", "i8", (256,)),  # by turn: the card that it turns up, or 0
        ("given", "i8", (256,)),  # by turn: the cards that it was given since its last one
        ("held", "i8", (256,)),  # by turn: the size of its pass pile afterwards
        ("spare", "i8", (256,)),  # by turn: how many more cards the number would have lifted
    ]
)


class Lookups(NamedTuple):
    faces: Array  # by the block cards of the next two seats and by kind: the bytes that show a card
    numbers: Array  # by kind
    wilds: Array  # by kind
    passed_on: Array  # by the next seat's block card and by kind: the most cards that a hit gives that seat
    kinds: int


def lookups(cards: Array, players: int) -> Lookups:
    """They have a place for every byte, so that no observation can index past their end."""
    number, wild, known = cards[:, NUMBER], cards[:, IS_WILD], slice(1, len(cards) + 1)
    blocked = (cards[:, RIGHT_CALLS] >> HEARTS & np.arange(16)[:, None] != 0) & (wild == 0)
    faces, passes = np.zeros((16, 16, 256, WORD), np.int8), np.where(blocked, -1, 1)
    for place, value in enumerate((np.where(number > 1, 1, -1), number > 2, wild, passes[:, None], passes[None])):
        faces[:, :, known, place] = value
    numbers, wilds, passed_on = np.full(256, 2, np.int64), np.zeros(256, np.int64), np.zeros((16, 256), np.int64)
    numbers[known], wilds[known], passed_on[:, known] = number, wild, np.where(wild, players == 2, ~blocked) * number
    return Lookups(faces.view(np.int64)[..., 0], numbers, wilds, passed_on, len(cards))


@inline
def block_of(full: Array, seat: int) -> Any:
    """A seat's block card, as a bit for each suit."""
    block = 0
    for suit in range(4):
        block |= (full[RECALL_SEATS_AT + seat * RECALL_SEAT + _BLOCK + suit] & 1) << suit
    return natural(block)


@inline
def card_at(full: Array, pile: int, size: int, depth: int) -> Any:
    return widened(full[natural(pile + depth)]) if 0 <= depth < size else 0


@inline
def _later(tallies: Array, seat: int, places: int) -> int:
    return seat + places - len(tallies) if seat + places >= len(tallies) else seat + places


@inline
def after(tallies: Array, seat: int, places: int) -> Record:
    return tallies[_later(tallies, seat, places)]


@inline
def _read_piles(full: Array, table: Lookups, tallies: Array) -> None:
    players, mover = len(tallies), 0
    first = RECALL_SEATS_AT + players * RECALL_SEAT + table.kinds
    stride = (len(full) - first) // players
    deck = (stride - 1) // 2
    for seat in range(players):
        if full[RECALL_SEATS_AT + seat * RECALL_SEAT + TO_MOVE]:
            mover = seat
    for place in range(players):
        own, seat = tallies[place], _later(tallies, mover, place)
        sizes = RECALL_SEATS_AT + seat * RECALL_SEAT
        own.guess, own.passed = min(widened(full[sizes]), deck), min(widened(full[sizes + 1]), deck)
        own.guess_at, own.pass_at = first + seat * stride + 1, first + seat * stride + 1 + deck
        own.block = block_of(full, seat)
        own.size, own.untouched, own.cards, own.left = own.passed, own.passed, own.guess + own.passed, 0


@inline
def _give(table: Lookups, tallies: Array, seat: int, turn: int, card: int, lifted: int) -> None:
    """A wild's cards are counted for the rival with the fewest."""
    target = _later(tallies, seat, 1)
    given = min(table.passed_on[tallies[target].block, card], lifted)
    if table.wilds[card]:
        given = lifted
        for places in range(2, len(tallies)):
            if after(tallies, seat, places).cards < tallies[target].cards:
                target = _later(tallies, seat, places)
    tallies[seat].cards -= lifted
    tallies[target].cards += given
    tallies[target].size += given
    tallies[target].given[turn + (target < seat)] += given


@inline
def tally_piles(full: Array, table: Lookups, tallies: Array) -> None:
    _read_piles(full, table, tallies)
    rounds = BEYOND
    for seat in range(len(tallies)):
        rounds = max(rounds, tallies[seat].guess + BEYOND)
    for seat in range(len(tallies)):
        for turn in range(rounds + 1):
            tallies[seat].card[turn] = tallies[seat].given[turn] = 0
    for turn in range(rounds):
        for seat in range(len(tallies)):
            own = tallies[seat]
            if turn >= own.guess + own.left:
                continue
            card = card_at(full, own.guess_at, own.guess, turn)
            if 0 <= turn - own.guess < own.untouched:  # the pass pile's bottom cards come next
                card = card_at(full, own.pass_at, own.passed, own.passed - 1 - turn + own.guess)
            lifted = min(table.numbers[card], own.size + 1)
            own.card[turn], own.size = card, own.size + 1 - lifted
            _give(table, tallies, seat, turn, card, lifted)
            if turn < own.guess:
                own.held[turn], own.spare[turn] = own.size, table.numbers[card] - lifted
                own.untouched = min(own.untouched, own.size)
            if turn == own.guess - 1:
                own.left, own.size = own.size, 0
