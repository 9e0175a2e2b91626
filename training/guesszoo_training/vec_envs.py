"""A run's tables as one Stable-Baselines3 `VecEnv`."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import require
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv
from guesszoo_training.config import TrainConfig
from guesszoo_training.tables import share_out

require("stable_baselines3", "train")
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402


def training_env(config: TrainConfig, games: int, masks: bool) -> Any:
    envs = []
    for table, count in zip(config.tables, share_out(games, config.tables), strict=True):
        others: dict[str, Any] = {"rivals": table.rivals} if table.rivals else {"opponents": table.opponents}
        options = game_class(config.game)(**table.env).options  # the game's defaults, not those of its one-seat env
        envs.append(OneSeatVecEnv(config.game, count, masks=masks, learner=table.learner, **others, **options))
    return envs[0] if len(envs) == 1 else _SideBySide(envs)


def sample_observations(config: TrainConfig, seed: int) -> Array:
    """From aimless play, to set the scale of a network's inputs."""
    count, chance = max(128, len(config.tables)), np.random.default_rng(seed)
    env = training_env(config, count, masks=True)
    env.seed(seed)
    seen = [env.reset()]
    for _ in range(63):
        masks = env.action_masks() if env.has_attr("action_masks") else None
        actions = chance.normal(0, 0.1, count) if masks is None else (chance.random(masks.shape) * masks).argmax(axis=1)
        seen.append(env.step(actions)[0])
    return np.concatenate(seen)


class _SideBySide(VecEnv):
    def __init__(self, envs: Sequence[OneSeatVecEnv]) -> None:
        self._envs, self._edges = envs, list(itertools.accumulate(env.num_envs for env in envs))
        super().__init__(self._edges[-1], envs[0].observation_space, envs[0].action_space)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        seed = read_seed(seed)
        return [each for number, env in enumerate(self._envs) for each in env.seed(hashed(seed, number))]

    def reset(self) -> Array:
        return np.concatenate([env.reset() for env in self._envs])

    def step_async(self, actions: Array) -> None:
        for env, own in zip(self._envs, np.split(np.asarray(actions), self._edges[:-1]), strict=True):
            env.step_async(own)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = zip(*(env.step_wait() for env in self._envs), strict=True)
        return np.concatenate(observations), np.concatenate(rewards), np.concatenate(dones), [*itertools.chain(*infos)]

    def action_masks(self) -> Array:
        return np.concatenate([env.action_masks() for env in self._envs])

    def has_attr(self, attr_name: str) -> bool:
        return self._envs[0].has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._picked([env.get_attr(attr_name) for env in self._envs], indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the games are batches, so {attr_name!r} cannot be set on single ones")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return self._picked([env.env_method(method_name, *args, **kwargs) for env in self._envs], indices)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return self._picked([env.env_is_wrapped(wrapper_class) for env in self._envs], indices)

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _picked(self, by_env: list[list[Any]], indices: VecEnvIndices) -> list[Any]:
        every = list(itertools.chain(*by_env))
        return [every[index] for index in self._get_indices(indices)]
