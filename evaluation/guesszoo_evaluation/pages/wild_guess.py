"""Wild Guess on a web page. `assets/wild_guess.js` draws these scenes."""

import math
from collections.abc import Sequence
from typing import Any

from guesszoo.game import Game
from guesszoo.wild_guess.deck import CALLS
from guesszoo.wild_guess.state import SEND
from guesszoo_evaluation.pages.page import ASSETS, Page, Scene

_OPEN = ("blocks", "to_move", "winner", "truncated", "choosing", "ask", "turns", "discarded")
_LINGER_ON_TURNING_OVER = 1.7


class WildGuessPage(Page):
    files = (ASSETS / "wild_guess.css", ASSETS / "wild_guess.js")

    def scenes(self, snapshot: dict[str, Any], views: Sequence[str], blind: bool) -> list[Scene]:
        """Of a pile, only its size and a pass pile's top card lie open. The rest is for the players to remember."""
        turn = snapshot["last_turn"]
        if blind and turn and not turn["hit"]:  # only people are ever late
            turn = {key: value for key, value in turn.items() if key != "call"}
        shown = {key: snapshot[key] for key in _OPEN} | {
            "guess": [len(pile) for pile in snapshot["guess"]],
            "pass": [len(pile) for pile in snapshot["pass"]],
            "tops": [pile[0] if pile else None for pile in snapshot["pass"]],
            "last_turn": turn,
        }
        own = [
            {"peek": card, "place": "bottom" if dealt else "top"} if card else {}
            for card, dealt in zip(snapshot["peek"], snapshot["dealt"], strict=True)
        ]
        linger = math.inf if turn is None else _LINGER_ON_TURNING_OVER if turn["turned_over"] else 1
        return [Scene(shown, own, {"guess": snapshot["guess"]}, linger, skippable=turn is None)]

    def name_move(self, game: Game, seat: int, view: str, action: float) -> str:
        places = int(action) - SEND
        return CALLS[int(action)] if places <= 0 else "to the next seat" if places == 1 else f"{places} seats on"


PAGE = WildGuessPage()
