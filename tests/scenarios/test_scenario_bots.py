"""The constant rule and the liars."""

import numpy as np
import pytest

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate


def played(name, cards, games=200):
    """log10 of the first estimates over the hunch, by card and game."""
    batch, agent, ids = records_v0.batch(games, num_players=3, seed=0), make_agent(name, "records", 3, 0), range(games)
    agent.reset_batch(ids)
    step, actions, shifts = batch.reset(), np.zeros((games, 3, 1), np.float32), []
    for _ in range(2 * cards):
        actions[:, 0] = agent.act_batch(step.observation[:, 0], ids)
        shifts.append(2 * actions[:, 0, 0])
        step = batch.step(actions)
    return np.array(shifts[::2])


def test_the_constant_rule_follows_the_median_of_its_hunch_and_not_of_its_lie():
    env = records_v0.parallel_env(num_players=3, action_mode=["continuous", "number", "number"])
    observations, _ = env.reset(seed=0, options={"answers": [100], "hunches": [[100, 1, 1]]})
    agent = make_agent("constant:announce=100,follow=0.5,factor=1.5", "records", 3)
    for rivals in ((400.0, 900.0), (1.0, 1.0)):
        others = {f"player_{seat}": np.array([value]) for seat, value in enumerate(rivals, 1)}
        observations, *_ = env.step({"player_0": agent.act(observations["player_0"]), **others})
    assert env.unwrapped.game.games["last_value"][0, :, 0].tolist() == [10_000, 300]


def test_by_default_the_constant_rule_is_the_median():
    first, second = (evaluate(name, "records", 4, games=200).scores for name in ("constant", "median"))
    np.testing.assert_array_equal(first, second)


def test_a_liar_lies_both_ways_and_a_turncoat_only_after_some_cards():
    lies, late = played("liar:factor=10", 3), played("turncoat:factor=10,after=2", 4)
    assert not late[:2].any()
    for shifts in (lies, late[2:]):
        np.testing.assert_allclose(abs(shifts), 1)
        assert (abs(shifts.mean(axis=1)) < 0.2).all()
        assert 0.35 < (shifts[0] == shifts[1]).mean() < 0.65


@pytest.mark.parametrize("name", ["constant:follow=3", "constant:announce=0", "liar:factor=0.5", "turncoat:after=-1"])
def test_an_argument_out_of_range_is_named(name):
    with pytest.raises(InputError, match=name.split(":")[1].split("=")[0]):
        make_agent(name, "records")
