"""Checks that stand between users' actions and the kernels, which check nothing."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError


def as_array(actions: Any, kinds: str, wanted: str, *shapes: tuple[int, ...]) -> Array:
    """`actions` as an array of one of these dtype kinds and shapes, reshaped to the first shape."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"expected {wanted}, but this is no array: {error}") from None
    if array.dtype.kind not in kinds or array.shape not in shapes:
        got = repr(actions) if array.size <= 1 else f"{array.dtype} of shape {array.shape}"
        raise InputError(f"expected {wanted}; got {got}")
    return array.reshape(shapes[0])


def ready(array: Array, dtype: Any) -> Array:
    """The array as kernels take it: like `np.require` with `READY`, at a tenth of its overhead."""
    return array if array.dtype == dtype and array.flags.carray else np.array(array, dtype, order="C")


def refuse_outside(array: Array, low: float, high: float, wanted: str) -> None:
    if not (low <= array.min() and array.max() <= high):  # NaN fails both
        place = tuple(np.argwhere(~((array >= low) & (array <= high)))[0])
        where = f" in game {place[0]}" if place else ""
        raise InputError(f"action {array[place]}{where} is outside the action space: expected {wanted}")


def read_choices(actions: Any, count: int, shape: tuple[int, ...]) -> Array:
    """Discrete actions, as a contiguous int64 array."""
    wanted = f"whole numbers from 0 to {count - 1} in shape {shape}"
    array = as_array(actions, "iu", wanted, shape)
    choices = ready(array, np.int64)
    if choices.view(np.uint64).max() >= count:  # one pass, since negative numbers read as huge ones
        refuse_outside(array, 0, count - 1, wanted)
    return choices


def read_choice(action: Any, count: int) -> int:
    """One discrete action."""
    if type(action) is not int and not isinstance(action, np.integer):
        action = as_array(action, "iu", f"a whole number from 0 to {count - 1} as the action", ())
    chosen = int(action)
    if not 0 <= chosen < count:
        raise InputError(f"action {chosen} is outside the action space: expected 0 to {count - 1}")
    return chosen
