"""An exported SB3 model plays as it did in its env, or is refused with what to change."""

import pickle
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecCheckNan, VecEnvWrapper, VecNormalize

from guesszoo import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv
from guesszoo_training import export_sb3


def trained(env, kind=PPO, name="MlpPolicy", **policy):
    small = {"buffer_size": 64} if kind is DQN else {"n_steps": 8, "batch_size": 8, "n_epochs": 1}
    model = kind(name, env, policy_kwargs={"net_arch": [8], **policy}, seed=0, **small).learn(8)
    for parameter in model.policy.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


def assert_same_moves(model, path, prepare=lambda seen: seen):
    env, agent = OneSeatVecEnv("records", 8, seed=1), make_agent(f"{path}:deterministic=true", "records")
    agent.reset_batch(ids := np.arange(8))
    seen, state = env.reset(), None
    for _ in range(5):
        theirs, state = model.predict(prepare(seen), state, deterministic=True)
        np.testing.assert_allclose(agent.act_batch(seen, ids), theirs, atol=1e-4)
        seen = env.step(theirs)[0]


def single(**options):
    return gymnasium.make("guesszoo_baselines:guesszoo/Records-v1", **options)


class Timid(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(action / 2)


class Bonus(gymnasium.Wrapper):
    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return seen, reward + 1, *rest


class Logged(gymnasium.Wrapper):
    def __init__(self, env, file):
        super().__init__(env)
        self.file = file

    def step(self, action):
        self.file.write("a step")
        return self.env.step(action)


class Mirrored(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_async(self, actions):
        self.venv.step_async(-actions)

    def step_wait(self):
        return self.venv.step_wait()


def halved(env):
    return wrappers.TransformObservation(env, lambda seen: seen / 2, env.observation_space)


@pytest.mark.parametrize(
    ("make_env", "message"),
    [
        (lambda: Bonus(Timid(single())), "wrapper Timid changes"),
        (lambda: halved(single()), "wrapper TransformObservation changes"),
        (lambda: wrappers.DelayObservation(single(), 1), "wrapper DelayObservation changes"),
        (lambda: VecNormalize(Mirrored(OneSeatVecEnv("records", 2))), "wrapper Mirrored changes"),
        (lambda: wrappers.RescaleAction(single(), np.float32(0), np.float32(1)), "the model's actions are"),
        (lambda: wrappers.NormalizeObservation(single()), "other bounds"),
    ],
)
def test_a_wrapper_that_changes_what_the_model_sees_or_does_is_refused(tmp_path, make_env, message):
    with pytest.raises(InputError, match=message):
        export_sb3(trained(make_env()), tmp_path / "mine.safetensors", "records")
    assert not list(tmp_path.iterdir())


def test_other_wrappers_pass_and_the_env_is_left_alone(tmp_path):
    with (tmp_path / "steps.txt").open("w") as file:
        inner = wrappers.RecordEpisodeStatistics(Bonus(Logged(single(max_episode_steps=3), file)))
        model = trained(env := Monitor(inner, str(tmp_path / "log")))
        before = env.unwrapped.snapshot(), env.get_total_steps(), file.tell()
        assert_same_moves(model, export_sb3(model, tmp_path / "mine.safetensors", "records"))
        assert (env.unwrapped.snapshot(), env.get_total_steps(), file.tell()) == before


@pytest.mark.slow
def test_an_unknown_wrapper_in_another_process_is_refused(tmp_path):
    bare = partial(gymnasium.make, "guesszoo_baselines:guesszoo/Records-v1")
    plain = SubprocVecEnv([lambda: Monitor(bare())])
    mirrored = SubprocVecEnv([lambda: Monitor(wrappers.TransformAction(bare(), np.negative, None))])
    try:
        model = trained(plain)
        assert_same_moves(model, export_sb3(model, tmp_path / "mine.safetensors", "records"))
        with pytest.raises(InputError, match="TransformAction runs in another process"):
            export_sb3(trained(mirrored), tmp_path / "mine.safetensors", "records")
    finally:
        plain.close()
        mirrored.close()


def reloaded(model, folder, **loading):
    model.save(folder / "model.zip")
    return type(model).load(folder / "model.zip", **loading)


def test_a_reloaded_model_needs_its_vec_normalize_which_may_be_a_file(tmp_path):
    env, path = VecNormalize(VecCheckNan(OneSeatVecEnv("records", 2))), tmp_path / "mine.safetensors"
    model = trained(env)
    env.save(statistics := tmp_path / "statistics.pkl")
    for loading in ({}, {"env": OneSeatVecEnv("records", 2)}):
        with pytest.raises(InputError, match="as vec_normalize"):
            export_sb3(reloaded(model, tmp_path, **loading), path, "records")
    for given in (env, statistics, str(statistics)):
        export_sb3(reloaded(model, tmp_path), path, "records", vec_normalize=given)
        assert_same_moves(model, path, env.normalize_obs)
    with pytest.raises(InputError, match="trained on raw observations"):
        export_sb3(trained(single()), path, "records", vec_normalize=statistics)


def test_a_reloaded_model_passes_only_if_it_saw_raw_observations(tmp_path):
    path, table = tmp_path / "mine.safetensors", {"masks": False, "view": "table"}
    with pytest.raises(InputError, match="other observations than the game gives"):
        export_sb3(reloaded(trained(halved(single())), tmp_path), path, "records")
    model = trained(VecNormalize(OneSeatVecEnv("wild_guess", 2, **table)), DQN)
    with pytest.raises(InputError, match="other observations than the game gives"):
        export_sb3(reloaded(model, tmp_path), path, "wild_guess")
    model = trained(VecNormalize(OneSeatVecEnv("records", 2), norm_obs=False))
    assert_same_moves(model, export_sb3(reloaded(model, tmp_path), path, "records"))


def test_the_file_of_a_vec_normalize_runs_no_code(tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    (odd := tmp_path / "odd.pkl").write_bytes(pickle.dumps(Toucher()))
    with pytest.raises(InputError, match=r"odd\.pkl"):
        export_sb3(trained(single()), tmp_path / "mine.safetensors", "records", vec_normalize=odd)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("policy", [{"n_lstm_layers": 2}, {"activation_fn": torch.nn.ELU}])
def test_any_recurrent_policy_is_exported_with_its_memory(tmp_path, policy):
    env = VecNormalize(OneSeatVecEnv("records", 2))
    model = trained(env, RecurrentPPO, "MlpLstmPolicy", lstm_hidden_size=8, **policy)
    assert_same_moves(model, export_sb3(model, tmp_path / "mine.safetensors", "records"), env.normalize_obs)


def test_the_options_of_the_env_take_effect_or_are_refused(tmp_path):
    options, path = {"action_mode": "discrete", "masks": False}, tmp_path / "mine.safetensors"
    model = trained(single(**options))
    assert load_checkpoint(export_sb3(model, path, "records", **options)).fit["masks"] is False
    with pytest.raises(InputError, match="action_mode='discrete', not 'continuous'"):
        export_sb3(model, path, "records", action_mode="continuous")


def test_a_model_of_version_0_is_exported_without_naming_its_action_mode(tmp_path):
    model = trained(gymnasium.make("guesszoo_baselines:guesszoo/Records-v0"))
    agent = make_agent(export_sb3(model, tmp_path / "mine.safetensors", "records"), "records")
    assert agent.needs == {"action_mode": "continuous"}


def test_an_exported_model_plays_the_way_that_wins_more(tmp_path):
    noisy = PPO("MlpPolicy", single(), seed=0)  # its mean is about the median, and its noise covers the whole range
    assert load_checkpoint(export_sb3(noisy, tmp_path / "mine.safetensors", "records")).fit["deterministic"]
