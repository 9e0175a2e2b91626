"""What an agent is, and the base of ours, which act in many games at once."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

import numpy as np

from guesszoo.actions import as_array
from guesszoo.compiled.chance import draw, mix
from guesszoo.compiled.jit import READY, Array, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.seeds import read_seeds, spread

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
        keys[i] = draw(streams[ids[i]], 0)
        streams[ids[i]] += np.uint64(1)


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

    def __init__(self, setting: Game, seed: int | None, view: str | None = None) -> None:
        """`setting` holds the table's options and layouts, but no game in play."""
        asked = setting.views[0]
        self.view = view or (asked if asked in self.views and len(set(setting.views)) == 1 else self.views[0])
        self.needs: dict[str, Any] = {setting.view_option: self.view}
        self.num_players = setting.num_players
        self.layout = setting.layouts[self.view]
        self._mask_size = setting.mask_size(self.view)
        self._key = spread(seed, 1)
        self._streams = np.zeros(0, np.uint64)
        self._games_played = 0

    @abstractmethod
    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        """One action a row, as a flat array. `keys` are fresh random bits, if the class `uses_chance`.

        Shapes and dtypes are checked, but not values: never index by them in compiled code unchecked.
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
        self._streams[ids] = mix(read_seeds(ids if seeds is None else seeds, len(ids)) ^ self._key)
        self.forget(ids)

    def act_batch(self, observations: Any, ids: Any, questions: Any = None) -> Array:
        """`observations` is what `act` takes, with one more dimension in front; so is the result."""
        ids = _read_ids(ids, len(self._streams), "ids must be a flat array of ids that reset_batch was given")
        if bool(self._mask_size) != isinstance(observations, Mapping):
            form = "a dict of observation and action_mask" if self._mask_size else "an array"
            raise InputError(f"this agent observes {form}; make its env with {self.needs}")
        masks = np.empty((len(ids), 0), np.int8)
        if self._mask_size:
            masks = self._read(observations.get("action_mask"), np.dtype(np.int8), (len(ids), self._mask_size))
            observations = observations.get("observation")
        observations = self._read(observations, self.layout.dtype, (len(ids), self.layout.size))
        keys = np.empty(len(ids) * self.uses_chance, np.uint64)
        if self.uses_chance:
            _next_keys(self._streams, ids, keys)
        actions = self.choose(observations, masks, ids, keys)
        return actions if self._mask_size else actions.astype(self.layout.dtype, copy=False)[:, None]

    def _read(self, values: Any, dtype: np.dtype[Any], shape: tuple[int, int]) -> Array:
        wanted = f"shape {shape} from a table of {self.num_players} players with {self.needs}"
        return np.require(as_array(values, "biuf", wanted, shape), dtype, READY)


def _read_ids(ids: Any, limit: int, refusal: str) -> Array:
    array = np.asarray(ids)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= limit)):
        raise InputError(refusal)
    return np.require(array, np.int64, READY)
