"""Wild Guess's own columns in a table of decisions."""

from typing import ClassVar

import numpy as np

from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.wild_guess.deck import CALLS, SUITS
from guesszoo.wild_guess.rules import legal_actions
from guesszoo.wild_guess.state import COLOR_CALLS, HEARTS, NO_CALL, SUIT_CALLS
from guesszoo_baselines.seating import Tables
from guesszoo_evaluation.behaviour import Terms

__all__: list[str] = []

_COLOR, _SUIT, _TARGET = range(3)


@inline
def has_seen(game: Record, seat: int) -> bool:
    """Whether the seat has seen the card that it calls next: the dealt pile's bottom card, or any after it."""
    seen: bool = (game.bottom[seat] == 0) | (game.guess_size[seat] == 1)
    return seen


@kernel
def _note_asks(games: Array, rules: Array, rows: Array, seats: Array, asks: Array, seen: Array) -> None:
    for i in range(len(rows)):
        game = games[rows[i]]
        calls = legal_actions(game, rules[0], seats[i])
        asks[i] = _TARGET if game.choosing else _COLOR if calls == COLOR_CALLS else _SUIT
        seen[i] = game.choosing or has_seen(game, seats[i])


class WildGuessTerms(Terms):
    labels: ClassVar = {
        "ask": ("color", "suit", "target"),
        "call": CALLS,
        "card": (*SUITS, "wild"),
        "card_ask": ("color", "suit"),
    }

    def before(self, tables: Tables, rows: Array, seats: Array) -> dict[str, Array]:
        games, asks, seen = tables.game.games, np.empty(len(rows), np.int8), np.empty(len(rows), bool)
        _note_asks(games, tables.game.rules, rows, seats, asks, seen)
        held = games["guess_size"][rows, seats].astype(np.int16) + games["pass_size"][rows, seats]
        return {"turn": games["turns"][rows] + 1, "cards_held": held, "ask": asks, "seen": seen}

    def after(self, tables: Tables, rows: Array, seats: Array, before: dict[str, Array]) -> dict[str, Array]:
        rules = tables.game.rules[0]
        fields = ("card", "call", "hit", "lifted", "target", "blocked")
        card, call, hit, lifted, target, blocked = (tables.game.games[field][rows, seats] for field in fields)
        suit_calls = rules["right_calls"] & SUIT_CALLS
        suits = np.where(suit_calls == SUIT_CALLS, len(SUITS), np.log2(np.maximum(suit_calls, 1)) - HEARTS)
        return before | {
            "call": np.where((call == NO_CALL) | (before["ask"] == _TARGET), np.int8(-1), call.astype(np.int8)),
            "card": suits.astype(np.int8)[card],
            "card_number": rules["number"][card].astype(np.int16),
            "card_ask": (rules["asked_calls"][card] == SUIT_CALLS).astype(np.int8),
            "wild": rules["wild"][card] != 0,
            "hit": hit != 0,
            "lifted": lifted.astype(np.int16),
            "target": target.astype(np.int16),
            "blocked": blocked != 0,
        }
