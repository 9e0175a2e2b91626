"""One game at one table: what the AEC and Parallel environments have in common."""

import copy
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from guesszoo.compiled.jit import Array, entry_point
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.interfaces.rendering import RENDER_MODES, Renderer
from guesszoo.options import choice, flag
from guesszoo.seeds import read_seed

_FIRST_ROW = np.zeros(1, np.int64)
_NEXT_SEEDS = np.zeros(0, np.uint64)  # tells `start` to go on from each game's last seed


class IllegalActionWarning(UserWarning):
    """A masked-out action was played as a miss."""


def warn_illegal(who: str, stacklevel: int = 4) -> None:
    warnings.warn(
        f"{who} chose a masked-out action, which counts as a miss. Sample with the action mask, "
        'or pass illegal_action="raise". Later ones set the "illegal" flag without a warning.',
        IllegalActionWarning,
        stacklevel=stacklevel,
    )


def metadata_of(game: type[Game]) -> dict[str, Any]:
    return {
        "name": f"{game.name}_v{game.version}",
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": game.simultaneous,
    }


class GameEnv:
    agents: list[str]

    def __init__(
        self, game: type[Game], /, *, render_mode: str | None = None, spectator: bool = False, **options: Any
    ) -> None:
        game.refuse_unknown(options, "render_mode", "spectator")
        self.game = game(**options)
        self.render_mode = None if render_mode is None else choice("render_mode", render_mode, RENDER_MODES)
        self.metadata = metadata_of(game)
        self.possible_agents = [f"player_{seat}" for seat in range(self.game.num_players)]
        self.agents = []
        views = dict(zip(self.possible_agents, self.game.views, strict=True))
        self.observation_spaces = {agent: self.game.observation_space(view) for agent, view in views.items()}
        self.action_spaces = {agent: self.game.action_space(view) for agent, view in views.items()}
        self.state_space = self.game.state_layout.space()
        self.warn_illegal = True  # until the first warning
        self._renderer = Renderer(game.name, self.render_mode, flag("spectator", spectator))
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._gains = np.zeros(self.game.num_players)
        self._started = False
        self._unbind()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_layout(self, agent: str) -> dict[str, slice]:
        """Where each named segment lies in the agent's observation."""
        return dict(self.game.layouts[self.game.views[self._seat(agent)]].slices)

    def state_layout(self) -> dict[str, slice]:
        """Where each named segment lies in `state()`."""
        return dict(self.game.state_layout.slices)

    def observe(self, agent: str) -> Any:
        """What the agent may know now. Valid for any seat at any time, and without side effects."""
        try:
            write, size, dtype, actions = self._observers[agent]
        except KeyError:
            self._require_game()
            self._seat(agent)
            raise
        observation = np.empty(size, dtype)
        if not actions:
            write(observation, self._no_mask)
            return observation
        mask = np.empty(actions, np.int8)
        write(observation, mask)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """The whole table, hidden things included, for centralised critics."""
        self._require_game()
        state: Array = self.game.state()[0]
        return state

    def snapshot(self) -> dict[str, Any]:
        """The whole table, hidden things included, as a JSON-ready dict."""
        self._require_game()
        return self.game.snapshot(0)

    @property
    def question(self) -> Any:
        """Records: the question on the table, with `.text`, `.unit` and `.category` but no answer."""
        self._require_game()
        return self.game.question(0)

    def resample(self, agent: str, seed: int | None = None) -> Self:
        """A copy in which all that the agent cannot know, future chance included, is drawn afresh."""
        self._require_game()
        seat, seed = self._seat(agent), read_seed(seed)
        twin = copy.deepcopy(self)
        twin.game.resample(seat, seed)
        return twin

    def render(self) -> Any:
        return self._renderer.render(self.snapshot(), self.metadata["render_fps"])

    def close(self) -> None:
        self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("_act", "_observers")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._gains = self._gains.copy()
        self._unbind()
        if self._started:
            self._bind()

    def _start(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        game = self.game
        follows = seed is None and self._started
        seeds = _NEXT_SEEDS if follows else np.array([read_seed(seed)], np.uint64)
        impose = game.read_reset_options(options)
        game.kernels.start(game.games, game.rules, game.deck, _FIRST_ROW, seeds)
        if impose:
            impose()
        if impose or not self._started:
            self._bind()
        self._started = True
        self.agents = self.possible_agents.copy()

    def _unbind(self) -> None:
        self._no_mask = np.empty(0, np.int8)
        self._observers: dict[str, tuple[Callable[..., None], int, np.dtype[Any], int]] = {}

    def _bind(self) -> None:
        """Tie this table's arrays to the kernels once, since type dispatch would cost more than a move."""
        game = self.game
        tables = (game.games, game.rules, game.deck, self._gains)
        self._act = partial(entry_point(game.kernels.act, *tables, 0.0), *tables)
        for (agent, seat), view in zip(self._seats.items(), game.views, strict=True):
            layout = game.layouts[view]
            fixed = (game.games, game.rules, seat, game.all_views.index(view))
            write = entry_point(game.kernels.observe_one, *fixed, layout.low, self._no_mask)
            self._observers[agent] = (partial(write, *fixed), layout.size, layout.dtype, game.mask_size(view))

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise InputError(f"no agent {agent!r} at this table; the agents are {', '.join(self._seats)}")
        return self._seats[agent]

    def _require_game(self) -> None:
        if not self._started:
            raise RuntimeError("there is no game yet: call reset() first")

    def _refuse_step(self) -> None:
        self._require_game()
        raise RuntimeError("the game is over: call reset() before stepping again")

    def _note_illegal(self, agent: str, action: float) -> None:
        if self.game.strict:
            raise InputError(f"action {action:g} is illegal for {agent} now: its action mask rules it out")
        if self.warn_illegal:
            self.warn_illegal = False
            warn_illegal(agent)
