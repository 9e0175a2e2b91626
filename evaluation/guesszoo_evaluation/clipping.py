"""Counting continuous actions that lie outside their space. A game plays them as the nearest that lies inside."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from guesszoo.compiled.jit import Array
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.match import Watcher, played_actions


def outside_space(actions: Array, space: spaces.Space[Any]) -> Array:
    """Which of these actions are clipped. A discrete one never is."""
    if not isinstance(space, spaces.Box):
        return np.zeros(len(actions), bool)
    return np.asarray((actions < space.low.item()) | (actions > space.high.item()))


class Clipping(Watcher):
    """Counts the clipped actions of the `watched` agents, and calls `tell(agent, game, text)` at each one's first."""

    def __init__(self, agents: int, watched: Collection[int], tell: Callable[[int, int, str], None]) -> None:
        self.counts = np.zeros(agents, np.int64)
        self._watched, self._tell = watched, tell
        self._boxes: dict[int, spaces.Box] | None = None  # the spaces of the agents with continuous actions

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._turns = turns
        if self._boxes is None:
            by_agent = {agent: tables.game.action_space(tables.views[agent]) for agent in self._watched}
            self._boxes = {agent: space for agent, space in by_agent.items() if isinstance(space, spaces.Box)}

    def after(self, tables: SeatedGames, games: Array) -> None:
        for agent, box in (self._boxes or {}).items():
            if not (turn := self._turns.get(agent)):
                continue
            actions = played_actions(tables, turn.rows, turn.seats)
            outside = np.flatnonzero(outside_space(actions, box))
            if len(outside) and not self.counts[agent]:
                needs = {tables.game.view_option: tables.views[agent]}
                bounds = f"with {needs} actions lie from {box.low.item():g} to {box.high.item():g}"
                self._tell(agent, int(games[turn.rows[outside[0]]]), f"returned {actions[outside[0]]:g}, but {bounds}")
            self.counts[agent] += len(outside)
