"""What evaluations have to know about each game: how agents play it, and where they end up."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.intervals import Formula, jackknife_reach, ratio_reach
from guesszoo_evaluation.match import Watcher

GROUPS = 100  # of deals. Measures are added up by group, and their spread between groups gives their intervals.


class Measure(NamedTuple):
    """The mean of one tally, unless it has a `formula`, which then gets a tally for each of its `terms`."""

    key: str
    label: str
    unit: str  # "share", "factor" (tallied as log10), "count" or "slope"
    meaning: str
    formula: Formula | None = None
    terms: tuple[str, ...] = ()

    @property
    def tally_keys(self) -> list[str]:
        return [f"{self.key}.{term}" for term in self.terms] or [self.key]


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
    """Adds up agents' measures: `by_group[group, agent, tally]` holds a sum and a count, in the order of `measures`.

    A game declares a subclass. As it stands, this class serves any game, and measures nothing.
    """

    measures: ClassVar[tuple[Measure, ...]] = ()
    first_measures: ClassVar[tuple[str, ...]] = ()  # the keys of the tallies in version 1 of a tournament's jobs
    renamed_tallies: ClassVar[Mapping[str, str]] = {}  # today's key for a tally that release 0.2.0 stored under another
    replay_deals: ClassVar[bool] = (
        True  # whether playing each deal from every seat gives sharper results than fresh deals
    )
    terms: ClassVar[Terms] = Terms()
    # The field that holds a game's length, and its column in games.csv. Without a field, the steps are counted.
    length: ClassVar[tuple[str, str]] = ("", "steps")
    standing: ClassVar[str] = "won"  # the column for where a seat ends up
    move_seconds: ClassVar[float] = 30.0  # for an outside agent: even where the rules set no limit, a hang must end
    forfeit_is_illegal: ClassVar[bool] = True  # `Game.forfeit` gives a masked-out action, which is not counted twice

    def __init__(self, agents: int, groups: Array | None = None, watched: Collection[int] | None = None) -> None:
        """Game i is in group `groups[i]`, below `GROUPS`. Only the agents that are `watched` need be measured."""
        self._groups = groups
        self.watched = range(agents) if watched is None else watched
        self.by_group = np.zeros((1 if groups is None else GROUPS, agents, len(self.tally_keys()), 2))
        self._steps = np.zeros(0, np.int64)

    @classmethod
    def tally_keys(cls) -> list[str]:
        return [key for measure in cls.measures for key in measure.tally_keys]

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


def summarise(measures: Sequence[Measure], totals: Array, *clusterings: Array) -> dict[str, dict[str, Any]]:
    """Each measure's value, 95% interval and number of cases, from the sums and counts of its tallies in `totals`.

    Each of `clusterings` splits the tallies along its first axis, and the one with the widest interval counts.
    """
    found, start = {}, 0
    for measure in measures:
        own = slice(start, start + len(measure.tally_keys))
        start = own.stop
        value = _value(measure, totals[own])
        reaches = [reach for each in clusterings if (reach := _reach(measure, each[:, own])) is not None]
        summary: dict[str, Any] = {"value": None, "ci95": None, "cases": 0}
        if not math.isnan(value):
            summary["value"], summary["cases"] = _in_its_unit(measure, value), round(float(totals[own][0, 1]))
            if reaches:
                summary["ci95"] = [_in_its_unit(measure, value + side * max(reaches)) for side in (-1, 1)]
        found[measure.key] = summary
    return found


def _value(measure: Measure, tallies: Array) -> float:
    sums, count = tallies[:, 0], tallies[0, 1]
    if not count:
        return math.nan
    return float(measure.formula(sums, count) if measure.formula else sums[0] / count)


def _reach(measure: Measure, by_cluster: Array) -> float | None:
    sums, counts = by_cluster[:, :, 0], by_cluster[:, 0, 1]
    if measure.formula:
        return jackknife_reach(measure.formula, sums, counts)
    return ratio_reach(sums[:, 0], counts, bounded=measure.unit == "share")


def _in_its_unit(measure: Measure, value: float) -> float:
    if measure.unit == "factor":
        value = 10.0 ** min(value, 300)
    elif measure.unit == "share":
        value = min(max(value, 0.0), 1.0)
    elif measure.unit == "count":
        value = max(value, 0.0)
    return round(value, 5) + 0.0  # never -0.0


def show_measure(measure: Measure, value: float, digits: int = 0) -> str:
    """`digits` is for shares and slopes, which are shown in per cent."""
    if measure.unit in ("share", "slope"):
        return f"{value:z.{digits}%}"
    return f"{value:.2f}" if 0.1 <= value < 10 or not value else f"{value:.3g}"
