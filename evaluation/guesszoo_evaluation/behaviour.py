"""What a tournament has to know about each game: how agents play it, where they end up, and what a forfeit is."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.registry import declared
from guesszoo_baselines.seating import Tables, Turn
from guesszoo_evaluation.match import Watcher


class Measure(NamedTuple):
    key: str
    label: str
    unit: str  # "share", "factor" (kept as log10) or "count"
    meaning: str


class Behaviour(Watcher):
    """Adds up each agent's measures: `tallies[agent, measure]` holds a sum and a count.

    A game declares a subclass. As it stands, this class serves any game, and measures nothing.
    """

    measures: ClassVar[tuple[Measure, ...]] = ()
    # The field that holds a game's length, and its column in games.csv. Without a field, the steps are counted.
    length: ClassVar[tuple[str, str]] = ("", "steps")
    standing: ClassVar[str] = "won"  # the column for where a seat ends up
    move_seconds: ClassVar[float] = 30.0  # for an outside agent: even where the rules set no limit, a hang must end
    forfeit_is_illegal: ClassVar[bool] = False  # `forfeit` gives a masked-out action, which is not counted twice

    def __init__(self, agents: int) -> None:
        self.tallies = np.zeros((agents, len(self.measures), 2))
        self._notes = np.zeros(0)
        self._steps = np.zeros(0, np.int64)

    @classmethod
    def replays_pay(cls, num_players: int) -> bool:
        """Whether replaying each deal from every seat gives sharper results than as many fresh deals."""
        return False

    def before(self, tables: Tables, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if len(self._steps) != len(games):
            self._steps = np.zeros(len(games), np.int64)
        self._steps += tables.game.games["over"] == 0

    def lengths(self, tables: Tables, rows: Array) -> Array:
        """How long these games took. It is asked once for each."""
        if self.length[0]:
            return np.asarray(tables.game.games[self.length[0]][rows])
        steps, self._steps[rows] = self._steps[rows], 0
        return steps

    def standings(self, tables: Tables, rows: Array) -> Array:
        """Where each seat ended up in these games, from 0 to 255."""
        return tables.game.shares(rows) > 0

    def forfeit(self, tables: Tables, agent: int, seat: int) -> float:
        """The action that stands in for a forfeited move in the first game."""
        _, masks = tables.game.observe(np.zeros(1, np.int64), np.array([seat]), tables.views[agent])
        return int(masks[0].argmax()) if masks.size else 0.0


BEHAVIOURS = declared("behaviour", "guesszoo_evaluation.{game}.behaviour:BEHAVIOUR", Behaviour)
