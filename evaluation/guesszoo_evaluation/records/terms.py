"""Records' own columns in a table of decisions."""

from typing import Any, ClassVar

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, kernel
from guesszoo.records.spectating import SURENESS
from guesszoo.records.state import FIRST, HUNCH, SECOND_ROUND
from guesszoo_baselines.seating import SeatedGames
from guesszoo_evaluation.behaviour import Terms


@kernel
def _note_heard(games: Array, rows: Array, seats: Array, heard: Array, advice: Array) -> None:
    for i in range(len(rows)):
        game, others = games[natural(rows[i])], 0.0
        for seat in range(len(heard)):
            heard[seat, i] = game.value[FIRST, seat] if game.round == SECOND_ROUND else np.nan
            others += heard[seat, i] * (seat != seats[i])
        advice[i] = others / (len(heard) - 1)


class RecordsTerms(Terms):
    labels: ClassVar = {"sureness": SURENESS}

    def before(self, tables: SeatedGames, rows: Array, seats: Array) -> dict[str, Array]:
        records: Any = tables.game
        games, count = records.games, records.num_players
        second = games["round"][rows] == SECOND_ROUND
        has_hunch = np.array([view != "number" for view in tables.known_views])[tables.lineups[rows, seats]]
        heard, advice = np.empty((count, len(rows))), np.empty(len(rows))
        _note_heard(games, rows, seats, heard, advice)
        questions = records.bank_rows[games["question"][rows]]
        return {
            "card": games["cards_used"][rows].astype(np.int16) + 1,
            "round": second.astype(np.int16) + 1,
            "question": questions.astype(np.int32) + 1,
            "spread": records.bank.spreads[questions],
            "position": games["position"][rows, seats].astype(np.int16),
            "hunch": np.where(has_hunch, games["value"][rows, HUNCH, seats], np.nan),
            "sureness": np.where(has_hunch, games["sureness"][rows, seats].astype(np.int8), np.int8(-1)),
            **{f"heard_{seat}": heard[seat] for seat in range(count)},
            "advice": advice,
            "answer": games["answer"][rows],
        }

    def after(self, tables: SeatedGames, rows: Array, seats: Array, before: dict[str, Array]) -> dict[str, Array]:
        games, rounds = tables.game.games, before["round"]
        estimates = games["value"][rows, FIRST + rounds - 1, seats]
        return before | {"estimate": estimates, "points": games["points"][rows, seats] * (rounds - 1)}
