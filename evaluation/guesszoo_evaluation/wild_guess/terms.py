"""Wild Guess's own columns in a table of decisions."""

from typing import ClassVar

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.wild_guess.deck import CALLS, SUITS
from guesszoo.wild_guess.rules import legal_actions
from guesszoo.wild_guess.state import COLOR_CALLS, HEARTS, NO_CALL, SUIT_CALLS
from guesszoo_baselines.seating import SeatedGames
from guesszoo_evaluation.behaviour import Terms

_COLOR, _SUIT, _TARGET = range(3)
# From the bits of the suits that are right for a card. For a wild, all of them are.
_SUIT_BY_CALLS = np.array([bits.bit_length() - (bits.bit_count() == 1) for bits in range(2 ** len(SUITS))], np.int8)
_BEFORE = {"turn": "i4", "cards_held": "i2", "ask": "i1", "seen": "?"}
_AFTER = {
    "call": "i1", "card": "i1", "card_number": "i2", "card_ask": "i1", "wild": "?",
    "hit": "?", "lifted": "i2", "target": "i2", "blocked": "?",
}  # fmt: skip


@inline
def has_seen(game: Record, seat: int) -> bool:
    """Whether the seat has seen the card that it calls next: the dealt pile's bottom card, or any after it."""
    seen: bool = (game.bottom[seat] == 0) | (game.guess_size[seat] == 1)
    return seen


@kernel
def _note_asks(games: Array, rules: Array, rows: Array, seats: Array, notes: Array) -> None:
    for i in range(len(rows)):
        game, seat, note = games[natural(rows[i])], natural(seats[i]), notes[i]
        calls = legal_actions(game, rules[0], seats[i])
        note.turn, note.cards_held = game.turns + 1, game.guess_size[seat] + game.pass_size[seat]
        note.ask = _TARGET if game.choosing else _COLOR if calls == COLOR_CALLS else _SUIT
        note.seen = game.choosing or has_seen(game, seats[i])


@kernel
def _note_calls(games: Array, rules: Array, rows: Array, seats: Array, asks: Array, notes: Array) -> None:
    for i in range(len(rows)):
        game, seat, note = games[natural(rows[i])], natural(seats[i]), notes[i]
        card, call = game.card[seat], game.call[seat]
        note.call = -1 if call == NO_CALL or asks[i] == _TARGET else np.int8(call)
        note.card = _SUIT_BY_CALLS[(rules[0].right_calls[card] & SUIT_CALLS) >> HEARTS]
        note.card_number, note.card_ask = rules[0].number[card], rules[0].asked_calls[card] == SUIT_CALLS
        note.wild, note.hit, note.blocked = rules[0].wild[card] != 0, game.hit[seat] != 0, game.blocked[seat] != 0
        note.lifted, note.target = game.lifted[seat], game.target[seat]


class WildGuessTerms(Terms):
    labels: ClassVar = {
        "ask": ("color", "suit", "target"),
        "call": CALLS,
        "card": (*SUITS, "wild"),
        "card_ask": ("color", "suit"),
    }

    def before(self, tables: SeatedGames, rows: Array, seats: Array) -> dict[str, Array]:
        notes = np.empty(len(rows), list(_BEFORE.items()))
        _note_asks(tables.game.games, tables.game.rules, rows, seats, notes)
        return {name: notes[name] for name in _BEFORE}

    def after(self, tables: SeatedGames, rows: Array, seats: Array, before: dict[str, Array]) -> dict[str, Array]:
        notes = np.empty(len(rows), list(_AFTER.items()))
        _note_calls(tables.game.games, tables.game.rules, rows, seats, before["ask"].copy(), notes)
        return before | {name: notes[name] for name in _AFTER}
