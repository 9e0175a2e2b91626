"""Sizes past all use, which are refused before anything is allocated or written."""

import itertools
import os
from typing import Annotated

from pydantic import AfterValidator, Field

from guesszoo.errors import InputError

MAX_STEPS = 10**12
MAX_ROLLOUT = 2**26  # decisions that are kept at a time
MAX_EPOCHS = 1000
MAX_LAYERS = 64
MAX_WEIGHTS = 2**28


def check_rollout(keys: str, decisions: int) -> None:
    if decisions > MAX_ROLLOUT:
        raise ValueError(f"{keys} keep {decisions:,} decisions at a time; the limit is {MAX_ROLLOUT:,}")


def _few_enough(widths: tuple[int, ...]) -> tuple[int, ...]:
    if len(widths) > MAX_LAYERS or sum(a * b for a, b in itertools.pairwise(widths)) > MAX_WEIGHTS:
        raise ValueError(f"the network is too large; the limits are {MAX_LAYERS} layers and {MAX_WEIGHTS:,} weights")
    return widths


Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=8192)], ...], AfterValidator(_few_enough)]  # of layers


def check_memory(keys: str, needed: int) -> None:
    """Unlike the others, this limit is the machine's, so it is no part of reading a config."""
    try:
        there = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):  # Windows
        return
    if needed > there:
        raise InputError(f"{keys} need about {needed / 2**30:,.0f} GiB, and this machine has {there / 2**30:,.0f}")
