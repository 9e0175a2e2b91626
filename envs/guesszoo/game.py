"""The interface between one game and everything the games share: adapters, match loop and trainers."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from guesszoo.actions import read_choices
from guesszoo.compiled.jit import READY, Array
from guesszoo.errors import InputError
from guesszoo.layout import Layout
from guesszoo.options import choice, per_seat, whole, with_defaults

_SHARED_DEFAULTS = {"reward": "win", "illegal_action": "miss"}

Carried = Mapping[str, Any]  # options that follow an agent, such as {"knowledge": {"scale": 0.1}}


class Game(ABC):
    """A game's checked options and fixed tables, and an array of games in play.

    `kernels` is the game's compiled module, with `start`, `act`, `step`, `finish`, `first_illegal`,
    `observe` and `observe_one`. They check nothing, so every input passes through a `read_...` method first.
    """

    name: ClassVar[str]
    simultaneous: ClassVar[bool]  # all seats decide in each batch step, not just one
    player_counts: ClassVar[range]
    view_option: ClassVar[str]  # the option that sets what a seat sees and how it acts
    all_views: ClassVar[tuple[str, ...]]  # its values; a kernel takes the index
    defaults: ClassVar[dict[str, Any]]
    version: ClassVar[int] = 0  # the N of `_vN`
    older_defaults: ClassVar[dict[int, dict[str, Any]]] = {}  # by earlier version, the defaults in which it differs
    record: ClassVar[np.dtype[Any]]  # one game's state
    action_dtype: ClassVar[type[np.number[Any]]] = np.int64  # as `step` takes them
    kernels: ClassVar[Any]
    file_options: ClassVar[tuple[str, ...]] = ()  # the options that name a file, which then travels with the work
    shipped_files: ClassVar[tuple[str, ...]] = ()  # values of those options that name a file of ours, not a path
    any_size_views: ClassVar[tuple[str, ...]] = ()  # the views whose spaces are the same for every number of players
    question_views: ClassVar[tuple[str, ...]] = ()  # the views whose seats are read the `question`
    carried_options: ClassVar[tuple[str, ...]] = ()  # the options of which an agent may bring its own part to any seat
    # Fields of `record` with a byte for each seat, which `start` leaves alone. A game may have neither.
    view_field: ClassVar[str] = ""  # the seat's view, by index, where its actions depend on that
    carried_field: ClassVar[str] = ""  # the number that `admit` gave to the seat's agent

    rules: Array  # one record of options and look-up tables; replaced, never changed, since copies share it
    deck: Array
    layouts: dict[str, Layout]  # by view
    state_layout: Layout

    def __init__(self, count: int = 1, /, **options: Any) -> None:
        self.options = with_defaults("option", options, self.defaults | _SHARED_DEFAULTS)
        counts = self.player_counts
        self.num_players = whole("num_players", self.options["num_players"], counts[0], counts[-1])
        self.margin = choice("reward", self.options["reward"], ("win", "margin")) == "margin"
        self.strict = choice("illegal_action", self.options["illegal_action"], ("miss", "raise")) == "raise"
        views = per_seat(self.view_option, self.options[self.view_option], self.num_players)
        self.views = tuple(choice(self.view_option, view, self.all_views) for view in views)
        self.games = np.zeros(count, self.record)

    @classmethod
    def refuse_unknown(cls, options: Mapping[str, Any], *others: str) -> None:
        """Refuse a misspelt option, naming the `others` that an adapter takes along with the game's own."""
        with_defaults("option", options, dict.fromkeys([*cls.defaults, *_SHARED_DEFAULTS, *others]))

    @classmethod
    def defaults_of(cls, version: int) -> dict[str, Any]:
        """The game's own options as that version has them. Files of release 0.2.0 and earlier rest on version 0."""
        return cls.defaults | cls.older_defaults.get(version, {})

    @classmethod
    def unnamed_view(cls) -> str:
        """The view of an agent whose `needs` name none. It stays that of version 0, for which such agents are made."""
        return str(cls.defaults_of(0)[cls.view_option])

    @classmethod
    def named_files(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those of these options that give the path of a user's file."""
        given = {key: options[key] for key in cls.file_options if options.get(key) is not None}
        return {key: path for key, path in given.items() if path not in cls.shipped_files}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)
        twin.games = self.games.copy()
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Object stores such as Ray's hand back read-only arrays.
        for name in ("games", "rules", "deck"):
            setattr(self, name, np.require(state[name], requirements=READY))

    def action_space(self, view: str) -> spaces.Space[Any]:
        return spaces.Discrete(self.mask_size(view))

    def observation_space(self, view: str) -> spaces.Space[Any]:
        box, actions = self.layouts[view].space(), self.mask_size(view)
        if not actions:
            return box
        return spaces.Dict(observation=box, action_mask=spaces.Box(0, 1, (actions,), np.int8))

    def observe(self, rows: Array, seats: Array, view: str) -> tuple[Array, Array]:
        """Observations and masks of `seats[i]` in game `rows[i]`; both are int64 and already checked."""
        layout = self.layouts[view]
        observations = np.empty((len(rows), layout.size), layout.dtype)
        masks = np.empty((len(rows), self.mask_size(view)), np.int8)
        self.kernels.observe(self.games, self.rules, rows, seats, self.all_views.index(view), observations, masks)
        return observations, masks

    def read_view_actions(self, actions: Any, view: str, count: int) -> Array:
        """The actions of `count` seats that share a view, as a flat array for `step`, or an `InputError`."""
        return read_choices(actions, self.mask_size(view), (count,))

    def read_reset_options(self, options: Any) -> Callable[[], None] | None:
        """`read_fixed`, for whatever a caller passed to `reset`."""
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"reset's options must be a dict; got {options!r}")
        return self.read_fixed(options) if options else None

    def set_views(self, rows: Array, views: Array) -> None:
        """Give the seats of these games other views, by index, in a game whose actions depend on them."""
        if self.view_field:
            self.games[self.view_field][rows, : self.num_players] = views

    def with_carried(self, by_seat: Sequence[Carried]) -> dict[str, Any]:
        """The options that give each seat what its agent carries, checked."""
        for carried in by_seat:
            if stray := [key for key in carried if key not in self.carried_options]:
                allowed = " or ".join(self.carried_options) or "nothing"
                raise InputError(f"an agent of {self.name} cannot carry {stray[0]!r}; it can carry {allowed}")
        return {}

    def admit(self, by_agent: Sequence[Carried]) -> Array:
        """Prepare for agents that carry these. Returns a number for each, which `set_carried` takes."""
        self.with_carried(by_agent)
        return np.zeros(len(by_agent), np.uint8)

    def set_carried(self, rows: Array, numbers: Array) -> None:
        """Give the seats of these games what their agents carry, from their next deal on."""
        if self.carried_field:
            self.games[self.carried_field][rows, : self.num_players] = numbers

    def keeps_seats_in_fields(self) -> bool:
        """Whether seating an agent takes no more than `view_field` and `carried_field`, which compiled code can set."""
        return type(self).set_views is Game.set_views and type(self).set_carried is Game.set_carried

    def refuse_endless(self) -> None:  # noqa: B027
        """Refuse options under which agents, with nobody watching, could play one game for hours."""

    def refuse_uneven_seats(self) -> None:  # noqa: B027
        """Called where agents change seats, since an option that differs by seat would be averaged away there."""

    def forfeit(self, row: int, seat: int, view: str) -> float:
        """The action that stands in for a move that a seat has lost. By default a masked-out one, which is a miss."""
        _, masks = self.observe(np.array([row]), np.array([seat]), view)
        return int(masks[0].argmin()) if masks.size else 0.0

    def maskless_size(self, view: str) -> int:
        """How many actions a seat has when it acts without a mask, so that each is always legal."""
        return self.mask_size(view)

    def from_maskless(self, actions: Array, masks: Array) -> Array:
        """The game's own actions for these checked maskless ones. By default the first legal one stands in."""
        legal: Array = np.where(masks[np.arange(len(masks)), actions], actions, masks.argmax(axis=1))
        return legal

    def infos(self, row: int) -> list[dict[str, Any]]:
        """Each seat's public figures, beside those that the adapters add."""
        return [{} for _ in range(self.num_players)]

    def question(self, row: int) -> Any:
        """What has been read out to the table, in a game that has questions."""
        raise AttributeError(f"{self.name} has no questions")

    @abstractmethod
    def mask_size(self, view: str) -> int:
        """How many discrete actions a seat with this view has; 0 if its actions are not discrete."""

    @abstractmethod
    def read_action(self, seat: int, action: Any) -> float:
        """One action as `act` takes it, or an `InputError` if it is outside the space."""

    @abstractmethod
    def read_actions(self, actions: Any) -> Array:
        """A batch's actions as `step` takes them, or an `InputError`."""

    @abstractmethod
    def read_fixed(self, options: Mapping[str, Any]) -> Callable[[], None] | None:
        """Check `reset`'s options. The result, if any, imposes them on all the freshly started games."""

    @abstractmethod
    def resample(self, seat: int, seed: int) -> None:
        """In the first game, draw afresh all that the seat cannot know."""

    @abstractmethod
    def shares(self, rows: Array) -> Array:
        """Each seat's part of the win, `(rows, seats)`: all zero in a running or truncated game."""

    @abstractmethod
    def state(self) -> Array:
        """The whole table of every game, as `state_layout` describes it."""

    @abstractmethod
    def snapshot(self, row: int) -> dict[str, Any]:
        """One game as a JSON-ready dict, hidden things included."""
