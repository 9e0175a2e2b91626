"""One seat of a game as a Gymnasium environment, and as a native vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from guesszoo.actions import as_array
from guesszoo.compiled.chance import next_seed
from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.options import choice, is_list, listed
from guesszoo.seeds import read_seed
from guesszoo_baselines.one_seat.fused import Report
from guesszoo_baselines.one_seat.games import OneSeat, Opponents, seeds_from
from guesszoo_baselines.one_seat.sub_envs import METADATA, SubEnv, SubEnvs, infos_of, make_renderer, read_step_limit


class OneSeatEnv(SubEnv):
    """A step runs from one of the learner's decisions to its next, and pays what its seat earned meanwhile."""

    def __init__(
        self,
        game: str,
        opponents: Opponents | None = None,
        *,
        seat: int | None = None,
        render_mode: str | None = None,
        spectator: bool = False,
        **options: Any,
    ) -> None:
        games = OneSeat(game, 1, opponents, seat, **options)
        super().__init__(games, 0, render_mode, make_renderer(game, render_mode, spectator))
        self._running = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        seed = None if seed is None else read_seed(seed)
        report = self._games.reset(None if seed is None else [seed], options)
        gymnasium.Env.reset(self, seed=seed)
        self._running, self._seat = True, self._games.seats.item()
        return self._look(report, self._games.game.games["over"].item())

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no game is running: call reset() first")
        report = self._games.advance_only_game(action)
        terminated, truncated = report.terminated.item(), report.truncated.item()
        self._running = not (terminated or truncated)
        observation, info = self._look(report, terminated)
        return observation, report.rewards.item(), terminated, truncated, info

    def action_masks(self) -> Array:
        """The legal actions, as MaskablePPO asks for them."""
        mask: Array = self._masks[0].astype(bool) if self._running and self._games.discrete else super().action_masks()
        return mask

    def _look(self, report: Report, over: bool) -> tuple[Array, dict[str, Any]]:
        games, self._masks = self._games, report.masks
        share = games.shares(games.rows).item() if over else 0.0
        info = {"seat": self._seat, "illegal": report.illegal.item(), "share": share}
        if games.discrete:
            info["action_mask"] = report.masks[0].copy()
        if self.render_mode == "human":
            self.render()
        return report.observations[0].copy(), info


class OneSeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Plays the same games as that many `OneSeatEnv`s, in one batch."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        opponents: Opponents | None = None,
        *,
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        spectator: bool = False,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # `gymnasium.make` takes it; we wear no checker
        **options: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = AutoresetMode(choice("autoreset_mode", autoreset_mode, [m.value for m in AutoresetMode]))
        self._limit = read_step_limit(max_episode_steps)
        self._games = OneSeat(game, num_envs, opponents, seat, **options)
        self.num_envs, self.autoreset_mode = int(num_envs), autoreset_mode
        self.metadata = METADATA | {"autoreset_mode": autoreset_mode}
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode, self.envs = render_mode, SubEnvs(self._games, render_mode, spectator)
        self._everybody = np.ones(self.num_envs, bool)
        self._ended = ~self._everybody  # reported as over, and not yet dealt again
        self._lengths = np.zeros(self.num_envs, np.int64)  # counted only under a limit

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """One seed gives game i the seed `seed + i`. `options["reset_mask"]` picks the games to start anew."""
        seeds, chosen = None if seed is None else self._read_seeds(seed), self._everybody
        if isinstance(options, dict) and "reset_mask" in options:
            chosen = as_array(options["reset_mask"], "b", f"{self.num_envs} bools as reset_mask", (self.num_envs,))
        if chosen.all():
            report = self._games.reset(seeds, options)
        elif self._games.game.read_reset_options(options):
            raise InputError(
                "a fixed deal applies to all games, so it cannot go with a reset_mask that leaves some out"
            )
        else:
            report = self._games.deal(np.flatnonzero(chosen), None if seeds is None else seeds[chosen])
        self._ended, self._lengths[chosen] = self._ended & ~chosen, 0
        if seeds is not None:
            self.envs.seed(seeds, chosen)
        if seed is not None and not is_list(seed):
            super().reset(seed=read_seed(seed))  # type: ignore[arg-type]
        return report.observations, self._infos(report, chosen)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise gymnasium.error.ResetNeeded("some games are over: call reset(options={'reset_mask': ...}) first")
        report = self._games.advance(actions, self._ended)
        observations, _, rewards, terminated, truncated, illegal = report
        if self._limit:
            self._lengths = np.where(self._ended, 0, self._lengths + 1)
            truncated |= self._lengths >= self._limit
        self._ended = terminated | truncated
        if self.autoreset_mode is not AutoresetMode.SAME_STEP or not self._ended.any():
            return observations, rewards, terminated, truncated, self._infos(report, self._everybody)
        ended, self._ended = self._ended, ~self._everybody
        final_obs, final_info = np.full(self.num_envs, None, object), self._infos(report, ended)
        for row, last in zip(ended.nonzero()[0].tolist(), observations[ended], strict=True):
            final_obs[row] = last
        self._lengths[ended] = 0
        report = self._games.restart(ended)._replace(illegal=illegal & ~ended)
        infos = self._infos(report, self._everybody)
        infos |= {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info, "_final_info": ended.copy()}
        return report.observations, rewards, terminated, truncated, infos

    def action_masks(self) -> Array:
        """The legal actions in every game."""
        return self._games.masks()

    def observation_layout(self) -> dict[str, slice]:
        return self.envs[0].observation_layout()

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """A method's result, or an attribute, for each game."""
        found = (getattr(env, name) for env in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute for each game: to one value, or to those of a list or tuple."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"a list of values needs one for each of the {self.num_envs} games; got {len(values)}")
        for env, value in zip(self.envs, values, strict=True):
            setattr(env, name, value)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **kwargs: Any) -> None:
        self.envs.renderer.close()

    def _read_seeds(self, seed: Any) -> Array:
        if not is_list(seed):
            return seeds_from(seed, self.num_envs)
        if len(given := listed("seed", seed)) != self.num_envs:
            raise InputError(f"a list of seeds needs one for each of the {self.num_envs} games; got {len(given)}")
        games = self._games
        seeds: Array = next_seed(games.game.games["seed"]) if games.started else seeds_from(None, self.num_envs)
        for row, own in enumerate(given):
            if own is not None:
                seeds[row] = read_seed(own)
        return seeds

    def _infos(self, report: Report, given: Array) -> dict[str, Any]:
        """`given` marks the games whose infos count, which Gymnasium asks for beside each key."""
        infos = infos_of(self._games, report.masks, report.illegal)
        for key in tuple(infos):
            infos["_" + key] = given.copy()
        if self.render_mode == "human":
            self.render()
        return infos
