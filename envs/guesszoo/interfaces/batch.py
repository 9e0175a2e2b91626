"""Many games stepped by one call."""

import copy
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from guesszoo.actions import ready
from guesszoo.compiled.jit import Array
from guesszoo.compiled.outcome import NO_VIEW, TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.interfaces.base import warn_illegal
from guesszoo.interfaces.buffers import Buffers
from guesszoo.interfaces.step import Step as Step
from guesszoo.interfaces.step import read_out, shown_fields, step_fields, unobserved_step
from guesszoo.interfaces.threads import Threads, parts_of
from guesszoo.options import choice, flag, whole
from guesszoo.seeds import read_seeds, spread

MAX_GAMES = 2**24
_SURELY_FITS = 2**17  # games
_NEXT_SEEDS = np.zeros(0, np.uint64)
_NOBODY = np.zeros(0, bool)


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
        if self.num_envs > _SURELY_FITS:
            _refuse_past_memory(game(**options), self.num_envs)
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
        decisions = self.num_envs * (self.num_players if self.game.simultaneous else 1)
        self._parts = parts_of(self.num_envs, decisions, whole("threads", threads, 1, 256))
        self._threads = Threads(len(self._parts))
        self._first_seeds: Array | None = spread(seed, self.num_envs)  # None once games are in play
        self._plan_steps()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_fields", "_shown", "_makers")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._plan_steps()

    def reset(
        self, seeds: Any = None, *, seed: int | None = None, options: Mapping[str, Any] | None = None, out: Any = None
    ) -> Step:
        """Start every game anew: game i from `seeds[i]`, or all from one `seed`, or each from where it was."""
        if seed is not None:
            if seeds is not None:
                raise InputError("give reset either seed or seeds, not both")
            seeds = spread(seed, self.num_envs)
        seeds = self._first_seeds if seeds is None else read_seeds(seeds, self.num_envs)
        impose, out = self.game.read_reset_options(options), None if out is None else read_out(out, self._shown)
        self._start(np.arange(self.num_envs), _NEXT_SEEDS if seeds is None else seeds)
        if impose:
            impose()
        self._first_seeds = None
        return self.current(out=out)

    def step(self, actions: Any, *, out: Any = None) -> Step:
        """Play one decision in every game. Bad actions raise before any game moves.

        The results are written into the arrays in `out`, if any: a `Step`, or a dict with some of its fields.
        """
        self._require_games()
        actions = self.game.read_actions(actions)
        if out is not None:
            out = read_out(out, self._shown)
            if any(np.may_share_memory(actions, array) for array in out.values()):
                actions = actions.copy()
        step = self._advance(actions, self._view, out=out)
        if self._view is not None:
            return step
        finished = np.flatnonzero(step.terminated | step.truncated)
        step.final_observation = self._observe_all(finished)[0]
        if self.autoreset:
            self._start(finished, _NEXT_SEEDS)
            step.to_move[finished] = 0
        step.observation, step.action_mask = self._observe_next(np.arange(self.num_envs), step.to_move)
        return step

    def step_unobserved(self, actions: Array, waiting: Array) -> Step:
        """A step that neither observes nor restarts games, for code that seats agents with views of their own.

        `actions` must have passed one of the game's `read_...` methods. `waiting` marks the games that do not move,
        or is empty.
        """
        return self._advance(actions, None, waiting)

    def current(self, *, out: Any = None) -> Step:
        """The games as they stand, with no rewards."""
        self._require_games()
        games, seats = self.game.games, (self.num_envs, self.num_players)
        over, to_move = games["over"], games["to_move"].astype(np.int64)
        step = Step(np.zeros(seats), over == TERMINATED, over == TRUNCATED, np.zeros(seats, bool), to_move)
        step.observation, step.action_mask = self._observe_next(np.arange(self.num_envs), to_move)
        step.final_observation = self._observe_all(np.flatnonzero(over))[0]
        for name, array in ({} if out is None else read_out(out, self._shown)).items():
            array[...] = getattr(step, name)
            setattr(step, name, array)
        return step

    def empty_step(self, empty: Callable[[tuple[int, ...], np.dtype[Any]], Any] = np.empty) -> Step:
        """Arrays to pass as `out`, each made by `empty(shape, dtype)`."""
        return Step(**{name: empty(shape, dtype) for name, shape, dtype in self._shown.values()})

    def observe(self, seat: int, view: str | None = None) -> Array:
        """One seat's observation in every game, in its own view (Records: action mode) or another."""
        seat = whole("seat", seat, 0, self.num_players - 1)
        seats = np.full(self.num_envs, seat)
        return self.observe_seats(np.arange(self.num_envs), seats, view or self.game.views[seat])[0]

    def observe_seats(self, rows: Any, seats: Any, view: str) -> tuple[Array, Array | None]:
        """Observations, and masks if actions are discrete, of `seats[i]` in game `rows[i]`."""
        self._require_games()
        rows, seats = self.read_rows(rows), _read_indices("seats", seats, self.num_players)
        if len(rows) != len(seats):
            raise InputError(f"rows and seats must be equally long; got {len(rows)} and {len(seats)}")
        observations, masks = self.game.observe(rows, seats, choice("view", view, self.game.all_views))
        return observations, masks if masks.shape[1] else None

    def restart(self, rows: Any, seeds: Any = None) -> None:
        """Start these games anew, from `seeds` or each from where it was."""
        self._require_games()
        rows = self.read_rows(rows)
        self._start(rows, _NEXT_SEEDS if seeds is None else read_seeds(seeds, len(rows)))

    def shares(self, rows: Any) -> Array:
        """Each seat's part of the win in these games: all zero while running and after truncation."""
        self._require_games()
        return self.game.shares(self.read_rows(rows))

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
        twin.game = copy.deepcopy(self.game)
        return twin

    def read_rows(self, rows: Any) -> Array:
        """The numbers of some games, checked."""
        return _read_indices("rows", rows, self.num_envs)

    def __len__(self) -> int:
        return self.num_envs

    def _require_games(self) -> None:
        if self._first_seeds is not None:
            raise RuntimeError("there are no games yet: call reset() first")

    def _plan_steps(self) -> None:
        """Which arrays a step fills, with a view and without, and where their memory comes from."""
        buffers = Buffers()
        self._fields = {view: step_fields(self.game, self.num_envs, view) for view in (self._view, None)}
        self._makers = {view: [buffers.maker(*field) for field in fields] for view, fields in self._fields.items()}
        self._shown = shown_fields(self.game, self._fields[self._view])

    def _start(self, rows: Array, seeds: Array) -> None:
        self.game.kernels.start(self.game.games, self.game.rules, self.game.deck, rows, seeds)

    def _advance(
        self, actions: Array, view: str | None, waiting: Array = _NOBODY, out: Mapping[str, Array] | None = None
    ) -> Step:
        """Play checked actions, except in `waiting` games. Without a view, neither observe nor restart."""
        game, makers = self.game, self._makers[view]
        if game.strict and (row := game.kernels.first_illegal(game.games, game.rules, actions, waiting)) >= 0:
            raise InputError(f"action {actions[row]} is illegal in game {row}: the action mask rules it out")
        if out:
            fields = zip(self._fields[view], makers, strict=True)
            arrays = [out[name].reshape(shape) if name in out else make() for (name, shape, _), make in fields]
        else:
            arrays = [make() for make in makers]
        if len(self._parts) == 1:
            final, any_illegal = self._play(view, game.games, actions, waiting, arrays)
        else:
            final, any_illegal = self._play_in_parts(view, actions, waiting, arrays)
        rewards, terminated, truncated, illegal, to_move, observations, masks = arrays
        step = Step(rewards, terminated, truncated, illegal, to_move, None, None, final)
        if view is not None:
            if not game.simultaneous:
                observations, masks = observations[:, 0], masks[:, 0]
            step.observation, step.action_mask = observations, masks if masks.size else None
        if any_illegal and self.warn_illegal:
            self.warn_illegal = False
            row, seat = np.argwhere(illegal)[0]
            warn_illegal(f"player_{seat} in game {row}")
        return step

    def _play(
        self, view: str | None, games: Array, actions: Array, waiting: Array, arrays: Sequence[Array]
    ) -> tuple[Array | None, bool]:
        """Step these games, filling `arrays`. Returns the final observations, and whether an action was illegal."""
        game, finished = self.game, np.empty(len(games), np.int64)
        tables, number = (games, game.rules, game.deck), NO_VIEW if view is None else game.all_views.index(view)
        step = unobserved_step(game) if view is None else game.kernels.step
        ended, any_illegal = step(*tables, actions, waiting, number, *arrays, finished)
        if view is None:
            return None, any_illegal
        to_move, observations, masks = arrays[-3:]
        final = np.empty((ended, self.num_players, observations.shape[2]), observations.dtype)
        game.kernels.finish(*tables, finished[:ended], number, self.autoreset, final, to_move, observations, masks)
        return final, any_illegal

    def _play_in_parts(
        self, view: str | None, actions: Array, waiting: Array, arrays: Sequence[Array]
    ) -> tuple[Array | None, bool]:
        def play(part: slice) -> tuple[Any, bool]:
            return self._play(view, self.game.games[part], actions[part], waiting[part], [a[part] for a in arrays])

        finals, illegal = zip(*self._threads.map(play, self._parts), strict=True)
        return None if view is None else np.concatenate(finals), any(illegal)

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


def _refuse_past_memory(game: Game, count: int) -> None:
    if not hasattr(os, "sysconf"):  # Windows
        return
    # A caller holds one step while the next is made.
    results = max(sum(math.prod(f.shape) * f.dtype.itemsize for f in step_fields(game, 1, view)) for view in game.views)
    each, memory = game.record.itemsize + 2 * results, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if count * each > memory:
        raise InputError(
            f"num_envs={count:,} needs {count * each / 2**30:.1f} GiB for the games and their observations, but this "
            f"machine has {memory / 2**30:.1f} GiB, which is room for at most {memory // each:,} games"
        )


def _read_indices(name: str, values: Any, count: int) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= count)):
        raise InputError(f"{name} must be a flat array of whole numbers from 0 to {count - 1}")
    return ready(array, np.int64)
