"""One seat of many games as a Stable-Baselines3 `VecEnv`."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.options import flag, with_defaults
from guesszoo_baselines.one_seat.fused import Report
from guesszoo_baselines.one_seat.games import OneSeat, Opponents, seeds_from
from guesszoo_baselines.one_seat.registration import arguments_of
from guesszoo_baselines.one_seat.sub_envs import METADATA, SubEnvs, infos_of, read_step_limit

require("stable_baselines3", "train")
from stable_baselines3.common import env_util  # noqa: E402
from stable_baselines3.common.monitor import ResultsWriter  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402

_MONITOR = {"info_keywords": (), "override_existing": True, "allow_early_resets": True}


class OneSeatVecEnv(VecEnv):
    """Finished games restart in the same step. Their infos hold the single env's, and what SB3's `Monitor` adds.

    A running game's info is empty, unless its action was illegal or `full_infos` is set.
    """

    def __init__(
        self,
        game: str,
        num_envs: int,
        opponents: Opponents | None = None,
        *,
        seat: int | None = None,
        seed: int | None = None,
        render_mode: str | None = None,
        spectator: bool = False,
        max_episode_steps: int | None = None,
        monitor_dir: str | os.PathLike[str] | None = None,
        monitor_kwargs: Mapping[str, Any] | None = None,
        start_index: int = 0,
        full_infos: bool = False,
        disable_env_checker: bool | None = None,  # `gymnasium.make` takes it; we wear no checker
        **options: Any,
    ) -> None:
        if "wrapper_class" in options:
            raise InputError(
                f"a wrapper_class needs single environments: call {__name__}.make_vec_env, which takes one"
            )
        self._limit, self._full_infos = read_step_limit(max_episode_steps), flag("full_infos", full_infos)
        monitor = with_defaults("key of monitor_kwargs", monitor_kwargs or {}, _MONITOR)
        self._games = games = OneSeat(game, num_envs, opponents, seat, **options)
        self.num_envs, self.render_mode = int(num_envs), render_mode
        self.envs = SubEnvs(games, render_mode, spectator)
        super().__init__(self.num_envs, games.observation_space, games.action_space)
        self.metadata = dict(METADATA)
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        self._first_seeds: Array | None = None
        self._actions: Any = None
        self._masks: Array | None = None
        self._began, self._logged = time.time(), tuple(monitor["info_keywords"])
        if seed is not None:
            self.seed(seed)
            self.action_space.seed(int(seed) + start_index)
        self._log = None
        if monitor_dir is not None:
            header = {"t_start": self._began, "env_id": game}
            path = str(Path(monitor_dir) / f"{start_index}.monitor.csv")
            self._log = ResultsWriter(path, header, self._logged, monitor["override_existing"])  # type: ignore[arg-type]

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._first_seeds = seeds_from(seed, self.num_envs)
        seeds: list[int] = self._first_seeds.tolist()
        return seeds

    def reset(self) -> Array:
        read, first = self._games.game.read_reset_options, self._options[0]
        if any(options != first and (read(options) or read(first)) for options in self._options):
            raise InputError("a fixed deal applies to all games, so all must get the same reset options")
        report = self._games.reset(self._first_seeds, first)
        if self._first_seeds is not None:
            self.envs.seed(self._first_seeds, np.ones(self.num_envs, bool))
        self._first_seeds = None
        self._reset_options()
        return self._begin(report, self._games.rows)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        report = self._games.advance(self._actions)
        observations, masks, rewards, terminated, truncated, illegal = report
        self._returns += rewards
        self._lengths += 1
        if self._limit:
            truncated = (truncated | (self._lengths >= self._limit)) & ~terminated
        dones = terminated | truncated
        rows = dones.nonzero()[0]
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(told := self._games.rows if self._full_infos else (dones | illegal).nonzero()[0]):
            for row, info, cut in zip(told.tolist(), self._infos(report, told), truncated[told].tolist(), strict=True):
                infos[row] = info
                info["TimeLimit.truncated"] = cut
        self._masks = masks
        if len(rows):
            self._close_episodes([infos[row] for row in rows.tolist()], rows, observations)
            observations = self._begin(self._games.restart(dones), rows)
        elif self.render_mode == "human":
            self.render()
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        self._games.require_masks()
        return self._games.masks() if self._masks is None else self._masks.astype(bool)

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def has_attr(self, attr_name: str) -> bool:
        if attr_name == "action_masks":
            return self._games.discrete
        return hasattr(self.envs[0], attr_name) or hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name == "render_mode":  # every wrapper asks, and it takes no sub-envs
            return [self.render_mode for _ in rows]
        return [getattr(env if hasattr(env, attr_name) else self, attr_name) for env in self.envs.at(rows)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for env in self.envs.at(self._get_indices(indices)):
            setattr(env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            return [getattr(env, method_name)(*args, **kwargs) for env in self.envs.at(self._get_indices(indices))]
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]  # whose work this does

    def close(self) -> None:
        self.envs.renderer.close()
        if self._log:
            self._log.close()

    def _infos(self, report: Report, rows: Array) -> list[dict[str, Any]]:
        """The single env's infos for these games."""
        columns = {key: each[rows] for key, each in infos_of(self._games, report.masks, report.illegal).items()}
        values = (each if each.ndim > 1 else each.tolist() for each in columns.values())
        return [dict(zip(columns, own, strict=True)) for own in zip(*values, strict=True)]

    def _close_episodes(self, infos: list[dict[str, Any]], rows: Array, observations: Array) -> None:
        seconds, totals, lengths = time.time() - self._began, self._returns[rows].tolist(), self._lengths[rows].tolist()
        for info, last, total, length in zip(infos, observations[rows], totals, lengths, strict=True):
            info["terminal_observation"] = last
            info["episode"] = episode = {"r": total, "l": length, "t": seconds}
            for key in self._logged:
                episode[key] = info[key]
            if self._log:
                self._log.write_row(episode)

    def _begin(self, report: Report, rows: Array) -> Array:
        """Note that these games are new. Returns all games' observations."""
        self._returns[rows], self._lengths[rows], self._masks = 0, 0, report.masks
        for row, info in zip(rows.tolist(), self._infos(report, rows), strict=True):
            self.reset_infos[row] = info
        if self.render_mode == "human":
            self.render()
        return report.observations


def make_vec_env(
    env_id: Any,
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | None = None,
    wrapper_class: Any = None,
    env_kwargs: dict[str, Any] | None = None,
    vec_env_cls: Any = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
) -> VecEnv:
    """SB3's function of that name, which gives a `OneSeatVecEnv` unless an argument needs single environments."""
    named = arguments_of(env_id) if isinstance(env_id, str) else None
    if named is None or wrapper_class or vec_env_cls or vec_env_kwargs:
        return env_util.make_vec_env(
            env_id,
            n_envs,
            seed,
            start_index,
            monitor_dir,
            wrapper_class,
            env_kwargs,
            vec_env_cls,
            vec_env_kwargs,
            monitor_kwargs,
            wrapper_kwargs,
        )
    options = {"render_mode": "rgb_array", "full_infos": True, **(env_kwargs or {})}
    return OneSeatVecEnv(
        named["game"],
        n_envs,
        version=named["version"],
        seed=seed,
        start_index=start_index,
        monitor_dir=monitor_dir,
        monitor_kwargs=monitor_kwargs,
        **options,
    )
