"""The scale of the `spread` action mode: where a table's first estimates lie, and how far apart."""

import math
from typing import Any

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, inline
from guesszoo.records.numbers import (
    LOG_UNIT,
    NO_LOG,
    rounded_to_spread,
)

_UPWARD = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1.1, 1.3, 1.5, 1.8, 2.2, 3, 4, 6)
STEPS = np.array([*(-step for step in reversed(_UPWARD)), 0, *_UPWARD])  # from the median, in spreads
NARROWEST, WIDEST = 1e-6, 1.0  # of spreads, in log10
FURTHEST_DEVIATION = 10  # observations clip at this many spreads
UNANIMOUS = 0.005  # the spread of a table at which all said the same


@inline
def _middle_two(logs: Array, count: int, origin: int, by_distance: Any) -> tuple[int, int]:
    """The two middle logs, or distances from `origin` that are not zero. An odd number has the same one twice."""
    low = high = 0
    for seat in range(count):
        own = abs(logs[seat] - origin) if by_distance else widened(logs[seat])
        rank = counted = 0
        for other in range(count):
            value = abs(logs[other] - origin) if by_distance else widened(logs[other])
            counts = logs[other] != NO_LOG and not (by_distance and value == 0)
            counted += counts
            rank += counts and (value < own or (value == own and other < seat))
        if logs[seat] != NO_LOG and not (by_distance and own == 0):
            low, high = own if rank == (counted - 1) // 2 else low, own if rank == counted // 2 else high
    return low, high


@inline
def median_and_spread(logs: Array, count: int) -> tuple[int, float]:
    """Of the positive numbers with these fixed-point logs: the median's log, and the spread in log10.

    The spread is the median distance from the median, among the numbers that differ from it.
    """
    low, high = _middle_two(logs, count, widened(0), np.bool_(False))
    median = (low + high) >> 1
    near, far = _middle_two(logs, count, median, np.bool_(True))
    spread = math.sqrt(float(near) * far) * LOG_UNIT if far else UNANIMOUS
    return median, min(max(spread, NARROWEST), WIDEST)


@inline
def stepped(logs: Array, count: int, step: float) -> tuple[float, int, int]:
    """The number that lies `step` spreads above the median."""
    median, spread = median_and_spread(logs, count)
    return rounded_to_spread(median, step * spread, spread)
