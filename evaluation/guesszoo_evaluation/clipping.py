"""Counting continuous actions that lie outside their space. A game plays them as the nearest that lies inside."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from guesszoo.compiled.jit import Array
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.match import Watcher, played_actions


class Clipping(Watcher):
    """Counts the clipped actions of the `watched` agents, and calls `tell(agent, game, text)` at each one's first."""

    def __init__(self, agents: int, watched: Collection[int], tell: Callable[[int, int, str], None]) -> None:
        self.counts = np.zeros(agents, np.int64)
        self._watched, self._tell = watched, tell
        self._bounds: dict[int, tuple[float, float]] | None = None

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._turns = turns
        if self._bounds is None:
            boxes = {agent: tables.game.action_space(tables.views[agent]) for agent in self._watched}
            self._bounds = {a: (b.low.item(), b.high.item()) for a, b in boxes.items() if isinstance(b, spaces.Box)}

    def after(self, tables: SeatedGames, games: Array) -> None:
        for agent, (low, high) in (self._bounds or {}).items():
            if turn := self._turns.get(agent):
                actions = played_actions(tables, turn.rows, turn.seats)
                if len(outside := np.flatnonzero((actions < low) | (actions > high))):
                    if not self.counts[agent]:
                        needs = {tables.game.view_option: tables.views[agent]}
                        message = (
                            f"returned {actions[outside[0]]:g}, but with {needs} actions lie from {low:g} to {high:g}"
                        )
                        self._tell(agent, int(games[turn.rows[outside[0]]]), message)
                    self.counts[agent] += len(outside)
