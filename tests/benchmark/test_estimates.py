"""The arithmetic of a benchmark."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from guesszoo_training.benchmarking.estimates import Tally, interquartile_mean, mean_score, paired_lead

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "coverage.py"))


def tally(*seeds):
    found = Tally()
    for scores in seeds:
        found.add_seed({name: np.asarray(each, float) for name, each in scores.items()})
    return found


@pytest.mark.parametrize("spread", [0.0, 0.05])
def test_the_intervals_hold_with_three_seeds_where_a_bootstrap_does_not(spread):
    held = SIMULATION["coverage"](SIMULATION["Case"](3, spread, 0.0), trials=300, games=100)
    assert min(held["mean"], held["lead"]) >= 0.93
    assert held["bootstrap"] < 0.85


def test_with_endless_deals_the_interval_is_students():
    rates = [0.50, 0.52, 0.57]
    mean, interval = mean_score(tally(*({"a": np.full(10**5, rate)} for rate in rates)), ["a"])
    assert (mean, *interval) == pytest.approx((0.53, *stats.ttest_1samp(rates, 0).confidence_interval()), abs=1e-5)


def test_a_lead_is_free_of_the_luck_that_both_methods_share():
    luck = np.random.default_rng(0).random(4000)
    first, second = tally({"a": luck < 0.52}), tally({"a": luck < 0.50})
    lead, (low, high) = paired_lead(first, second, ["a"])
    assert 0 < low < lead < high
    assert high - low < np.ptp(mean_score(first, ["a"])[1]) / 2


def test_the_interquartile_mean_is_over_seeds_and_scenarios():
    scores = tally({"a": [0.0], "b": [0.4]}, {"a": [0.5], "b": [0.6]})
    assert interquartile_mean(scores, ["a", "b"]) == pytest.approx(0.45)
