"""What an agent is, and the base of ours, which act in many games at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Protocol

import numpy as np

from guesszoo.actions import as_array, ready
from guesszoo.compiled.jit import Array, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.seeds import read_seeds, spread
from guesszoo_baselines.streams import new_stream, next_key

MAX_ID = 2**27


class Agent(Protocol):
    """All that a user's agent needs."""

    needs: dict[str, Any]

    def reset(self) -> None: ...

    def act(self, observation: Any) -> Any: ...


class BatchAgent(Protocol):
    """An agent that sits in many games at once. An id names one seat of one game, and is reused after it."""

    needs: dict[str, Any]

    def reset_batch(self, ids: Array, seeds: Array) -> None: ...

    def act_batch(self, observations: Any, ids: Array) -> Any: ...


@kernel
def _next_keys(streams: Array, ids: Array, keys: Array) -> None:
    for i in range(len(ids)):
        keys[i] = next_key(streams, ids[i])


@kernel
def _all_finite(values: Array) -> bool:
    odd = False
    for i in range(len(values)):
        odd |= values[i] - values[i] != 0  # NaN, for NaN and for the infinities
    return not odd


@kernel
def _all_allow_something(masks: Array) -> bool:
    odd = False
    for row in range(len(masks)):
        allowed = 0
        for action in range(masks.shape[1]):
            allowed |= masks[row, action]
        odd |= allowed == 0
    return not odd


def grown(array: Array, ids: Array) -> Array:
    """`array`, lengthened with zeros if need be, so that it has a row for each id."""
    missing = int(ids.max(initial=-1)) + 1 - len(array)
    if missing <= 0:
        return array
    return np.concatenate([array, np.zeros((max(missing, len(array)), *array.shape[1:]), array.dtype)])


class Bot(ABC):
    """Checks what comes in, keeps a random stream for each game, and serves single games as a batch of one.

    A subclass takes its own parameters as keyword-only arguments, which `"name:key=value"` sets.
    """

    views: ClassVar[tuple[str, ...]]  # those it can play from; the first, unless the options name another
    uses_chance: ClassVar[bool] = True
    unbounded = False  # whether it leaves the clipping of its continuous actions to the game

    def __init__(self, setting: Game, seed: int | None, view: str | None = None) -> None:
        """`setting` holds the table's options and layouts, but no game in play."""
        asked = setting.views[0]
        self.view = view or (asked if asked in self.views and len(set(setting.views)) == 1 else self.views[0])
        self.needs: dict[str, Any] = {setting.view_option: self.view}
        self.num_players = setting.num_players
        self.layout = setting.layouts[self.view]
        self._mask_size = setting.mask_size(self.view)
        self.stream_key = spread(seed, 1)  # mixed with each game's seed, to give that game's random stream
        self._streams = np.zeros(0, np.uint64)
        self._games_played = 0

    @abstractmethod
    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        """One action a row, as a flat array. `keys` are fresh random bits, if the class `uses_chance`.

        Values are finite, but may lie outside their bounds: never index by them in compiled code unchecked.
        """

    def forget(self, ids: Array) -> None:  # noqa: B027
        """Clear what is remembered of these games."""

    def at(self, segment: str) -> int:
        """Where a segment of the observation starts."""
        return self.layout.slices[segment].start  # type: ignore[no-any-return]

    def reset(self) -> None:
        self.reset_batch([0], [self._games_played])
        self._games_played += 1

    def act(self, observation: Any, question: Any = None) -> Any:
        if not len(self._streams):
            self.reset()
        if isinstance(observation, Mapping):
            many: Any = {name: np.asarray(part)[None] for name, part in observation.items()}
        else:
            many = np.asarray(observation)[None]
        action = self.act_batch(many, [0])[0]
        return int(action) if self._mask_size else action

    def reset_batch(self, ids: Any, seeds: Any = None) -> None:
        """Start new games under these ids. Random choices in each depend on its seed (by default, its id)."""
        ids = _read_ids(ids, MAX_ID, f"ids must be a flat array of whole numbers below {MAX_ID}")
        self._streams = grown(self._streams, ids)
        self._streams[ids] = new_stream(read_seeds(ids if seeds is None else seeds, len(ids)), self.stream_key)
        self.forget(ids)

    def act_batch(self, observations: Any, ids: Any, questions: Any = None) -> Array:
        """`observations` is what `act` takes, with one more dimension in front; so is the result."""
        ids = _read_ids(ids, len(self._streams), "ids must be a flat array of ids that reset_batch was given")
        observations, masks = self._read_observations(observations, len(ids))
        keys = np.empty(len(ids) * self.uses_chance, np.uint64)
        if self.uses_chance:
            _next_keys(self._streams, ids, keys)
        actions = self.choose(observations, masks, ids, keys)
        return actions if self._mask_size else actions.astype(self.layout.dtype, copy=False)[:, None]

    def _read_observations(self, given: Any, count: int) -> tuple[Array, Array]:
        masks = np.empty((count, 0), np.int8)
        if not self._mask_size:
            if isinstance(given, Mapping):
                raise InputError(f"this agent observes an array, but got a dict; make its env with {self.needs}")
        elif not (isinstance(given, Mapping) and "observation" in given and "action_mask" in given):
            raise InputError(
                f"this agent observes a dict of observation and action_mask, as an env with {self.needs} gives it. "
                'From a Gymnasium env, pass {"observation": observation, "action_mask": info["action_mask"]}'
            )
        else:
            masks = self._read(given["action_mask"], np.dtype(np.int8), (count, self._mask_size), "action mask")
            if not _all_allow_something(masks):
                raise InputError("an action mask allows no action, so this agent cannot choose one")
            given = given["observation"]
        return self._read(given, self.layout.dtype, (count, self.layout.size)), masks

    def _read(self, values: Any, dtype: np.dtype[Any], shape: tuple[int, int], what: str = "observation") -> Array:
        wanted = f"{what}s of shape {shape} from a table of {self.num_players} players with {self.needs}"
        given = array = as_array(values, "biuf", wanted, shape)
        if given.dtype != dtype:
            with np.errstate(all="ignore"):
                array = given.astype(dtype)
        array = ready(array, dtype)
        if not (
            _all_finite(array.reshape(-1)) if dtype.kind == "f" else given.dtype == dtype or (array == given).all()
        ):
            row, place = np.argwhere(~np.isfinite(array) if dtype.kind == "f" else array != given)[0]
            raise InputError(
                f"an {what} holds {given[row, place]} at place {place}, which no game gives: this agent needs "
                f"finite {dtype} values, as the env returns them and not normalized"
            )
        return array


