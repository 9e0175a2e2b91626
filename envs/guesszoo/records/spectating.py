"""The whole table of Records, hidden things included: as an array for critics, and as a dict for people."""

from typing import TYPE_CHECKING, Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.records.history import FURTHEST
from guesszoo.records.numbers import LOG_UNIT
from guesszoo.records.rules import title
from guesszoo.records.state import FINISH, FIRST, FIRST_ROUND, HUNCH, SECOND_ROUND

if TYPE_CHECKING:
    from guesszoo.records.game import Records

SURENESS = ("low", "middle", "high", "unknown")


def state(records: "Records") -> Array:
    games, count, layout = records.games, records.num_players, records.state_layout
    rows, over = np.arange(len(games)), games["over"] != 0
    written = np.arange(count) < games["to_move"][:, None]
    if records.hunches:
        logs = games["log"][:, :, :count] * LOG_UNIT - games["answer_log"][:, None, None] * LOG_UNIT
        numbers = np.clip(logs / games["scale"][:, None, None], -FURTHEST, FURTHEST)
        parts = [
            *(games["round"] == FIRST_ROUND, (games["round"] == SECOND_ROUND) & ~over, over),
            *(games["cards_used"] / FINISH, games["answer_log"] * LOG_UNIT, games["table_bias"]),
            *(numbers[:, HUNCH], np.eye(len(SURENESS))[games["sureness"][:, :count]]),
            np.where(games["round"][:, None] == SECOND_ROUND, numbers[:, FIRST], 0),
            *(written, np.where(written, numbers[rows, FIRST + games["round"]], 0)),
            games["position"][:, :count] / FINISH,
            np.concatenate([games["history"], games["hunch_history"]], axis=2)[:, :count],
        ]
    else:
        pending = np.where(written, games["value"][rows, FIRST + games["round"], :count], 0)
        parts = [records.observe(rows, np.zeros_like(rows), "number")[0], games["answer"], written, pending]
    return np.concatenate([part.reshape(len(games), -1).astype(layout.dtype) for part in parts], axis=1)


def snapshot(records: "Records", row: int) -> dict[str, Any]:
    """`first` is None until all have written, and `last`, the card last scored, is None before the first."""
    game, count = records.games[row], records.num_players
    positions, values = game["position"][:count].tolist(), game["value"][:, :count].tolist()
    over, cards_used, second_round = (
        bool(game["over"]),
        int(game["cards_used"]),
        game["round"] == SECOND_ROUND,
    )
    last = {
        **_asked(records, game["last_question"]),
        "reader": (cards_used - 1) % count,
        "answer": float(game["last_answer"]),
        "first": game["last_value"][0, :count].tolist(),
        "second": game["last_value"][1, :count].tolist(),
        "points": game["points"][:count].tolist(),
    }
    return {
        "positions": positions,
        "cards_used": cards_used,
        "reader": cards_used % count,
        "winners": np.flatnonzero(records.shares(np.array([row]))[0]).tolist(),
        "titles": [title(position, records.finish) for position in positions] if over else [],
        "phase": "over" if over else "second" if second_round else "first",
        "honest": records.honest,
        **({} if records.finish == FINISH else {"finish": records.finish}),
        "to_move": int(game["to_move"]),
        **_asked(records, game["question"]),
        "first": values[FIRST] if second_round else None,
        "last": last if cards_used else None,
        # Hidden from the players:
        "answer": float(game["answer"]),
        "hunches": values[HUNCH] if records.hunches else None,
        "sureness": [SURENESS[level] for level in game["sureness"][:count]] if records.hunches else None,
        "pending": values[FIRST + game["round"]][: game["to_move"]],
    }


def _asked(records: "Records", place: int) -> dict[str, str]:
    question = records.question_at(int(place))
    return {"question": question.text, "unit": question.unit}
