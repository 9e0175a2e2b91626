"""Shows that positions measure play: how their scores rank agents, and how few decisions they need, beside the suite.

Run: python -m tools.language_models.validity GAME [SEED...]
"""

import itertools
import sys
from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from guesszoo_baselines.games import SUITES
from guesszoo_evaluation import PositionsResult, SuiteResult, run_scenarios, score_positions
from guesszoo_evaluation.intervals import Z95

_SUITE_SEED = 1
_GAMES = {"records": 600, "wild_guess": 400}  # in each scenario
AGENTS = {
    "records": (
        *("random", "stubborn", "constant:follow=0.5", "human", "wary", "mean", "median", "median:factor=0.5"),
        *("median:factor=2", "bayes", "skeptic", "tactician", "bluffer", "liar"),
        *("pretrained:v0", "pretrained:people", "pretrained:people_v1", "pretrained:v1", "pretrained:v2"),
    ),
    "wild_guess": (
        *("random", "forgetful:recall=0.2", "forgetful:recall=0.35", "forgetful", "forgetful:recall=0.65"),
        *("forgetful:recall=0.8", "forgetful:recall=0.9", "counter", "planner:samples=0,detours=0"),
        *("planner:samples=0,detours=1", "planner", "pretrained:v0", "pretrained:v1"),
    ),
}


def _in_games(first: SuiteResult, second: SuiteResult) -> tuple[float, float]:
    """The lead over the scenarios that both played, and its variance times the decisions of one seat."""
    theirs = {score.name: score.evaluations[0] for score in second.scenarios}
    pairs = [(score.evaluations[0], theirs[score.name]) for score in first.scenarios if score.name in theirs]
    gaps = [own.scores - other.scores for own, other in pairs]
    decisions = sum((own.decisions + other.decisions) / 2 / own.num_players for own, other in pairs)
    variance = sum(each.var() / len(each) for each in gaps) / len(gaps) ** 2
    return float(np.mean([each.mean() for each in gaps])), float(variance * decisions)


def _compare(suites: Sequence[SuiteResult], results: Sequence[PositionsResult]) -> None:
    """The decisions that it takes to tell two agents apart go with the variance over the square of the lead."""
    savings, needed = [], []
    for a, b in itertools.combinations(range(len(suites)), 2):
        lead, variance = _in_games(suites[a], suites[b])
        if abs(lead) >= 0.02:
            gaps = results[a].scores - results[b].scores
            agree = gaps.mean() * lead > 0
            needed.append(Z95**2 * gaps.var() / gaps.mean() ** 2 if agree else np.inf)
            savings.append(Z95**2 * variance / lead**2 / needed[-1])
    low, middle, high = np.quantile(savings, [0.25, 0.5, 0.75])
    print(
        f"  of {len(savings)} pairs that the suite puts 2 points apart, {np.sum(np.isinf(needed))} are reversed; "
        f"games need {middle:.0f} times the decisions (quartiles {low:.0f} and {high:.0f}), "
        f"and at least 20 times for {np.mean(np.array(savings) >= 20):.0%}"
    )


def main(game: str, seeds: Sequence[int]) -> None:
    # Most agents cannot play a scenario that prescribes their view.
    only = [scenario.name for scenario in SUITES[game] if not scenario.views]
    suites = [run_scenarios(name, game, _GAMES[game], _SUITE_SEED, only, references=False) for name in AGENTS[game]]
    assert not any(suite.skipped for suite in suites)
    rates = [suite.summary.win_rate for suite in suites]
    for seed in seeds:
        results = score_positions(AGENTS[game], game, seed=seed)
        print(f"Seed {seed}: rank correlation {spearmanr(rates, [each.score for each in results])[0]:.3f}")
        _compare(suites, results)
        for rate, result in zip(rates, results, strict=True):
            print(f"  {result.agent:30} suite {rate:.1%}, positions {result.score:.1%}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], list(map(int, sys.argv[2:])) or [0, 1, 2])
