"""Checks that stand between users' actions and the kernels, which check nothing."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.errors import InputError

_INT64, _FLOAT32 = np.dtype(np.int64), np.dtype(np.float32)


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


@kernel
def _all_below(choices: Array, count: int) -> bool:
    outside = False
    for i in range(len(choices)):
        outside |= (choices[i] < 0) | (choices[i] >= count)
    return not outside


@kernel
def _copy_finite(source: Array, target: Array) -> bool:
    odd = False
    for i in range(len(source)):
        target[i] = source[i]
        odd |= source[i] - source[i] != 0  # NaN, for NaN and for the infinities
    return not odd


def widen_finite(actions: Any, shape: tuple[int, ...]) -> Array | None:
    """The usual continuous actions as float64, in one pass. Any others, sound or not, give `None`."""
    if type(actions) is np.ndarray and actions.dtype is _FLOAT32 and actions.shape == (*shape, 1):
        wide = np.empty(shape)
        if actions.flags.carray and _copy_finite(actions.ravel(), wide.ravel()):
            return wide
    return None


def read_choices(actions: Any, count: int, shape: tuple[int, ...]) -> Array:
    """Discrete actions, as a contiguous int64 array."""
    usual = type(actions) is np.ndarray and actions.dtype is _INT64 and actions.shape == shape and actions.flags.carray
    if usual and _all_below(actions.ravel(), count):
        return actions  # type: ignore[no-any-return]
    wanted = f"whole numbers from 0 to {count - 1} in shape {shape}"
    array = as_array(actions, "iu", wanted, shape)
    choices = ready(array, np.int64)
    if not _all_below(choices.ravel(), count):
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
