"""Ways to drive and compare environments, for the tests of both games."""

import hashlib
import random
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

from guesszoo import records_v0
from guesszoo.modules import game_module

SMALL_DECK = Path(__file__).parents[1] / "stored" / "deck_v1.toml"
VIEWS = ("table", "recall", "full")
MODES = ("continuous", "discrete", "number", "spread", "relative", "relative_discrete")


def each(settings):
    """Run a test for each of these games and options, as `game` (its module) and `options`."""
    cases = [
        pytest.param(
            records_v0 if name == "records_v0" else game_module(name),
            options,
            id="-".join(map(str, [name, *options.values()])),
        )
        for name, options in settings
    ]
    return pytest.mark.parametrize(("game", "options"), cases)


ALL_TABLES = [
    *[("wild_guess", {"num_players": n, "view": view}) for n in (2, 3, 4) for view in VIEWS],
    *[("records", {"num_players": n, "action_mode": mode}) for n in (2, 3, 4, 5, 6) for mode in MODES],
]
SOME_TABLES = [
    ("wild_guess", {"num_players": 2, "view": "recall", "hand_size": 5}),
    ("wild_guess", {"num_players": 3, "view": "table", "reward": "margin", "max_turns": 40}),
    ("wild_guess", {"num_players": 4, "view": ["full", "table", "recall", "full"], "hand_size": 6}),
    ("records", {"num_players": 3, "action_mode": "discrete", "reward": "margin"}),
    ("records", {"num_players": 2, "action_mode": "number"}),
    ("records", {"num_players": 2, "action_mode": "discrete", "honest": True}),
    ("records", {"num_players": 6, "action_mode": list(MODES)}),
    ("records", {"num_players": 5}),
    ("records_v0", {"num_players": 4}),
]
BOTH_GAMES = [("wild_guess", {"num_players": 3}), ("records", {"num_players": 3, "action_mode": "discrete"})]


def plain(value):
    """Nested arrays, dicts and steps as Python values that `==` compares exactly."""
    if is_dataclass(value):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return (value.dtype.str, value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value


def pick(space, mask, rng):
    """A random legal action."""
    if isinstance(space, spaces.Discrete):
        return rng.choice(np.flatnonzero(mask).tolist())
    return np.array([rng.gauss(0, 0.1) if space.high[0] == 1 else rng.randint(1, 3000)], space.dtype)


def choose(env, agent, rng):
    observation = env.observe(agent)
    return pick(env.action_space(agent), observation["action_mask"] if isinstance(observation, dict) else None, rng)


def is_over(env):
    return any(env.terminations.values()) or any(env.truncations.values())


def advance(env, rng, steps=10**6):
    """Play random legal moves in an AEC env, stopping before the empty steps at the end."""
    for _ in range(steps):
        if not is_over(env):
            env.step(choose(env, env.agent_selection, rng))
    return env


def started(game, options, seed=0, steps=0):
    env = game.env(**options)
    env.reset(seed=seed)
    return advance(env, random.Random(seed), steps)


def trace(env, seed=0):
    """All that `last()` gives while an AEC env is played to its end."""
    rng, seen = random.Random(seed), []
    for agent in env.agent_iter():
        seen.append(plain([agent, *env.last()]))
        env.step(None if is_over(env) else choose(env, agent, rng))
    return seen


def everything(env):
    """All that can be read from an env, to show that a call left it as it was."""
    turn = [getattr(env, name, None) for name in ("agent_selection", "rewards", "_cumulative_rewards", "infos")]
    return plain([env.agents, turn, env.snapshot(), env.state(), [env.observe(a) for a in env.possible_agents]])


def choose_all(games, step, rng):
    """Random legal actions for a batch; `rng` is NumPy's."""

    def column(space, mask):
        if isinstance(space, spaces.Discrete):
            return (rng.random(mask.shape) + mask).argmax(-1)
        size = (games.num_envs, 1)
        return (rng.normal(0, 0.1, size) if space.high[0] == 1 else rng.integers(1, 3000, size)).astype(space.dtype)

    if not games.game.simultaneous:
        return column(games.action_spaces[0], step.action_mask)
    if isinstance(step.observation, list):
        return [column(space, mask) for space, mask in zip(games.action_spaces, step.action_mask, strict=True)]
    masks = [None] * games.num_players if step.action_mask is None else step.action_mask.swapaxes(0, 1)
    return np.stack([column(games.action_space, mask) for mask in masks], axis=1)


def run(games, steps, seed=0):
    """The next steps of a batch in play."""
    rng, seen = np.random.default_rng(seed), [games.current()]
    for _ in range(steps):
        seen.append(games.step(choose_all(games, seen[-1], rng)))
    return seen


def fingerprint(env, games):
    """A hash of how an env and a batch go on, to compare between processes."""
    return hashlib.sha256(repr([trace(env), plain(run(games, 50))]).encode()).hexdigest()


def tables_in_play():
    """An env and a threaded batch of each game, in mid-game."""
    tables = []
    for name, options in BOTH_GAMES:
        games = game_module(name).batch(9, seed=1, threads=2, **options)
        games.reset()
        run(games, 3)
        tables.append((started(game_module(name), options, seed=1, steps=7), games))
    return tables


def report(tables, pipe):
    pipe.send([fingerprint(*table) for table in tables])
