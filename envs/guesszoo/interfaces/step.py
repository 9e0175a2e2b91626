"""What a batch's step returns, and the checks on arrays that a caller gives to be filled."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.options import with_defaults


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


class Field(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def step_fields(game: Game, count: int, view: str | None) -> tuple[Field, ...]:
    """The arrays that the `step` kernel fills, in its order and a `Step`'s. Without a view the last two are empty."""
    seats, observers = (count, game.num_players), (count, game.num_players if game.simultaneous and view else 1)
    layout = game.layouts[view or game.defaults[game.view_option]]
    return (
        Field("rewards", seats, np.dtype(np.float64)),
        Field("terminated", (count,), np.dtype(bool)),
        Field("truncated", (count,), np.dtype(bool)),
        Field("illegal", seats, np.dtype(bool)),
        Field("to_move", (count,), np.dtype(np.int64)),
        Field("observation", (*observers, layout.size if view else 0), layout.dtype),
        Field("action_mask", (*observers, game.mask_size(view) if view else 0), np.dtype(np.int8)),
    )


def unobserved_step(game: Game) -> Any:
    """The kernel for a step with `NO_VIEW`. A game may have one for that alone, which compiles faster than `step`."""
    return getattr(game.kernels, "step_unobserved", game.kernels.step)


def shown_fields(game: Game, fields: tuple[Field, ...]) -> dict[str, Field]:
    """Those fields as the caller sees them: without the empty ones, and without an axis for a lone observer."""
    lone = () if game.simultaneous else ("observation", "action_mask")
    return {f.name: f._replace(shape=f.shape[::2]) if f.name in lone else f for f in fields if all(f.shape)}


def read_out(out: Any, fields: Mapping[str, Field]) -> dict[str, Array]:
    """A caller's arrays by field, as NumPy arrays on the same memory. The kernels would trust anything."""
    if isinstance(out, Step):
        out = {name: getattr(out, name) for name in fields}
    if not isinstance(out, Mapping):
        raise InputError(f"out must be a Step, or a dict from its fields to arrays; got {type(out).__name__}")
    with_defaults("field of out", out, fields)
    arrays = {name: _read_array(given, fields[name]) for name, given in out.items() if given is not None}
    for first, second in itertools.combinations(arrays, 2):
        if np.may_share_memory(arrays[first], arrays[second]):
            raise InputError(f"out's {first} and {second} share memory, so one would overwrite the other")
    return arrays


def _read_array(given: Any, field: Field) -> Array:
    array = given
    if type(given) is not np.ndarray:
        try:
            array = np.asarray(given) if isinstance(given, np.ndarray) else np.from_dlpack(given)
        except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"out's {field.name} must be an array or a tensor in the CPU's memory: {error}") from None
        if hasattr(given, "numpy"):  # older NumPy takes all that comes by DLPack for read-only
            array = given.numpy()
    if array.shape != field.shape or array.dtype != field.dtype:
        raise InputError(
            f"out's {field.name} must be {field.dtype} of shape {field.shape}; got {array.dtype} of shape {array.shape}"
        )
    if not array.flags.carray:
        raise InputError(f"out's {field.name} must be writable, aligned and C-contiguous")
    return array  # type: ignore[no-any-return]
