"""What evaluations have to know about each game: how agents play it, where they end up, and what a forfeit is."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.intervals import ratio_reach
from guesszoo_evaluation.match import Watcher

GROUPS = 100  # of deals. Measures are added up by group, and their spread between groups gives their intervals.


class Measure(NamedTuple):
    key: str
    label: str
    unit: str  # "share", "factor" (kept as log10) or "count"
    meaning: str


class Terms:
    """A game's own columns in a table of decisions. Each has a value for seat `seats[i]` of the game in `rows[i]`."""

    labels: ClassVar[Mapping[str, Sequence[str]]] = {}  # for columns of text, whose values are places here, or -1

    def before(self, tables: SeatedGames, rows: Array, seats: Array) -> dict[str, Array]:
        """What has to be read before the actions are played."""
        return {}

    def after(self, tables: SeatedGames, rows: Array, seats: Array, before: dict[str, Array]) -> dict[str, Array]:
        """All of the columns."""
        return before


class Behaviour(Watcher):
    """Adds up agents' measures: `by_group[group, agent, measure]` holds a sum and a count.

    A game declares a subclass. As it stands, this class serves any game, and measures nothing.
    """

    measures: ClassVar[tuple[Measure, ...]] = ()
    first_measures: ClassVar[tuple[str, ...]] = ()  # the keys of the tallies in version 1 of a tournament's jobs
    terms: ClassVar[Terms] = Terms()
    # The field that holds a game's length, and its column in games.csv. Without a field, the steps are counted.
    length: ClassVar[tuple[str, str]] = ("", "steps")
    standing: ClassVar[str] = "won"  # the column for where a seat ends up
    move_seconds: ClassVar[float] = 30.0  # for an outside agent: even where the rules set no limit, a hang must end
    forfeit_is_illegal: ClassVar[bool] = False  # `forfeit` gives a masked-out action, which is not counted twice

    def __init__(self, agents: int, groups: Array | None = None, watched: Collection[int] | None = None) -> None:
        """Game i is in group `groups[i]`, below `GROUPS`. Only the agents that are `watched` need be measured."""
        self._groups = groups
        self.watched = range(agents) if watched is None else watched
        self.by_group = np.zeros((1 if groups is None else GROUPS, agents, len(self.measures), 2))
        self.tallies = self.by_group[0]  # a subclass that adds only to these gets no intervals
        self._steps = np.zeros(0, np.int64)

    @classmethod
    def replays_pay(cls, num_players: int) -> bool:
        """Whether replaying each deal from every seat gives sharper results than as many fresh deals."""
        return False

    @classmethod
    def design_advice(cls, num_players: int, games_a_deal: int) -> str:
        """What to tell a user who plays this many games on each deal, if that usually wastes most of them."""
        return ""

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if len(self._steps) != len(games):
            self._steps = np.zeros(len(games), np.int64)
        self._steps[np.concatenate([turn.rows for turn in turns.values()])] += 1

    def groups_of(self, games: Array) -> Array:
        return np.zeros_like(games) if self._groups is None else self._groups.take(games)

    def lengths(self, tables: SeatedGames, rows: Array) -> Array:
        """How long these games took. It is asked once for each."""
        if self.length[0]:
            return np.asarray(tables.game.games[self.length[0]][rows])
        steps, self._steps[rows] = self._steps[rows], 0
        return steps

    def standings(self, tables: SeatedGames, rows: Array) -> Array:
        """Where each seat ended up in these games, from 0 to 255."""
        return tables.game.shares(rows) > 0

    def forfeit(self, tables: SeatedGames, agent: int, seat: int) -> float:
        """The action that stands in for a forfeited move in the first game."""
        _, masks = tables.game.observe(np.zeros(1, np.int64), np.array([seat]), tables.views[agent])
        return int(masks[0].argmax()) if masks.size else 0.0


def summarise(measures: Sequence[Measure], totals: Array, *clusterings: Array) -> dict[str, dict[str, Any]]:
    """Each measure's value, 95% interval and number of cases, from its sum and count in `totals`.

    Each of `clusterings` splits the tallies along its first axis, and the one with the widest interval counts.
    """
    found = {}
    for place, measure in enumerate(measures):
        (total, count), bounded = totals[place].tolist(), measure.unit == "share"
        by_clustering = (ratio_reach(each[:, place, 0], each[:, place, 1], bounded) for each in clusterings)
        reaches = [reach for reach in by_clustering if reach is not None]
        ends = [_shown(measure, total / count + side * max(reaches)) for side in (-1, 1)] if reaches else None
        value = _shown(measure, total / count) if count else None
        found[measure.key] = {"value": value, "ci95": ends, "cases": round(count)}
    return found


def _shown(measure: Measure, mean: float) -> float:
    if measure.unit == "factor":
        return round(10.0 ** min(mean, 300), 5)  # type: ignore[no-any-return]
    return round(max(0.0, min(mean, 1.0) if measure.unit == "share" else mean), 5)


def show_measure(measure: Measure, value: float, digits: int = 0) -> str:
    """`digits` is for shares, which are shown in per cent."""
    if measure.unit == "share":
        return f"{value:.{digits}%}"
    return f"{value:.2f}" if 0.1 <= value < 10 or not value else f"{value:.3g}"
