"""A network that was trained with `honest` has never played a first round."""

import pickle

import numpy as np
import pytest

from guesszoo import records_v1
from guesszoo_baselines.networks.checkpoint import Checkpoint, describe_fit
from guesszoo_baselines.networks.policy import Policy


@pytest.mark.parametrize("mode", ["continuous", "discrete", "spread", "relative", "relative_discrete"])
def test_it_announces_its_hunch_and_so_does_a_pickled_copy(mode):
    env = records_v1.env(action_mode=mode)
    size, outputs = env.game.layouts[mode].size, env.game.mask_size(mode) or 1
    weights = {"0.weight": np.zeros((outputs, size), np.float32), "0.bias": np.ones(outputs, np.float32)}
    fit = describe_fit(env.game, mode) | {"deterministic": True}
    agent = Policy(env.game, 0, Checkpoint("records", {"honest": True}, fit, ["linear"], weights))
    env.reset(seed=0)
    for player in (agent, pickle.loads(pickle.dumps(agent))):
        env.step(player.act(env.last()[0]))
    assert env.snapshot()["pending"] == env.snapshot()["hunches"][:2]
