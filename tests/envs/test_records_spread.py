"""The `spread` action mode, against the manual's description in plain Python."""

import math
import random
import statistics

import numpy as np
import pytest

from guesszoo import records_v0
from guesszoo.interfaces.base import IllegalActionWarning
from guesszoo.records.modes import KEEP, REPEAT
from guesszoo.records.spread import STEPS

YEARS = [1905, 1890, 1900, 1912]


def median_and_spread(first):
    logs = [math.log10(number) for number in first if number > 0]
    median = statistics.median(logs)
    apart = [math.log(abs(log - median)) for log in logs if abs(log - median) > 1e-9]
    return median, min(math.exp(statistics.median(apart)), 1) if apart else 0.005


def expected(first, step):
    median, spread = median_and_spread(first)
    number = 10 ** (median + step * spread)
    return round(number, -math.floor(math.log10(number * math.log(10) * min(spread, 0.1) / 4)))


def second_round(first):
    """Seat 0 is in `spread` mode and announces its hunch; the others write plain numbers."""
    env = records_v0.env(num_players=len(first), action_mode=["spread", *["number"] * (len(first) - 1)])
    env.reset(seed=0, options={"hunches": [[first[0]] * len(first)]})
    for action in (KEEP, *first[1:]):
        env.step(action)
    return env


def written(first):
    """The number that each step writes."""
    env, numbers = second_round(first), []
    for action in range(len(STEPS)):
        twin = env.resample("player_0", 0)
        twin.step(REPEAT + len(first) + action)
        numbers += twin.snapshot()["pending"]
    return numbers


def random_tables():
    rng = random.Random(0)
    for players in range(2, 7):
        for spread in (0.002, 0.05, 0.6):
            centre = rng.uniform(-6, 9)
            yield [float(f"{10 ** rng.gauss(centre, spread):.4g}") for _ in range(players)]


@pytest.mark.parametrize(
    "first", [YEARS, [7, 7, 7], [200, 200, 200, 350], [3, 1e12], [50, 0, -4, 80], [50, 0], *random_tables()]
)
def test_steps_and_observations_follow_the_tables_median_and_spread(first):
    assert written(first) == pytest.approx([expected(first, step) for step in STEPS], rel=1e-12)
    env, (median, spread) = second_round(first), median_and_spread(first)
    seen, slices = env.observe("player_0"), env.observation_layout("player_0")
    assert env.observation_space("player_0").contains(seen)
    assert seen["action_mask"].all()
    deviations = [np.clip((math.log10(number) - median) / spread, -10, 10) if number > 0 else -10 for number in first]
    assert seen["observation"][slices["log_spread"].start :] == pytest.approx(
        [math.log10(spread), median % 1, *deviations], abs=2e-3
    )


def test_it_writes_whole_years_and_ignores_one_wild_estimate():
    assert {1902, 1903, 1904} <= set(written(YEARS))
    assert all(number == int(number) and 1800 < number < 2000 for number in written([*YEARS, 19]))


@pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")
def test_it_is_the_discrete_mode_with_more_actions_and_observations():
    plain, wider = (records_v0.batch(50, num_players=3, action_mode=mode, seed=1) for mode in ("discrete", "spread"))
    steps, rng = (plain.reset(), wider.reset()), np.random.default_rng(0)
    for _ in range(50):
        size, first_round = steps[0].observation.shape[-1], steps[0].observation[..., 0] == 1
        assert (steps[1].observation[..., :size] == steps[0].observation).all()
        assert not steps[1].observation[first_round][:, size:].any()
        assert (steps[1].action_mask[..., : REPEAT + 3] == steps[0].action_mask).all()
        assert (steps[1].action_mask[..., REPEAT + 3 :] == ~first_round[..., None]).all()
        actions = rng.integers(REPEAT + 3, size=(50, 3))
        steps = plain.step(actions), wider.step(actions)
        assert (steps[0].illegal == steps[1].illegal).all()


def test_a_step_in_the_first_round_is_illegal_and_writes_the_hunch():
    games = records_v0.batch(1, num_players=2, action_mode="spread", seed=0)
    games.reset()
    with pytest.warns(IllegalActionWarning):
        assert games.step([[REPEAT + 2 + 20, KEEP]]).illegal.tolist() == [[True, False]]
    assert games.snapshot(0)["first"] == games.snapshot(0)["hunches"]
