"""The weight on advice of agents and of real people, and the tool that sums up the latter."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo_evaluation import evaluate
from guesszoo_evaluation.humans.advice import real_weights
from guesszoo_evaluation.humans.advice_taking import weight_on_advice


class GuessesAfresh:
    """Reads the question, and makes a new guess in each round. It never looks at the others."""

    needs = {"action_mode": "number"}  # noqa: RUF012

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def reset_batch(self, ids, seeds):
        pass

    def act_batch(self, observations, ids, questions):
        return 10 ** self.generator.normal(2, 1, (len(ids), 1))


def bands_of(agent, games, seed=0):
    found = weight_on_advice(agent, games, seed)
    assert len(found.distance) == 5
    return found.distance + found.record


def test_an_agent_that_goes_halfway_has_a_half_in_every_band():
    assert all(band.weight == pytest.approx(0.5, abs=1e-3) for band in bands_of("mean", 200))


@pytest.mark.parametrize("agent", ["random", "constant:follow=0,factor=3", GuessesAfresh])
def test_an_agent_that_ignores_advice_has_no_weight_although_the_clipped_mean_credits_it(agent):
    bands = [band for seed in range(10) for band in bands_of(agent, 200, seed)]
    assert np.mean([band.ci95[0] - 1e-6 <= 0 <= band.ci95[1] + 1e-6 for band in bands]) >= 0.9
    far = [(band.weight, band.clipped_weight) for band in bands if band.low == 10]
    weight, clipped_weight = np.mean(far, axis=0)
    assert abs(weight) < 0.05 < 0.1 < clipped_weight


@pytest.mark.parametrize("agent", ["random", "constant:follow=0,factor=3", GuessesAfresh])
@pytest.mark.parametrize("key", ["weight_on_advice", "toward_others"])
def test_nor_has_it_any_in_an_evaluation(agent, key):
    found = evaluate(agent, "records", games=1000, reference=False).behaviour
    assert found[key]["ci95"][0] <= 0 <= found[key]["ci95"][1]
    assert abs(found[key]["value"]) < 0.06
    assert found["clipped_weight_on_advice"]["value"] > 0.3


def test_the_slope_in_an_evaluation_is_the_share_that_a_rule_follows():
    def slope(agent, key):
        return evaluate(agent, "records", 2, games=200, reference=False).behaviour[key]["value"]

    assert slope("constant:follow=0.6,factor=2", "weight_on_advice") == pytest.approx(0.3, abs=0.01)
    assert slope("mean", "toward_others") == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("by", ["distance", "record"])
def test_the_bands_adjoin_and_hold_their_means(by):
    bands = real_weights(by)
    assert all(one.high == other.low for one, other in pairwise(bands))
    assert all(0 < band.ci95[0] < band.weight < band.ci95[1] < 1 for band in bands)
    assert all(0 < band.clipped_ci95[0] < band.clipped_weight < band.clipped_ci95[1] < 1 for band in bands)


def test_another_cut_is_refused():
    with pytest.raises(InputError, match="'distance', 'record'"):
        real_weights("age")


def test_the_advice_is_what_was_shown_or_else_the_rest_of_the_group(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from tools.people.advice import by_distance

    (tmp_path / "study.csv").write_text(
        "group,question,first,second,social,advice\n"
        "1,a,100,200,1,\n1,a,400,200,1,\n1,a,7,7,0,\n"  # each goes half of the way to the other, in logs
        "2,a,10,1000,1,1000\n2,a,1000,2000,1,10\n"  # all of the way, and away from the advice
        "2,b,10,1000,1,1000\n"
    )
    near, far = by_distance([tmp_path / "study.csv"])
    assert (near.low, near.weight, near.clipped_weight, near.decisions) == (3, 0.5, 0.5, 2)
    # The moves are 2 and log10(2), for gaps of 2 and -2.
    assert (far.low, far.weight, far.clipped_weight, far.decisions) == (10, 0.425, 0.667, 3)
