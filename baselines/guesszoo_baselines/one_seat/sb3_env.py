"""One seat of many games as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo_baselines.one_seat.games import OneSeat, Opponents, seeds_from

require("stable_baselines3", "train")
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402


class OneSeatVecEnv(VecEnv):
    """Finished games restart in the same step. Their infos hold `share`, `seat` and what SB3's `Monitor` adds."""

    def __init__(
        self, game: str, num_envs: int, opponents: Opponents | None = None, *, seat: int | None = None, **options: Any
    ) -> None:
        self._games = OneSeat(game, num_envs, opponents, seat, **options)
        self.render_mode = None
        self.num_envs = int(num_envs)
        super().__init__(self.num_envs, self._games.observation_space, self._games.action_space)
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        self._first_seeds: Array | None = None
        self._actions: Any = None
        self._masks: Array | None = None
        self._began = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._first_seeds = seeds_from(seed, self.num_envs)
        seeds: list[int] = self._first_seeds.tolist()
        return seeds

    def reset(self) -> Array:
        if any(options != self._options[0] for options in self._options):
            raise InputError("all games take the same reset options")
        self._games.reset(self._first_seeds, self._options[0])
        self._first_seeds = None
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        return self._observe()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        games = self._games
        rewards, terminated, truncated, illegal = games.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(rows := np.flatnonzero(dones)):
            seconds = time.time() - self._began
            columns = (rows, truncated[rows], games.shares(rows), games.seats[rows])
            figures = (column.tolist() for column in (*columns, self._returns[rows], self._lengths[rows]))
            for last, row, cut, share, seat, total, length in zip(games.observe(rows)[0], *figures, strict=True):
                infos[row] = {
                    "terminal_observation": last,
                    "TimeLimit.truncated": cut,
                    "share": share,
                    "seat": seat,
                    "episode": {"r": total, "l": length, "t": seconds},
                }
            self._returns[rows], self._lengths[rows] = 0, 0
            games.deal(rows)
        for row in np.flatnonzero(illegal):
            infos[row]["illegal"] = True
        return self._observe(), rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self._games.masks() if self._masks is None else self._masks.copy()

    def has_attr(self, attr_name: str) -> bool:
        return self._games.discrete if attr_name == "action_masks" else hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the games are one batch, so {attr_name!r} cannot be set on single ones")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games are one batch, with action_masks but no {method_name!r}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]  # whose work this does

    def close(self) -> None:
        pass

    def _observe(self) -> Array:
        observations, masks = self._games.observe()
        self._masks = masks.view(bool) if self._games.discrete else None
        return observations
