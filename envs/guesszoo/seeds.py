"""Checking users' seeds, and spreading one seed over many games."""

import hashlib
import json
import secrets
from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw, mix
from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.options import whole

MAX_SEED = 2**64 - 1


def read_seed(seed: int | None) -> int:
    """The seed itself, checked, or one from the operating system."""
    return secrets.randbits(64) if seed is None else whole("seed", seed, 0, MAX_SEED)


def read_seeds(seeds: Any, count: int) -> Array:
    """One checked seed for each of `count` games."""
    if isinstance(seeds, list | tuple | range):  # NumPy would turn a mix of small and huge ones into floats
        seeds = np.array([whole("seed", seed, 0, MAX_SEED) for seed in seeds], np.uint64)
    array = np.asarray(seeds)
    if array.shape != (count,) or array.dtype.kind not in "iu" or (array < 0).any():
        raise InputError(
            f"seeds must be {count} whole numbers from 0 up, one a game; got {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.uint64)


def hashed(*purpose: str | int) -> int:
    """A 64-bit seed for one purpose, which tells nothing about those for the others."""
    return int.from_bytes(hashlib.sha256(json.dumps(purpose).encode()).digest()[:8], "little")


def spread(seed: int | None, count: int, first: int = 0) -> Array:
    """Seeds for games `first` to `first + count - 1` of the endless list that `seed` names."""
    key = mix(np.array([read_seed(seed)], np.uint64))
    seeds: Array = draw(key, np.arange(first, first + count, dtype=np.uint64))
    return seeds
