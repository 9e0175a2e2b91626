"""Random legal play in our environments, with fresh deals and a NumPy observation at every step."""

import itertools
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Contestant
from guesszoo.compiled.jit import Array, kernel
from guesszoo.files.config import read_config
from guesszoo.modules import game_module
from guesszoo.registry import game_class, game_title

BOTS = {"wild_guess": ("forgetful", "counter"), "records": ("median", "wary")}
PRESETS = ("wild_guess_ppo", "records_ppo")
TRAINING_STEPS = 2_000_000
SETTLE = 60  # steps before timing, so that games are ending and restarting at every batch size
_DRAWN_AHEAD = 2**20  # random numbers, which are then used in a cycle, at no cost to anybody
# For each mask of two-player Wild Guess, its two or four legal actions, repeated to make four.
# At larger tables these always send a wild's cards to the next seat.
_ACTIONS = 7
_PICKS = np.array([np.resize(np.flatnonzero(legal >> np.arange(_ACTIONS) & 1), 4) for legal in range(128)])


def size_of(observation: Any) -> str:
    array = np.asarray(observation["observation"] if isinstance(observation, dict) else observation)
    return f"{array.size} {array.dtype}"


@kernel
def pick_legal(masks: Array, dice: Array, actions: Array) -> None:
    for row in range(len(actions)):
        legal = 0
        for action in range(_ACTIONS):
            legal |= masks[row, action] << action
        actions[row] = _PICKS[legal & 127, dice[row] & 3]


def aec(name: str, env: Any) -> Contestant:
    """The same loop for every PettingZoo environment."""
    numbers = itertools.cycle(np.random.default_rng(0).uniform(-1, 1, (4099, 1)).astype(np.float32))

    def play() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            steps += 1
            if isinstance(observation, dict):
                env.step(random.choice(observation["action_mask"].nonzero()[0].tolist()))
            else:
                env.step(next(numbers))
        return steps

    env.reset(seed=0)
    return Contestant(name, size_of(env.last()[0]), play)


def batch(game: str, size: int, **options: int) -> Contestant:
    games = game_module(game).batch(size, seed=0, **options)
    step = games.reset()
    seats = games.num_players if games.game.simultaneous else 1
    rng, rounds, choices = np.random.default_rng(0), max(_DRAWN_AHEAD // size, 7), np.empty(size, np.int64)
    dice = itertools.cycle(rng.integers(4, size=(rounds, size), dtype=np.uint8))
    numbers = itertools.cycle(rng.uniform(-1, 1, (rounds, size, seats, 1)).astype(np.float32))

    def play() -> int:
        nonlocal step
        if step.action_mask is None:
            step = games.step(next(numbers))
        else:
            pick_legal(step.action_mask, next(dice), choices)
            step = games.step(choices)
        return size * seats

    for _ in range(SETTLE):
        play()
    name = f"{game_title(game)} `batch({size}{''.join(f', {key}={value}' for key, value in options.items())})`"
    return Contestant(name, size_of(step.observation.reshape(size * seats, -1)[0]), play, options.get("threads", 1))


def evaluation(game: str) -> Contestant:
    from guesszoo_evaluation import evaluate

    agent, against = BOTS[game]
    setting = game_class(game)()

    def play() -> int:
        return evaluate(agent, game=game, num_players=setting.num_players, against=against, games=200_000).decisions

    return Contestant(f"{game_title(game)} `evaluate`, `{agent}` against `{against}`", _default_size(game), play)


def training(preset: str) -> Contestant:
    """A whole `guesszoo train`: set-up, opponents, updates, logs, checkpoints and the final evaluation."""
    from guesszoo_training import train

    sizes = [50_000]  # the round that is not counted only has to compile and import

    def play() -> int:
        with tempfile.TemporaryDirectory() as folder:
            overrides = [f"steps={sizes.pop() if sizes else TRAINING_STEPS}"]
            return train(preset, Path(folder) / "run", overrides=overrides).steps

    return Contestant(f"`{preset}`", _default_size(str(read_config(preset)["game"])), play)


def _default_size(game: str) -> str:
    setting = game_class(game)()
    return size_of(setting.layouts[setting.views[0]].low)