class CompiledBot(Bot):
    """A bot that chooses in one kernel, so that the one-seat envs can call it without Python.

    The kernel is `kernel(observations, masks, keys, settings, actions)`, and fills `actions`, which are float32.
    A bot with a `memory` takes that as a sixth argument: `memory[row]` is kept from move to move of that row's game.
    """

    kernel: ClassVar[Callable[..., None]]  # wrap it in `staticmethod`
    settings: Array = np.zeros(0, np.uint8)  # the bot's arguments: flat, of any dtype
    memory: Array | None = None  # one number or record: what the bot knows when a game begins

    def __init__(self, setting: Game, seed: int | None, view: str | None = None) -> None:
        super().__init__(setting, seed, view)
        self._memories = np.zeros((0, 0), np.uint8)  # by id, as bytes, which NumPy copies faster than records

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        actions = np.empty(len(ids), np.float32)
        arguments = observations, masks, keys, ready(self.settings, self.settings.dtype), actions
        if self.memory is None:
            type(self).kernel(*arguments)
        else:
            memories = self._memories[ids]
            type(self).kernel(*arguments, memories.reshape(-1).view(self.memory.dtype))
            self._memories[ids] = memories
        return actions.astype(np.int64) if self._mask_size else actions

    def forget(self, ids: Array) -> None:
        if size := len(blank := self.blank_memory()):
            self._memories = grown(self._memories.reshape(-1, size), ids)
            self._memories[ids] = blank

    def blank_memory(self) -> Array:
        """The bytes of `memory`."""
        if self.memory is not None and self.memory.size != 1:
            raise InputError(f"a bot's memory must be one number or one record; got shape {self.memory.shape}")
        return np.frombuffer(b"" if self.memory is None else self.memory.tobytes(), np.uint8)

    def is_plain(self) -> bool:
        """Whether the kernel is all there is to it: a subclass may add to it in Python."""
        methods = ("choose", "forget", "act_batch", "reset_batch")
        return all(getattr(getattr(self, name), "__func__", None) is getattr(CompiledBot, name) for name in methods)


def _read_ids(ids: Any, limit: int, refusal: str) -> Array:
    array = np.asarray(ids)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= limit)):
        raise InputError(refusal)
    return ready(array, np.int64)
