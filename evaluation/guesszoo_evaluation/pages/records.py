"""Records on a web page. `assets/records.js` draws these scenes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from guesszoo.game import Game
from guesszoo.records.modes import MODES
from guesszoo.records.rules import title
from guesszoo.records.state import FINISH, FIRST, LARGEST
from guesszoo.records.text import show_estimate, show_number, show_unit
from guesszoo_evaluation.pages.page import ASSETS, Page, Scene

_LINGER_ON_ANSWER = 5


class RecordsPage(Page):
    files = (ASSETS / "records.css", ASSETS / "records.js")

    def scenes(self, snapshot: dict[str, Any], views: Sequence[str], blind: bool) -> list[Scene]:
        """Scoring a card also draws the next one, so the answer and the new question come from one snapshot."""
        finish = snapshot.get("finish", FINISH)
        track = {
            "positions": snapshot["positions"],
            "titles": [title(space, finish) for space in range(finish + 1)],  # by space
            "winners": snapshot["winners"],
        }
        scenes = []
        if snapshot["last"] and (snapshot["phase"] != "second" or snapshot["honest"]):
            scenes.append(_answer(snapshot, track))
        if snapshot["phase"] != "over":
            scenes.append(_question(snapshot, track, [not blind and view != "number" for view in views]))
        return scenes

    def name_move(self, game: Game, seat: int, view: str, action: float) -> str:
        return show_estimate(written(game, seat, view, action), game.question(0).unit)


def written(game: Game, seat: int, view: str, action: float) -> float:
    """The number that an action of this action mode would write. It is tried on a copy of the first game."""
    trial = game.games[:1].copy()
    trial["mode"][0, seat], trial["to_move"] = MODES.index(view), seat
    place = FIRST + int(trial["round"][0])
    game.kernels.act(trial, game.rules, game.deck, np.zeros(game.num_players), float(action))
    return float(trial["value"][0, place, seat])


def _question(snapshot: dict[str, Any], track: dict[str, Any], by_hunch: list[bool]) -> Scene:
    unit, first, hunches = snapshot["unit"], snapshot["first"], snapshot["hunches"]
    shown = {key: snapshot[key] for key in ("phase", "question", "reader")}
    shown |= {"card": snapshot["cards_used"] + 1, "unit": show_unit(unit), "first": first and _estimates(first, unit)}
    own = [{"hunch": show_estimate(hunches[seat], unit)} if has else {} for seat, has in enumerate(by_hunch)]
    return Scene(track | shown, own, {"answer": show_number(snapshot["answer"], unit)})


def _answer(snapshot: dict[str, Any], track: dict[str, Any]) -> Scene:
    last = snapshot["last"]
    shown = {key: last[key] for key in ("question", "reader", "points")}
    shown |= {key: _estimates(last[key], last["unit"]) for key in ("first", "second")}
    shown |= {"phase": "answer", "card": snapshot["cards_used"], "unit": show_unit(last["unit"])}
    shown["answer"] = {"text": show_number(last["answer"], last["unit"]), "value": last["answer"]}
    return Scene(track | shown, [{} for _ in last["points"]], {}, _LINGER_ON_ANSWER, skippable=True)


def _estimates(values: Sequence[float], unit: str) -> list[dict[str, Any]]:
    """A forfeit is played as the largest number. Any other value has the digits of its text and no more."""
    texts = ["none" if value >= LARGEST else show_estimate(value, unit) for value in values]
    return [{"text": text, "value": None if text == "none" else float(text.replace(",", ""))} for text in texts]


PAGE = RecordsPage()
