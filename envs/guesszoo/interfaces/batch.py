"""Many games stepped by one call."""

import copy
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from guesszoo.compiled.jit import READY, Array
from guesszoo.compiled.outcome import NO_VIEW, TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.interfaces.base import warn_illegal
from guesszoo.interfaces.buffers import Buffers
from guesszoo.interfaces.threads import Threads
from guesszoo.options import choice, flag, whole
from guesszoo.seeds import read_seeds, spread

MAX_GAMES = 2**24
_NEXT_SEEDS = np.zeros(0, np.uint64)
_NOBODY = np.zeros(0, bool)
_INT8, _INT64, _FLOAT64, _BOOL = map(np.dtype, (np.int8, np.int64, np.float64, np.bool_))


@dataclass(slots=True)
class Step:
    """What a batch returns. Where seats differ in view or action mode, observations are lists by seat."""

    rewards: Array  # (games, seats)
    terminated: Array  # (games,)
    truncated: Array  # (games,)
    illegal: Array  # (games, seats): this step's masked-out actions
    to_move: Array  # (games,): the seat to act next; 0 in Records, where all seats act
    observation: Any = None  # Wild Guess (games, size), for the seat to move; Records (games, seats, size)
    action_mask: Any = None  # shaped likewise; None unless actions are discrete
    final_observation: Any = None  # (finished games, seats, size), in game order


