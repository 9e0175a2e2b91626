"""Gymnasium environments under random legal play: ours and CartPole."""

import functools
import itertools
from typing import Any

import gymnasium
import numpy as np

from benchmarks.contestants import SETTLE, pick_legal, size_of
from benchmarks.timing import Contestant
from guesszoo.compiled.jit import Array
from guesszoo.registry import game_class

CARTPOLE = "CartPole-v1"
_DRAWN_AHEAD = 4099  # random numbers for each game, at most, which are then used in a cycle
_STEPS = 100  # of one game between two looks at the clock


def env_id(game: str) -> str:
    return f"guesszoo_baselines:guesszoo/{game.title().replace('_', '')}-v{game_class(game).version}"


def _dice(space: gymnasium.Space[Any], masked: bool, *shape: int) -> Array:
    """Actions, or for a masked space numbers from 0 to 3 that pick among the legal ones."""
    rng = np.random.default_rng(0)
    if masked:
        return rng.integers(4, size=shape, dtype=np.uint8)
    if isinstance(space, gymnasium.spaces.Discrete):
        return rng.integers(space.n, size=shape)
    return rng.uniform(-1, 1, (*shape, 1)).astype(np.float32)


@functools.cache
def _legal(mask: bytes) -> list[int]:
    return np.resize(np.flatnonzero(list(mask)), 4).tolist()


def single(name: str, **options: Any) -> Contestant:
    env = gymnasium.make(name, **options)
    observation, info = env.reset(seed=0)
    masked = "action_mask" in info
    drawn = _dice(env.action_space, masked, _DRAWN_AHEAD)
    dice = itertools.cycle(drawn.tolist() if drawn.ndim == 1 else drawn)

    def play() -> int:
        nonlocal info
        for die in itertools.islice(dice, _STEPS):
            _, _, terminated, truncated, info = env.step(_legal(info["action_mask"].tobytes())[die] if masked else die)
            if terminated or truncated:
                _, info = env.reset()
        return _STEPS

    return Contestant(name, size_of(observation), play)


def vector(name: str, size: int, **options: Any) -> Contestant:
    envs = gymnasium.make_vec(name, size, **options)
    infos = envs.reset(seed=0)[1]
    masked, choices = "action_mask" in infos, np.empty(size, np.int64)
    dice = itertools.cycle(_dice(envs.single_action_space, masked, min(2**20 // size, _DRAWN_AHEAD), size))

    def play() -> int:
        nonlocal infos
        if masked:
            pick_legal(infos["action_mask"], next(dice), choices)
        infos = envs.step(choices if masked else next(dice))[-1]
        return size

    for _ in range(SETTLE):
        play()
    return Contestant(name, size_of(envs.single_observation_space.low), play)
