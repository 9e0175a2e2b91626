"""Small functions that change no value, but let the compiler make faster code."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import inline


@inline
def natural(index: int) -> int:
    """An index that is not negative. Knowing so, the compiler drops Python's counting from the end."""
    return index & 0x7FFFFFFF


@inline
def widened(value: Any) -> Any:
    """A record's small field as an int64. Numba would otherwise compile each callee once more for bytes."""
    return np.int64(value)


@inline
def only_if(condition: Any, value: Any) -> Any:
    """`value` if the condition holds, else 0, without a branch: the processor cannot predict a coin toss."""
    return value * condition