class Batch:
    def __init__(
        self,
        game: type[Game],
        num_envs: int,
        /,
        *,
        seed: int | None = None,
        autoreset: bool = True,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.num_envs = whole("num_envs", num_envs, 1, MAX_GAMES)
        self.autoreset = flag("autoreset", autoreset)
        game.refuse_unknown(options, "seed", "autoreset", "threads")
        self.game = game(self.num_envs, **options)
        self.num_players = self.game.num_players
        self.warn_illegal = True  # until the first warning
        views = self.game.views
        self._view = views[0] if len(set(views)) == 1 else None
        self.observation_spaces = [self.game.observation_space(view) for view in views]
        self.action_spaces = [self.game.action_space(view) for view in views]
        self.observation_space: Any = self.observation_spaces[0] if self._view else self.observation_spaces
        self.action_space: Any = self.action_spaces[0] if self._view else self.action_spaces
        self.single_observation_space, self.single_action_space = self.observation_space, self.action_space
        self.state_space = self.game.state_layout.space()
        threads = min(whole("threads", threads, 1, 256), self.num_envs)
        edges = [self.num_envs * part // threads for part in range(threads + 1)]
        self._parts = [slice(*ends) for ends in itertools.pairwise(edges)]
        self._threads, self._buffers = Threads(threads), Buffers()
        self._first_seeds: Array | None = spread(seed, self.num_envs)  # None once games are in play

    def reset(self, seeds: Any = None, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start every game anew: game i from `seeds[i]`, or all from one `seed`, or each from where it was."""
        if seed is not None:
            if seeds is not None:
                raise InputError("give reset either seed or seeds, not both")
            seeds = spread(seed, self.num_envs)
        seeds = self._first_seeds if seeds is None else read_seeds(seeds, self.num_envs)
        impose = self.game.read_reset_options(options)
        self._start(np.arange(self.num_envs), _NEXT_SEEDS if seeds is None else seeds)
        if impose:
            impose()
        self._first_seeds = None
        return self.current()

    def step(self, actions: Any) -> Step:
        """Play one decision in every game. Bad actions raise before any game moves."""
        self._require_games()
        step = self._advance(self.game.read_actions(actions), self._view)
        if self._view is not None:
            return step
        finished = np.flatnonzero(step.terminated | step.truncated)
        step.final_observation = self._observe_all(finished)[0]
        if self.autoreset:
            self._start(finished, _NEXT_SEEDS)
            step.to_move[finished] = 0
        step.observation, step.action_mask = self._observe_next(np.arange(self.num_envs), step.to_move)
        return step

    def current(self) -> Step:
        """The games as they stand, with no rewards."""
        self._require_games()
        games, seats = self.game.games, (self.num_envs, self.num_players)
        over, to_move = games["over"], games["to_move"].astype(np.int64)
        step = Step(np.zeros(seats), over == TERMINATED, over == TRUNCATED, np.zeros(seats, bool), to_move)
        step.observation, step.action_mask = self._observe_next(np.arange(self.num_envs), to_move)
        step.final_observation = self._observe_all(np.flatnonzero(over))[0]
        return step

    def observe(self, seat: int, view: str | None = None) -> Array:
        """One seat's observation in every game, in its own view (Records: action mode) or another."""
        seat = whole("seat", seat, 0, self.num_players - 1)
        seats = np.full(self.num_envs, seat)
        return self.observe_seats(np.arange(self.num_envs), seats, view or self.game.views[seat])[0]

    def observe_seats(self, rows: Any, seats: Any, view: str) -> tuple[Array, Array | None]:
        """Observations, and masks if actions are discrete, of `seats[i]` in game `rows[i]`."""
        self._require_games()
        rows, seats = self._read_rows(rows), _read_indices("seats", seats, self.num_players)
        if len(rows) != len(seats):
            raise InputError(f"rows and seats must be equally long; got {len(rows)} and {len(seats)}")
        observations, masks = self.game.observe(rows, seats, choice("view", view, self.game.all_views))
        return observations, masks if masks.shape[1] else None

    def restart(self, rows: Any, seeds: Any = None) -> None:
        """Start these games anew, from `seeds` or each from where it was."""
        self._require_games()
        rows = self._read_rows(rows)
        self._start(rows, _NEXT_SEEDS if seeds is None else read_seeds(seeds, len(rows)))

    def shares(self, rows: Any) -> Array:
        """Each seat's part of the win in these games: all zero while running and after truncation."""
        self._require_games()
        return self.game.shares(self._read_rows(rows))

    @property
    def seeds(self) -> Array:
        """The seed of each game in play: `env.reset(seed=...)` deals the same game."""
        self._require_games()
        return self.game.games["seed"].copy()

    def state(self) -> Array:
        """Every game's whole table, hidden things included."""
        self._require_games()
        return self.game.state()

    def snapshot(self, row: int) -> dict[str, Any]:
        self._require_games()
        return self.game.snapshot(whole("row", row, 0, self.num_envs - 1))

    def question(self, row: int) -> Any:
        """Records: the question on the table in one game."""
        self._require_games()
        return self.game.question(whole("row", row, 0, self.num_envs - 1))

    def observation_layout(self, seat: int = 0) -> dict[str, slice]:
        return dict(self.game.layouts[self.game.views[whole("seat", seat, 0, self.num_players - 1)]].slices)

    def state_layout(self) -> dict[str, slice]:
        return dict(self.game.state_layout.slices)

    def copy(self) -> Self:
        """The same games, to go on independently."""
        twin = copy.copy(self)
        twin.game, twin._buffers = copy.deepcopy(self.game), Buffers()
        return twin

    def __len__(self) -> int:
        return self.num_envs

    def _require_games(self) -> None:
        if self._first_seeds is not None:
            raise RuntimeError("there are no games yet: call reset() first")

    def _read_rows(self, rows: Any) -> Array:
        return _read_indices("rows", rows, self.num_envs)

    def _start(self, rows: Array, seeds: Array) -> None:
        self.game.kernels.start(self.game.games, self.game.rules, self.game.deck, rows, seeds)

    def _advance(self, actions: Array, view: str | None, waiting: Array = _NOBODY) -> Step:
        """Play checked actions, except in `waiting` games. Without a view, neither observe nor restart."""
        game, count, empty = self.game, self.num_envs, self._buffers.empty
        if game.strict and (row := game.kernels.first_illegal(game.games, game.rules, actions, waiting)) >= 0:
            raise InputError(f"action {actions[row]} is illegal in game {row}: the action mask rules it out")
        seats = (count, self.num_players)
        step = Step(
            empty("rewards", seats, _FLOAT64),
            np.empty(count, bool),
            np.empty(count, bool),
            empty("illegal", seats, _BOOL),
            empty("to_move", (count,), _INT64),
        )
        finished = empty("finished", (count,), _INT64)
        if view is None:
            observations = np.empty((count, 1, 0), game.layouts[game.defaults[game.view_option]].dtype)
            masks = np.empty((count, 1, 0), np.int8)
        else:
            layout, observers = game.layouts[view], self.num_players if game.simultaneous else 1
            observations = empty("observation", (count, observers, layout.size), layout.dtype)
            masks = empty("mask", (count, observers, game.mask_size(view)), _INT8)

        def advance(part: slice) -> tuple[Any, bool]:
            rows = finished[part]
            ended, any_illegal = game.kernels.step(
                game.games[part], game.rules, game.deck, actions[part], waiting[part],
                NO_VIEW if view is None else game.all_views.index(view),
                step.rewards[part], step.terminated[part], step.truncated[part], step.illegal[part],
                step.to_move[part], observations[part], masks[part], rows,
            )  # fmt: skip
            if view is None:
                return None, any_illegal
            final = np.empty((ended, self.num_players, layout.size), layout.dtype)
            game.kernels.finish(
                game.games[part], game.rules, game.deck, rows[:ended], game.all_views.index(view), self.autoreset,
                final, step.to_move[part], observations[part], masks[part],
            )  # fmt: skip
            return final, any_illegal

        finals, illegal = zip(*self._threads.map(advance, self._parts), strict=True)
        if view is not None:
            if not game.simultaneous:
                observations, masks = observations[:, 0], masks[:, 0]
            step.observation, step.action_mask = observations, masks if masks.size else None
            step.final_observation = finals[0] if len(finals) == 1 else np.concatenate(finals)
        if self.warn_illegal and any(illegal):
            self.warn_illegal = False
            row, seat = np.argwhere(step.illegal)[0]
            warn_illegal(f"player_{seat} in game {row}")
        return step

    def _observe_all(self, rows: Array) -> tuple[Any, Any]:
        """Every seat's observations and masks in these games."""
        seen = [self.game.observe(rows, np.full(len(rows), s), view) for s, view in enumerate(self.game.views)]
        observations = [observation for observation, _ in seen]
        masks: list[Any] = [mask if mask.shape[1] else None for _, mask in seen]
        if self._view is None:
            return observations, masks
        return np.stack(observations, 1), None if masks[0] is None else np.stack(masks, 1)

    def _observe_next(self, rows: Array, to_move: Array) -> tuple[Any, Any]:
        """The observations and masks that the next step's actions rest on."""
        if self.game.simultaneous:
            return self._observe_all(rows)
        observations, masks = self.game.observe(rows, to_move, self.game.views[0])
        return (observations if self._view else self._observe_all(rows)[0]), masks


def _read_indices(name: str, values: Any, count: int) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= count)):
        raise InputError(f"{name} must be a flat array of whole numbers from 0 to {count - 1}")
    return np.require(array, np.int64, READY)
