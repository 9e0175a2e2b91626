"""What the record of a game of Records carries: the questions that came up, and the knowledge model's figures."""

import json
import math
from typing import Any

from guesszoo.recording import Asked, GameRecord, Recorder
from guesszoo.records.game import Records


class RecordsRecorder(Recorder):
    result = ("winners", "positions", "cards_used")

    def __init__(self, game: Records) -> None:
        super().__init__(game)
        self._places: set[int] = set()
        # Categories cannot be told from a record's blank rows, so the questions in play are then kept as a bank.
        self._filtered = game.options["categories"] is not None

    def note(self) -> None:
        self._places.add(int(self.game.games["question"][0]))

    def options(self) -> dict[str, Any]:
        # JSON has no infinity, which is the plain model's own value for `tails`.
        knowledge = {"model": "gaussian"} | {k: v for k, v in self.game.knowledge.items() if v != math.inf}
        return {"knowledge": knowledge} | ({"categories": None, "split": "all"} if self._filtered else {})

    def contents(self) -> dict[str, Any]:
        size = len(self.game.bank_rows if self._filtered else self.game.bank)
        return {"bank_size": size, "questions": [self._asked(place) for place in sorted(self._places)]}

    def _asked(self, place: int) -> Asked:
        bank, row = self.game.bank, int(self.game.bank_rows[place])
        question, answer = bank.question(row), float(bank.answers[row])
        spread = float(bank.spreads[row]) if bank.has_spreads else None
        row = place if self._filtered else row
        return Asked(
            row=row,
            question=question.text,
            answer=answer,
            unit=question.unit,
            category=question.category,
            spread=spread,
        )

    @staticmethod
    def files(record: GameRecord) -> dict[str, tuple[str, str]]:
        """A bank of the same size deals the same rows, whatever the others hold."""
        asked = {each.row: each.model_dump(exclude={"row"}) for each in record.questions}
        blank = {"question": "Not in the record", "answer": 1, "unit": "", "category": "", "spread": None}
        rows = [asked.get(row, blank) for row in range(record.bank_size)]
        return {"questions": (".json", json.dumps(rows))} if rows else {}


RECORDER = RecordsRecorder
