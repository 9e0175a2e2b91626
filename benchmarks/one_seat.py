"""Gymnasium environments under random legal play: ours against their default opponents, and CartPole."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from benchmarks.contestants import SETTLE, pick_legal, size_of
from benchmarks.timing import Contestant
from guesszoo.compiled.jit import Array

CARTPOLE = "CartPole-v1"
_DRAWN_AHEAD = 4099  # random numbers for each game, at most, which are then used in a cycle
_STEPS = 100  # of one game between two looks at the clock


def env_id(game: str) -> str:
    return f"guesszoo_baselines:guesszoo/{game.title().replace('_', '')}-v0"


def _short(name: str) -> str:
    return name.rpartition(":")[2]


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


def single(name: str) -> Contestant:
    env = gymnasium.make(name)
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

    return Contestant(f'`gymnasium.make("{_short(name)}")`', size_of(observation), play)


def _stepper(envs: Any) -> Callable[[], Any]:
    infos = envs.reset(seed=0)[1]
    size, masked = envs.num_envs, "action_mask" in infos
    dice = itertools.cycle(_dice(envs.single_action_space, masked, min(2**20 // size, _DRAWN_AHEAD), size))
    choices = np.empty(size, np.int64)

    def step() -> Any:
        nonlocal infos
        if masked:
            pick_legal(infos["action_mask"], next(dice), choices)
        result = envs.step(choices if masked else next(dice))
        infos = result[-1]
        return result

    return step


def _decisions_per_step(name: str, size: int) -> float:
    """All seats' decisions in one step of the batch, counted in an untimed twin whose opponent is listened to."""
    envs, heard, own = gymnasium.make_vec(name, size), [], 0
    opponent = envs.unwrapped._games.tables.agents[1]
    act = opponent.act_batch
    opponent.act_batch = lambda observations, ids: (heard.append(len(ids)), act(observations, ids))[1]
    step = _stepper(envs)
    for _ in range(SETTLE):
        result = step()
    heard.clear()
    for _ in range(2 * SETTLE):
        own += size - np.count_nonzero(result[2] | result[3])  # a finished game spends a step on its restart
        result = step()
    return (own + sum(heard)) / (2 * SETTLE)


def vector(name: str, size: int, every_seat: bool = False) -> Contestant:
    envs = gymnasium.make_vec(name, size)
    step, counted = _stepper(envs), _decisions_per_step(name, size) if every_seat else size

    def play() -> float:
        step()
        return counted

    for _ in range(SETTLE):
        play()
    label = f'`make_vec("{_short(name)}", {size})`' + (", every seat's decisions" if every_seat else "")
    return Contestant(label, size_of(envs.single_observation_space.low), play)
