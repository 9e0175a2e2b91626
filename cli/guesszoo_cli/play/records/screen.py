"""Records for people: how an estimate is read, and how revisions compare with an agent's."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, cast

import numpy as np

from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.recording import GameRecord
from guesszoo.records.bank import Bank, load_bank
from guesszoo.records.game import Records
from guesszoo.records.state import SMALLEST
from guesszoo.records.text import show_estimate, show_number
from guesszoo.records.typed import parse_estimate
from guesszoo_baselines import make_agent
from guesszoo_cli.play.records.terminal import play_records
from guesszoo_cli.play.screen import Comparison, Screen
from guesszoo_cli.play.session import Session
from guesszoo_cli.play.terminal import Terminal
from guesszoo_evaluation.humans.revising import revise
from guesszoo_evaluation.humans.saved_games import scored_cards
from guesszoo_evaluation.pages.records import written


class RecordsScreen(Screen):
    view = "number"
    flags = ("questions",)
    opponent = "wary"  # `pretrained` announces noise, so a table of those would leave a person nothing to weigh
    stand_in = "median"
    practice: ClassVar = {"num_players": 3, "finish": 6}
    controls = Path(__file__).with_name("controls.js")
    has_high_scores = True

    def adapt(self, options: dict[str, Any], notes: list[str]) -> str:
        bank = load_bank(options.get("questions"))
        notes += bank.notes if "questions" in options else ()
        try:
            bank.require_positive()
        except InputError as error:
            options["action_mode"] = "number"
            return (
                str(error).rpartition(", but ")[0] + ", but the agent {agent} needs positive answers. Take out the "
                "zero and negative ones, or play without agents, as in guesszoo play records --people 2 --players 2"
            )
        return ""

    def read(self, snapshot: dict[str, Any], seat: int, typed: str) -> float:
        """In the second round, nothing typed keeps the first estimate."""
        if not typed.strip() and snapshot["first"]:
            return float(snapshot["first"][seat])
        return parse_estimate(typed.strip(), snapshot["unit"])

    def as_persons(self, game: Game, seat: int, view: str, action: float) -> float:
        """People write whole numbers for years and counts. Those are told by the other questions with that unit."""
        estimate, table = written(game, seat, view, action), game.snapshot(0)
        fractions = _fractions_by_unit(cast(Records, game).bank)[table["unit"]] - (table["answer"] % 1 != 0)
        return estimate if fractions > 0 or abs(estimate) < 1 else float(round(estimate))

    def compare(self, record: GameRecord, seat: int) -> Comparison:
        """As in `guesszoo humans`: the agent starts from the person's first estimate, and hears the same others."""
        seats = record.options["num_players"]
        helped = {note.step // (2 * seats) for note in record.notes if note.stand_in and note.step % seats == seat}
        unaided = [card for number, card in scored_cards(record).items() if number not in helped]
        cards = [card for card in unaided if card["first"][seat] >= SMALLEST]  # as an agent's hunch always is
        agent = make_agent("pretrained", record.game, seats, seed=0)
        first, spreads = (np.array([card[key] for card in cards]) for key in ("first", "spread"))
        revised = revise(agent, first, spreads=spreads)[:, seat].tolist() if cards else []
        rows, closer = [], []
        for card, its in zip(cards, revised, strict=True):
            own = card["second"][seat]
            own_error, its_error = (abs(estimate - card["answer"]) for estimate in (own, its))
            closer.append("you" if own_error < its_error else "the agent" if its_error < own_error else "level")
            estimates = (show_estimate(value, card["unit"]) for value in (card["first"][seat], own, its))
            rows.append([card["question"], show_number(card["answer"], card["unit"]), *estimates, closer[-1]])
        return Comparison(
            summary="The agent pretrained was given your first estimates, heard the same others, and revised. "
            f"Of {len(cards)} cards, you ended closer on {closer.count('you')} and it on {closer.count('the agent')}.",
            columns=["Question", "Answer", "Your first", "Your second", "Agent's second", "Closer"],
            rows=rows,
        )

    def play_at_terminal(self, terminal: Terminal, session: Session, seconds: float) -> None:
        play_records(terminal, session)


@lru_cache(maxsize=4)
def _fractions_by_unit(bank: Bank) -> Counter[str]:
    return Counter(bank.question(row).unit for row in np.flatnonzero(bank.answers % 1).tolist())


SCREEN = RecordsScreen()
