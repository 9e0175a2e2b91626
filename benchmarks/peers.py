"""The peers, played as `contestants.py` plays ours."""

import itertools
import random
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from benchmarks.contestants import aec, size_of
from benchmarks.timing import Contestant


def pettingzoo_leduc() -> Contestant:
    return aec("PettingZoo `leduc_holdem_v4`", pettingzoo.make("aec", "classic/leduc_holdem-v4"))


def pgx_leduc(size: int) -> Contestant:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("leduc_holdem")
    step_all = jax.vmap(auto_reset(env.step, env.init))
    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
    keys = itertools.cycle([jax.random.split(jax.random.PRNGKey(i), size) for i in range(1, 257)])
    shares = itertools.cycle([jax.random.uniform(jax.random.PRNGKey(-i), (size, 1)) for i in range(1, 258)])

    @jax.jit
    def step(state: Any, share: Any, key: Any) -> Any:
        # Picking inside the jit is the cheapest way for Pgx, and the same method as ours.
        legal = state.legal_action_mask.cumsum(axis=1)
        return step_all(state, (legal <= share * legal[:, -1:]).sum(axis=1), key)

    def play() -> int:
        nonlocal state
        state = step(state, next(shares), next(keys))
        return len(np.asarray(state.observation))

    return Contestant(f"Pgx `leduc_holdem`, {size} games", size_of(state.observation[0]), play)


def envpool_leduc(size: int) -> Contestant:
    import envpool

    envs = envpool.make("LeducHoldem-v1", env_type="gymnasium", num_envs=size, num_threads=1, seed=0)
    observations, infos = envs.reset()
    dice = itertools.cycle(np.random.default_rng(0).integers(6, size=(257, size)))
    # For each mask of three actions, its legal ones, repeated to make six.
    picks = np.array([np.resize(np.flatnonzero(legal >> np.arange(3) & 1), 6) for legal in range(8)], np.int32)

    def play() -> int:
        nonlocal infos
        infos = envs.step(picks[infos["legal_action_mask"] @ (1, 2, 4), next(dice)])[-1]
        return int(np.count_nonzero(infos["elapsed_step"]))  # a finished game spends a step on its restart

    return Contestant(f"EnvPool `LeducHoldem-v1`, {size} games", f"2 x {size_of(observations[0])}", play)


def open_spiel_leduc() -> Contestant:
    import pyspiel

    game = pyspiel.load_game("leduc_poker")

    def play() -> int:
        steps, state = 0, game.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                np.asarray(state.observation_tensor(), np.float32)
                steps += 1
            state.apply_action(random.choice(state.legal_actions()))
        return steps

    return Contestant("OpenSpiel `leduc_poker`", f"{game.observation_tensor_size()} float32", play)


class _ConnectFour(gymnasium.Env):
    """One policy in both seats, as is usual with SB3, so that every decision counts as a training step."""

    def __init__(self) -> None:
        self._env = pettingzoo.make("aec", "classic/connect_four-v3")
        self.observation_space = self._env.observation_space("player_0")["observation"]
        self.action_space = self._env.action_space("player_0")

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._env.reset(seed=seed)
        self._seen = self._env.last()[0]
        return self._seen["observation"], {}

    def step(self, action: Any) -> Any:
        mover = self._env.agent_selection
        self._env.step(action)
        self._seen, _, terminated, truncated, _ = self._env.last()
        return self._seen["observation"], self._env.rewards[mover], terminated, truncated, {}

    def action_masks(self) -> Any:
        return self._seen["action_mask"]


def connect_four_training() -> Contestant:
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    torch.set_num_threads(1)
    # Large minibatches and two epochs, like our presets: SB3's defaults would make the peer several times slower.
    model = MaskablePPO("MlpPolicy", DummyVecEnv([_ConnectFour] * 64), n_steps=128, batch_size=2048, n_epochs=2, seed=0)

    def play() -> int:
        return int(model.learn(4 * 64 * 128).num_timesteps)

    return Contestant(
        "MaskablePPO on PettingZoo `connect_four_v3`, 64 envs", size_of(model.observation_space.low), play
    )
