"""What stood between a user's Stable-Baselines3 model and the game.

An exported agent gets raw observations and its actions are played as they are. So it is the same agent as the model
only if no wrapper changed either, apart from `VecNormalize`, which the export takes along.
"""

import copy
import io
import os
import pickle
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any
from unittest.mock import MagicMock

import gymnasium
import numpy as np
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.running_mean_std import RunningMeanStd

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.text import read_bytes
from guesszoo.messages import plain
from guesszoo_baselines.one_seat.gym_env import OneSeatEnv
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv

# These only look on. Trying a copy of one would write to the user's files or screen.
_RECORDERS = (Monitor, wrappers.RecordVideo, wrappers.HumanRendering, vec_env.VecMonitor, vec_env.VecVideoRecorder)
_HARMLESS = ("Monitor", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "ActionMasker")
_ARRAY_PARTS = ("_reconstruct", "_frombuffer", "scalar", "ndarray", "dtype")  # what NumPy pickles its arrays with
_TRIAL_GAMES, _TRIAL_STEPS = 6, 8
_ADVICE = "Move that work into the policy's features extractor, or write an agent class that does it around the model"
_IF_HARMLESS = "If it changes neither observations nor actions, set model.env = None and export again"


class _Ignored:
    """Stands for any other class or function that a pickle names."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _StatisticsOnly(pickle.Unpickler):
    """`VecNormalize.load` would run any code that the file names. This builds arrays and their two holders only."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _ARRAY_PARTS:
            return super().find_class(module, name)
        holders = {(kind.__module__, kind.__name__): kind for kind in (vec_env.VecNormalize, RunningMeanStd)}
        return holders.get((module, name), _Ignored)


def read_normaliser(given: Any, size: int) -> Any:
    """A `VecNormalize`, or the file that it was saved in, for observations of this size. None if it leaves those."""
    normaliser = given
    if isinstance(given, str | os.PathLike):
        content = read_bytes(os.fspath(given))
        try:
            normaliser = _StatisticsOnly(io.BytesIO(content)).load()
        except Exception as error:  # a damaged pickle can raise anything
            raise InputError(f"{plain(given)} is damaged, or is no saved VecNormalize ({plain(error)})") from None
    if not isinstance(normaliser, vec_env.VecNormalize):
        raise InputError(f"vec_normalize takes a VecNormalize, or the path of a saved one; got {plain(given)}")
    if normaliser.norm_obs and np.shape(getattr(normaliser.obs_rms, "mean", ())) != (size,):
        raise InputError(f"vec_normalize is not this model's: it does not hold statistics for {size} inputs")
    return normaliser


def check_last_observations(model: Any, normaliser: Any, real: Array, space: gymnasium.spaces.Box) -> None:
    """A model keeps the last observations that it saw, even when saved without its env. `real` holds raw ones."""
    last, normalised = model._last_obs, normaliser is not None and normaliser.norm_obs
    if last is None:  # loaded into a new env, which clears them. But it kept these only under VecNormalize:
        if normaliser is None and isinstance(model, OnPolicyAlgorithm) and model._last_original_obs is not None:
            raise InputError("the model was trained under VecNormalize; pass that, or its file, as vec_normalize")
        return
    flags = np.isin(real, (0, 1)).all(axis=0) & (real.mean(axis=0) > 0.1) & (space.high == 1)
    raw = np.isin(last[:, flags], (0, 1)).all() and ((space.low <= last) & (last <= space.high)).all()
    if normalised and raw:
        raise InputError("the model was trained on raw observations, so it must be exported without a VecNormalize")
    if not (normalised or raw):
        raise InputError(
            "the model was trained on other observations than the game gives. If that was under VecNormalize, pass "
            f"it, or its file, as vec_normalize. If another wrapper changed them: {_ADVICE}"
        )


def check_wrappers(model: Any, game: str, options: Mapping[str, Any]) -> None:
    """Try a copy of each wrapper of the model's env beside a bare env with these options. The env is left alone."""
    if (env := model.get_env()) is None:
        return
    if isinstance(env.unwrapped, vec_env.SubprocVecEnv):
        # Wrappers in other processes cannot be tried. An env prints as <Outer<Inner<Env instance>>>.
        names = re.findall(r"<(\w+)", env.env_method("__str__", indices=0)[0].partition("<OneSeatEnv")[0])
        if unknown := [name for name in names if name not in _HARMLESS]:
            raise InputError(f"{plain(unknown[0])} runs in another process, where it cannot be tried. {_IF_HARMLESS}")
    options = {**options, "illegal_action": "miss"}
    for wrapper in _wrappers_of(env):
        if isinstance(wrapper, _RECORDERS) or wrapper is model.get_vec_normalize_env():
            continue
        single = isinstance(wrapper, gymnasium.Wrapper)
        bare = OneSeatEnv(game, **options) if single else OneSeatVecEnv(game, env.num_envs, **options)
        name = type(wrapper).__name__
        try:
            with warnings.catch_warnings(action="ignore"):  # of the trial's illegal actions
                changes = _plays_differently(_copied_onto(bare, wrapper, "env" if single else "venv"), bare)
        except Exception as error:  # the user's code may raise anything
            raise InputError(f"the wrapper {name} fails on a bare env ({plain(error)}). {_IF_HARMLESS}") from error
        if changes:
            raise InputError(f"the wrapper {name} changes what the model sees or does in its env. {_ADVICE}")


def _wrappers_of(env: Any) -> Iterator[Any]:
    """From the outside in. Those in other processes are out of reach."""
    while isinstance(env, vec_env.VecEnvWrapper):
        yield env
        env = env.venv
    env = env.envs[0] if isinstance(env, vec_env.DummyVecEnv) else None
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def _copied_onto(bare: Any, wrapper: Any, inner_attribute: str) -> Any:
    twin = object.__new__(type(wrapper))
    stand_ins = {id(vars(wrapper)[inner_attribute]): bare, id(wrapper): twin}
    for name, value in vars(wrapper).items():
        try:
            vars(twin)[name] = copy.deepcopy(value, dict(stand_ins))
        except Exception:  # an open log, say, which the trial must not write to
            vars(twin)[name] = MagicMock()
    return twin


def _plays_differently(wrapped: Any, inside: Any) -> bool:
    """Whether the same actions lead to other observations with the wrapper than without it."""
    count = getattr(inside, "num_envs", None)
    inside.action_space.seed(0)
    for _ in range(_TRIAL_GAMES):
        wrapped.reset()
        unwrapped = copy.deepcopy(inside)
        for _ in range(_TRIAL_STEPS):
            actions = np.array([inside.action_space.sample() for _ in range(count or 1)])
            actions = actions if count else actions[0]
            expected = unwrapped.step(actions.copy())[0]
            seen, _, *ended, _ = wrapped.step(actions)
            if np.shape(seen) != expected.shape or not np.allclose(seen, expected, atol=1e-5):
                return True
            if np.any(ended):
                break
    return False
