"""Means and leads over training seeds and shared deals, with 95% intervals that cover both.

Every seed plays the same deals, so a mean has two errors: which seeds were trained, and which deals were dealt.
Student's interval over the seeds' means covers the first, and the interval over deals of the seeds' average covers the
second. Their reaches add in squares, which is Banerjee's rule. It errs on the wide side, but holds for as few as two
seeds, where a bootstrap does not. `python -m benchmarks.coverage` measures it.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_evaluation.intervals import Interval, mean_interval, pooled, student_factor


class Tally:
    """A method's scores. Those of each deal are summed over the seeds, so memory does not grow with their number."""

    def __init__(self) -> None:
        self._rates: list[dict[str, float]] = []  # for each seed, by scenario
        self._sums: dict[str, Array] = {}

    def add_seed(self, by_deal: Mapping[str, Array]) -> None:
        self._rates.append({name: float(scores.mean()) for name, scores in by_deal.items()})
        self._sums |= {name: self._sums.get(name, 0) + scores for name, scores in by_deal.items()}

    def has(self, scenario: str) -> bool:
        """Whether every seed played it."""
        return bool(self._rates) and all(scenario in rates for rates in self._rates)

    def by_deal(self, scenario: str) -> Array:
        return self._sums[scenario] / len(self._rates)

    def table(self, scenarios: Sequence[str]) -> Array:
        """Win rates, with a row for each seed and a column for each of these scenarios."""
        return np.array([[rates[name] for name in scenarios] for rates in self._rates])

    def by_seed(self, scenarios: Sequence[str]) -> Array:
        return np.asarray(self.table(scenarios).mean(axis=1))


def mean_score(tally: Tally, scenarios: Sequence[str]) -> tuple[float, Interval]:
    return _estimate([tally.by_deal(name) for name in scenarios], [tally.by_seed(scenarios)], lowest=0.0)


def paired_lead(first: Tally, second: Tally, scenarios: Sequence[str]) -> tuple[float, Interval]:
    """It is paired by deal. Seeds are not paired, since two methods' seeds share nothing but their numbers."""
    gaps = [first.by_deal(name) - second.by_deal(name) for name in scenarios]
    return _estimate(gaps, [first.by_seed(scenarios), second.by_seed(scenarios)], lowest=-1.0)


def interquartile_mean(tally: Tally, scenarios: Sequence[str]) -> float:
    """As in rliable: the mean of the middle half of all seeds' scores in all scenarios."""
    from scipy.stats import trim_mean  # slow to import

    return float(trim_mean(tally.table(scenarios), 0.25, axis=None))


def _estimate(by_deal: Sequence[Array], by_seed: Sequence[Array], lowest: float) -> tuple[float, Interval]:
    mean, (low, high) = pooled([(float(scores.mean()), mean_interval(scores, lowest)) for scores in by_deal])
    reaches = [
        student_factor(len(means)) * float(means.std(ddof=1)) / math.sqrt(len(means))
        for means in by_seed
        if len(means) > 1
    ]
    below, above = math.hypot(mean - low, *reaches), math.hypot(high - mean, *reaches)
    return mean, (max(mean - below, lowest), min(mean + above, 1.0))
