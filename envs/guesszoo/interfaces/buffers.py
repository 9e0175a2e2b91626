"""Fresh-looking output arrays whose memory is reused once the caller has dropped them."""

import math
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array

_SMALL = 1 << 18  # bytes; the allocator recycles smaller blocks by itself
_KEPT = 3


class Buffers:
    """A large new array costs a page fault every 4 KB, which is slower than playing the games."""

    def __init__(self) -> None:
        self._lent: dict[str, list[tuple[Array, weakref.ref[Array]]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Buffers, ()

    def maker(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Callable[[], Array]:
        """`empty` with these arguments. For a small array, that runs no Python at all."""
        large = math.prod(shape) * dtype.itemsize >= _SMALL
        return partial(self.empty, name, shape, dtype) if large else partial(np.empty, shape, dtype)

    def empty(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """Like `np.empty`. One name always has one shape and dtype."""
        size = math.prod(shape) * dtype.itemsize
        if size < _SMALL:
            return np.empty(shape, dtype)
        lent = self._lent.setdefault(name, [])
        for place in range(len(lent)):
            if lent[place][1]() is None:
                memory = lent.pop(place)[0]
                break
        else:
            memory = np.empty(size, np.uint8)
        # Every view of `array` keeps `array` alive, since its own base is no ndarray.
        array = np.frombuffer(memory.data, dtype)
        lent.append((memory, weakref.ref(array)))
        del lent[:-_KEPT]
        return array.reshape(shape)
