"""Random choices that the bots of both games make."""

from typing import Any

from guesszoo.chance import below
from guesszoo.jit import Array, inline, kernel


@inline
def any_legal(mask: Array, bits: Any) -> int:
    count = 0
    for allowed in mask:
        count += allowed != 0
    skip, action = below(bits, count), 0
    for allowed in mask:
        skip -= allowed != 0
        action += skip >= 0
    return min(action, len(mask) - 1)


@kernel
def choose_any_legal(masks: Array, keys: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = any_legal(masks[row], keys[row])
