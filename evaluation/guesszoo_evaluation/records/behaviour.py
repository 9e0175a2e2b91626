"""How agents play Records, where they end up, and what a forfeit is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.records.history import log_ratio
from guesszoo.records.modes import KEEP, NUMBER, REPEAT
from guesszoo.records.numbers import NO_LOG
from guesszoo.records.state import FIRST, HUNCH, LARGEST, SECOND, SECOND_ROUND
from guesszoo_baselines.records.bots import median
from guesszoo_baselines.seating import Tables, Turn
from guesszoo_evaluation.behaviour import Behaviour, Measure

_TOWARD, _BLUFFS, _BLUFF_SIZE, _BEFORE, _AFTER = range(5)
_BLUFF = 0.0043  # log10 of one per cent, which is more than rounding a hunch can do


@kernel
def _note_estimates(games: Array, notes: Array) -> None:
    """The next question overwrites these as soon as this one is scored."""
    for row in range(len(games)):
        game = games[row]
        notes[row, 2, 0], notes[row, 2, 1] = game.round == SECOND_ROUND and not game.over, game.answer_log
        for seat in range(notes.shape[2]):
            notes[row, HUNCH, seat] = game.log[FIRST if game.mode[seat] == NUMBER else HUNCH, seat]
            notes[row, FIRST, seat] = game.log[FIRST, seat]


@kernel
def _tally_estimates(games: Array, lineups: Array, notes: Array, others: Array, tallies: Array) -> None:
    seats = lineups.shape[1]
    for row in range(len(games)):
        game, answer = games[row], notes[row, 2, 1]
        for seat in range(seats if notes[row, 2, 0] and answer != NO_LOG else 0):
            own, hunch, second = tallies[lineups[row, seat]], notes[row, HUNCH, seat], game.log[SECOND, seat]
            for place in range(seats - 1):
                others[place] = log_ratio(notes[row, FIRST, place + (place >= seat)], hunch)
            gap = median(others)
            if abs(gap) > _BLUFF:
                own[_TOWARD, 0] += min(max(log_ratio(second, hunch) / gap, 0.0), 1.0)
                own[_TOWARD, 1] += 1
            bluff = abs(log_ratio(notes[row, FIRST, seat], hunch))
            own[_BLUFFS, 0] += bluff > _BLUFF
            own[_BLUFF_SIZE, 0] += bluff
            own[_BLUFFS, 1] += game.mode[seat] != NUMBER
            own[_BLUFF_SIZE, 1] += game.mode[seat] != NUMBER
            own[_BEFORE, 0] += abs(log_ratio(hunch, answer))
            own[_AFTER, 0] += abs(log_ratio(second, answer))
            own[_BEFORE, 1] += 1
            own[_AFTER, 1] += 1


class RecordsBehaviour(Behaviour):
    measures = (
        Measure(
            "toward_others",
            "Move toward the others",
            "share",
            "How much of the way from its hunch to the median of the others' first estimates its second estimate "
            "goes, in logs and cut to 0-100%.",
        ),
        Measure("bluff_rate", "Bluffs", "share", "First estimates that are more than 1% from its hunch."),
        Measure(
            "bluff_size", "Size of bluff", "factor", "The typical factor between its first estimate and its hunch."
        ),
        Measure("error_before", "Error before", "factor", "The typical factor between its hunch and the answer."),
        Measure("error_after", "Error after", "factor", "The same for its second estimate. Typical: geometric mean."),
    )
    length = ("cards_used", "cards")
    standing = "position"

    def before(self, tables: Tables, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if len(self._notes) != len(games):
            self._notes = np.zeros((len(games), 3, tables.game.num_players), np.int32)
        _note_estimates(tables.game.games, self._notes)

    def after(self, tables: Tables, games: Array) -> None:
        others = np.empty(tables.game.num_players - 1)
        _tally_estimates(tables.game.games, tables.lineups, self._notes, others, self.tallies)

    def standings(self, tables: Tables, rows: Array) -> Array:
        positions: Array = tables.game.games["position"][rows, : tables.game.num_players]
        return positions

    def forfeit(self, tables: Tables, agent: int, seat: int) -> float:
        """The hunch in the first round, which misleads nobody; in the second, the largest number that it can write."""
        game = tables.game.games[0]
        if game["round"] == SECOND_ROUND:
            return {"continuous": 1.0, "discrete": REPEAT - 1, "number": LARGEST}[tables.views[agent]]
        hunch = min(float(game["value"][HUNCH, seat]), LARGEST)
        return {"continuous": 0.0, "discrete": KEEP, "number": hunch}[tables.views[agent]]


BEHAVIOUR = RecordsBehaviour
