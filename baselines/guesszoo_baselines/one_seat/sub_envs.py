"""One game of a `OneSeat`, as far as it can be looked at, and what the two vector environments share."""

from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium
import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.interfaces.rendering import RENDER_MODES, Renderer
from guesszoo.options import choice, flag, whole
from guesszoo_baselines.one_seat.games import OneSeat

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 2}


def make_renderer(game: str, mode: str | None, spectator: bool) -> Renderer:
    mode = None if mode is None else choice("render_mode", mode, RENDER_MODES)
    return Renderer(game, mode, flag("spectator", spectator))


def read_step_limit(max_episode_steps: Any) -> int | None:
    """As for `gymnasium.make`, -1 means no limit."""
    unlimited = max_episode_steps is None or (type(max_episode_steps) is int and max_episode_steps == -1)
    return None if unlimited else whole("max_episode_steps", max_episode_steps, 1, 2**63 - 1)


def infos_of(games: OneSeat, masks: Array, illegal: Array) -> dict[str, Array]:
    """Each info as an array with a value for each game."""
    infos = {"seat": games.seats.copy(), "illegal": illegal, "share": np.zeros(len(masks))}
    if len(over := games.game.games["over"].nonzero()[0]):
        infos["share"][over] = games.shares(over)
    if games.discrete:
        infos["action_mask"] = masks
    return infos


class SubEnv(gymnasium.Env[Array, Any]):
    """What a vector environment's `call`, `get_attr` and `env_method` reach. It moves only with the whole batch."""

    metadata = METADATA

    def __init__(self, games: OneSeat, row: int, render_mode: str | None, renderer: Renderer) -> None:
        self._games, self._row, self.render_mode, self._renderer = games, row, render_mode, renderer
        self.observation_space, self.action_space = games.observation_space, games.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        raise InputError("the games are one batch, so reset them through the vector environment")

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        raise InputError("the games are one batch, so step them through the vector environment")

    def action_masks(self) -> Array:
        """The legal actions, as MaskablePPO asks for them."""
        self._games.require_masks()
        mask: Array = self._games.observe(np.array([self._row]))[1][0].view(bool)
        return mask

    def observation_layout(self) -> dict[str, slice]:
        return dict(self._games.game.layouts[self._games.view].slices)

    def snapshot(self) -> dict[str, Any]:
        """The whole game, hidden things included."""
        if not self._games.started:
            raise gymnasium.error.ResetNeeded("there is no game yet: call reset() first")
        return self._games.game.snapshot(self._row)

    @property
    def question(self) -> Any:
        """Records: the question on the table."""
        return self._games.game.question(self._row)

    def render(self) -> Any:
        return self._renderer.render(self.snapshot())

    def close(self) -> None:
        self._renderer.close()


class SubEnvs:
    """A `SubEnv` for each game, made on first use."""

    def __init__(self, games: OneSeat, render_mode: str | None, spectator: bool) -> None:
        self.renderer = make_renderer(games.game.name, render_mode, spectator)
        self._games, self._render_mode = games, render_mode
        self._made: dict[int, SubEnv] = {}
        self._seeds, self._seeded = np.zeros(len(games.rows), np.uint64), np.zeros(len(games.rows), bool)

    def seed(self, seeds: Array, chosen: Array) -> None:
        """Seed the `np_random` of the chosen sub-envs, as a single env's `reset` does. No game draws from it."""
        self._seeds[chosen], self._seeded[chosen] = seeds[chosen], True
        for row, env in self._made.items():
            if chosen[row]:
                gymnasium.Env.reset(env, seed=int(seeds[row]))

    def __len__(self) -> int:
        return len(self._games.rows)

    def __getitem__(self, row: int) -> SubEnv:
        if (row := range(len(self))[row]) not in self._made:
            self._made[row] = SubEnv(self._games, row, self._render_mode, self.renderer)
            if self._seeded[row]:
                gymnasium.Env.reset(self._made[row], seed=int(self._seeds[row]))
        return self._made[row]

    def __iter__(self) -> Iterator[SubEnv]:
        return self.at(range(len(self)))

    def at(self, rows: Iterable[int]) -> Iterator[SubEnv]:
        return (self[row] for row in rows)
