"""What Stable-Baselines3 demands of an environment."""

import warnings

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from guesszoo.interfaces.base import IllegalActionWarning
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv

IDS = {"records": "guesszoo_baselines:guesszoo/Records-v1", "wild_guess": "guesszoo_baselines:guesszoo/WildGuess-v0"}


@pytest.mark.parametrize("name", [*IDS.values(), IDS["records"].replace("v1", "v0")])
def test_sb3s_checker_passes(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*Records-v0 is out of date")
        warnings.simplefilter("ignore", IllegalActionWarning)  # the checker ignores masks
        check_env(gymnasium.make(name))


@pytest.mark.parametrize(("algorithm", "game"), [(PPO, "records"), (MaskablePPO, "wild_guess")])
def test_plain_ppo_just_works_and_repeats_under_a_seed(algorithm, game):
    def weights(steps):
        env = gymnasium.make(IDS[game], illegal_action="raise")
        model = algorithm("MlpPolicy", env, n_steps=64, n_epochs=1, seed=1).learn(steps)
        return model.policy.action_net.weight

    assert torch.equal(weights(64), weights(64))
    assert not torch.equal(weights(64), weights(0))


@pytest.mark.parametrize(("game", "options"), [("records", {}), ("wild_guess", {"hand_size": 3, "max_turns": 8})])
def test_the_vec_env_matches_sb3s_own(game, options):
    ours = OneSeatVecEnv(game, 4, **options)
    stock = DummyVecEnv([lambda: gymnasium.make(IDS[game], **options)] * 4)
    assert ours.seed(3) == stock.seed(3)
    np.testing.assert_equal(ours.reset(), stock.reset())
    kept, expected = [], []
    for _ in range(60):
        actions = np.zeros((4, 1), np.float32)
        if game == "wild_guess":
            np.testing.assert_equal(masks := ours.env_method("action_masks"), stock.env_method("action_masks"))
            assert np.any(masks, axis=1).all()
            actions = np.argmax(masks, axis=1)
        kept.append(ours.step(actions))
        expected.append(stock.step(actions))
    cut, returns = set(), np.zeros(4)
    for (*step, infos), (*stock_step, stock_infos) in zip(kept, expected, strict=True):
        np.testing.assert_equal(step, stock_step)
        returns += step[1]
        for row, (done, info, stock_info) in enumerate(zip(step[2], infos, stock_infos, strict=True)):
            assert bool(info) == done
            if done:
                for key in ("terminal_observation", "TimeLimit.truncated", "share", "seat"):
                    np.testing.assert_equal(info[key], stock_info[key])
                assert info["episode"]["r"] == pytest.approx(returns[row])
                cut.add(info["TimeLimit.truncated"])
                returns[row] = 0
    assert cut == ({False, True} if game == "wild_guess" else {False})


def test_only_discrete_actions_claim_a_mask():
    assert not OneSeatVecEnv("records", 2).has_attr("action_masks")
    assert OneSeatVecEnv("records", 2, action_mode="discrete").has_attr("action_masks")


def test_masks_reach_training_and_evaluation_through_a_wrapper():
    env = VecNormalize(OneSeatVecEnv("wild_guess", 8, "random", num_players=3, illegal_action="raise"))
    model = MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(128)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        returns, _ = evaluate_policy(model, env, 8, deterministic=False, return_episode_rewards=True)
    assert len(returns) == 8
    assert set(returns) <= {1, -0.5}
