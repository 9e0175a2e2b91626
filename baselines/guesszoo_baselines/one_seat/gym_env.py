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
from guesszoo.interfaces.rendering import RENDER_MODES, Renderer
from guesszoo.options import choice, flag, is_list, listed
from guesszoo.seeds import read_seed
from guesszoo_baselines.one_seat.games import OneSeat, Opponents, seeds_from

_METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}


def _renderer(game: str, mode: str | None, spectator: bool) -> Renderer:
    mode = None if mode is None else choice("render_mode", mode, RENDER_MODES)
    return Renderer(game, mode, flag("spectator", spectator))


def _infos(games: OneSeat, masks: Array, illegal: Array) -> dict[str, Array]:
    infos = {"seat": games.seats.copy(), "illegal": illegal, "share": np.zeros(len(masks))}
    if len(over := np.flatnonzero(games.game.games["over"])):
        infos["share"][over] = games.shares(over)
    return infos | {"action_mask": masks} if games.discrete else infos


class OneSeatEnv(gymnasium.Env[Array, Any]):
    """A step runs from one of the learner's decisions to its next, and pays what its seat earned meanwhile."""

    metadata = _METADATA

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
        self._games = OneSeat(game, 1, opponents, seat, **options)
        self.observation_space, self.action_space = self._games.observation_space, self._games.action_space
        self.render_mode, self._renderer = render_mode, _renderer(game, render_mode, spectator)
        self._running = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        seed = None if seed is None else read_seed(seed)
        self._games.reset(None if seed is None else [seed], options)
        super().reset(seed=seed)
        self._running = True
        return self._look(np.zeros(1, bool))

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no game is running: call reset() first")
        shapes = [()] if self._games.discrete else [(), (1,)]
        action = as_array(action, "fiu", f"an action in {self.action_space}", *shapes)
        outcome = self._games.step(action[None])
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        self._running = not (terminated or truncated)
        observation, info = self._look(outcome.illegal)
        return observation, outcome.rewards.item(), terminated, truncated, info

    def action_masks(self) -> Array:
        """The legal actions, as MaskablePPO asks for them."""
        mask: Array = self._games.masks()[0]
        return mask

    def observation_layout(self) -> dict[str, slice]:
        return dict(self._games.game.layouts[self._games.view].slices)

    def snapshot(self) -> dict[str, Any]:
        """The whole game, hidden things included."""
        if not self._games.started:
            raise gymnasium.error.ResetNeeded("there is no game yet: call reset() first")
        return self._games.game.snapshot(0)

    @property
    def question(self) -> Any:
        """Records: the question on the table."""
        return self._games.game.question(0)

    def render(self) -> Any:
        return self._renderer.render(self.snapshot())

    def close(self) -> None:
        self._renderer.close()

    def _look(self, illegal: Array) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._games.observe()
        infos = _infos(self._games, masks, illegal)
        if self.render_mode == "human":
            self.render()
        return observations[0], {key: each[0] if each.ndim > 1 else each.item() for key, each in infos.items()}


class OneSeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Plays the same games as that many `OneSeatEnv`s, in one batch."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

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
        **options: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = AutoresetMode(choice("autoreset_mode", autoreset_mode, [m.value for m in AutoresetMode]))
        self._games = OneSeat(game, num_envs, opponents, seat, **options)
        self.num_envs, self.autoreset_mode = int(num_envs), autoreset_mode
        self.metadata = _METADATA | {"autoreset_mode": autoreset_mode}
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode, self._renderer = render_mode, _renderer(game, render_mode, spectator)
        self._ended = np.zeros(self.num_envs, bool)  # reported as over, and not yet dealt again

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """One seed gives game i the seed `seed + i`. `options["reset_mask"]` picks the games to start anew."""
        seeds = None if seed is None else self._read_seeds(seed)
        if isinstance(options, dict) and "reset_mask" in options:
            chosen = as_array(options["reset_mask"], "b", f"{self.num_envs} bools as reset_mask", (self.num_envs,))
            if self._games.game.read_fixed(options):
                raise InputError("a fixed deal applies to all games, so it cannot go with a reset_mask")
            self._games.deal(np.flatnonzero(chosen), None if seeds is None else seeds[chosen])
            self._ended[chosen] = False
        else:
            self._games.reset(seeds, options)
            self._ended[:] = False
        if seed is not None and not is_list(seed):
            super().reset(seed=read_seed(seed))  # type: ignore[arg-type]
        return self._look(np.zeros(self.num_envs, bool))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise gymnasium.error.ResetNeeded("some games are over: call reset(options={'reset_mask': ...}) first")
        rewards, terminated, truncated, illegal = self._games.step(actions)
        if self._ended.any():
            terminated[self._ended] = truncated[self._ended] = False
            self._games.deal(np.flatnonzero(self._ended))
        self._ended = terminated | truncated
        observations, infos = self._look(illegal)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            ended, self._ended = self._ended, np.zeros(self.num_envs, bool)
            final_obs = np.full(self.num_envs, None, object)
            for row in (rows := np.flatnonzero(ended)):
                final_obs[row] = observations[row]
            final_info = {key: ended.copy() if key.startswith("_") else each for key, each in infos.items()}
            self._games.deal(rows)
            observations, infos = self._look(illegal & ~ended)
            infos |= {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info}
            infos["_final_info"] = ended.copy()
        return observations, rewards, terminated, truncated, infos

    def action_masks(self) -> Array:
        """The legal actions in every game."""
        return self._games.masks()

    def observation_layout(self) -> dict[str, slice]:
        return dict(self._games.game.layouts[self._games.view].slices)

    def render(self) -> tuple[Any, ...]:
        if not self._games.started:
            raise gymnasium.error.ResetNeeded("there are no games yet: call reset() first")
        return tuple(self._renderer.render(self._games.game.snapshot(row)) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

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

    def _look(self, illegal: Array) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._games.observe()
        infos = _infos(self._games, masks, illegal)
        return observations, infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}
