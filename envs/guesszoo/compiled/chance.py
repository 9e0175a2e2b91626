"""Counter-based random numbers (SplitMix64), so that what a seed deals never depends on who plays."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_NEXT_GAME = np.uint64(0xD1B54A32D192ED03)


@inline
def mix(bits: Any) -> Any:
    """Scramble a uint64, or from Python an array of them."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def draw(key: Any, index: Any) -> Any:
    """The 64 random bits at place `index` of the stream `key`. They may serve as a key in turn."""
    return mix(key + (np.uint64(index) + np.uint64(1)) * _GOLDEN)


@inline
def below(bits: Any, count: int) -> Any:
    """A whole number from 0 to `count - 1`, out of the upper half of `bits`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@inline
def uniform(bits: Any) -> Any:
    """A number in [0, 1)."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@inline
def next_seed(seed: Any) -> Any:
    """The seed of the game that follows at the same table."""
    return mix(seed ^ _NEXT_GAME)
