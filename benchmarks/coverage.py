"""How often the intervals of `guesszoo benchmark` hold the truth, in simulated benchmarks whose truth is known.

Each seed has a skill, and a further knack for each scenario. All seeds of both methods share each deal's luck.
Two other intervals stand beside ours: one over the deals alone, and a percentile bootstrap over the seeds.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from guesszoo.compiled.jit import Array
from guesszoo_evaluation.intervals import mean_interval, pooled
from guesszoo_training.benchmarking.estimates import Tally, mean_score, paired_lead

RATES = np.linspace(0.35, 0.65, 8)  # the true win rate in each scenario
NAMES = [f"scenario{number}" for number in range(len(RATES))]
LEAD = 0.02
_LUCK = 0.6  # the share of a game's variance that comes with its deal

# Each draws skills with a mean of 0 and a standard deviation of 1.
SHAPES: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "normal": lambda chance, count: chance.standard_normal(count),
    "skewed": lambda chance, count: 1 - chance.exponential(size=count),
    "one in five collapses": lambda chance, count: (0.2 - (chance.random(count) < 0.2)) / 0.4,
}


class Case(NamedTuple):
    seeds: int
    spread: float  # the standard deviation of a seed's skill
    other_spread: float  # the same for the method that it leads
    shape: str = "normal"


CASES = (
    Case(3, 0.0, 0.0),
    Case(3, 0.005, 0.005),
    Case(3, 0.02, 0.02),
    Case(3, 0.05, 0.0),
    Case(2, 0.02, 0.02),
    Case(10, 0.02, 0.02),
    Case(3, 0.02, 0.02, "skewed"),
    Case(3, 0.05, 0.0, "one in five collapses"),
    Case(10, 0.05, 0.0, "one in five collapses"),
)


def _train(chance: np.random.Generator, case: Case, rates: Array, spread: float, luck: Array) -> Tally:
    tally = Tally()
    for skill in spread * SHAPES[case.shape](chance, case.seeds):
        own = np.clip(rates + skill + spread / 2 * chance.standard_normal(len(rates)), 0, 1)
        draws = _LUCK**0.5 * luck + (1 - _LUCK) ** 0.5 * chance.standard_normal(luck.shape)
        tally.add_seed(dict(zip(NAMES, (draws < ndtri(own)[:, None]).astype(float), strict=True)))
    return tally


def coverage(case: Case, trials: int, games: int, seed: int = 0) -> dict[str, float]:
    """By kind of interval, the share of trials in which it held the truth."""
    chance, truth = np.random.default_rng(seed), float(RATES.mean())
    held = dict.fromkeys(("mean", "lead", "deals alone", "bootstrap"), 0)
    for _ in range(trials):
        luck = chance.standard_normal((len(RATES), games))
        first = _train(chance, case, RATES, case.spread, luck)
        second = _train(chance, case, RATES - LEAD, case.other_spread, luck)
        by_deal = [first.by_deal(name) for name in NAMES]
        resampled = chance.choice(first.by_seed(NAMES), (400, case.seeds)).mean(axis=1)
        intervals = {
            "mean": mean_score(first, NAMES)[1],
            "lead": paired_lead(first, second, NAMES)[1],
            "deals alone": pooled([(scores.mean(), mean_interval(scores)) for scores in by_deal])[1],
            "bootstrap": tuple(np.quantile(resampled, [0.025, 0.975])),
        }
        for kind, (low, high) in intervals.items():
            held[kind] += bool(low <= (LEAD if kind == "lead" else truth) <= high)
    return {kind: count / trials for kind, count in held.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--games", type=int, default=2000, help="in each scenario")
    arguments = parser.parse_args()
    print("| Seeds | Spread of seeds | Mean | Lead | Deals alone | Bootstrap |\n|---|---|---|---|---|---|")
    for case in CASES:
        shares = coverage(case, arguments.trials, arguments.games).values()
        spread = f"{100 * case.spread:g} and {100 * case.other_spread:g}, {case.shape}"
        print(f"| {case.seeds} | {spread} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
