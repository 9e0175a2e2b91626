"""Decimal numbers in binary floating point: rounding them, and comparing them as on paper.

A written number is a triple of its value, its log and its roundness. The log is log10 in fixed point, so that
differences of logs are exact and carry no trace of the numbers' magnitude.
"""

import math
from typing import Any

import numpy as np

from guesszoo.jit import inline

LOG_BITS = 24
LOG_UNIT = 2.0**-LOG_BITS
NO_LOG = -100 << LOG_BITS  # for zero, negative and vanishing numbers: far below all others
LN10 = math.log(10)

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])
_THREE_DIGITS = np.maximum(np.arange(1001), 1)
_LOGS = np.rint(np.log10(_THREE_DIGITS) / LOG_UNIT).astype(np.int32)
# 3 for numbers like 200, 2 for 250, 1 for 230, 0 for all finer ones.
_ROUNDNESS: Any = np.sum([_THREE_DIGITS % step == 0 for step in (100, 50, 10)], axis=0, dtype=np.uint8)
_SAME = 4e-15  # relative; far above rounding error, far below the gap between numbers of 13 digits


@inline
def shifted(value: float, places: int) -> Any:
    """`value * 10 ** places`. Dividing keeps decimals exact: 3 / 10 is 0.3, while 3 * 0.1 is not."""
    power = _POWERS[min(abs(places), len(_POWERS) - 1)]
    return value * power if places >= 0 else value / power


@inline
def rounded(value: float, log: int, step: float) -> tuple[float, int, int]:
    """A positive number whose three leading digits are rounded to a multiple of `step`. `log` may be rough."""
    places = (log >> LOG_BITS) - 2
    digits = min(max(int(np.rint(shifted(value, -places) / step) * step), 100), 1000)
    return shifted(float(digits), places), _LOGS[digits] + (places << LOG_BITS), 0 + _ROUNDNESS[digits]


@inline
def log_of(value: float) -> int:
    return int(np.rint(math.log10(value) / LOG_UNIT)) if value > 1e-99 else NO_LOG


@inline
def same(a: float, b: float) -> bool:
    return abs(a - b) <= _SAME * abs(a)


@inline
def as_written(value: float) -> tuple[float, int, int]:
    """Any finite number, unchanged, with its log and roundness."""
    log = log_of(value)
    if log == NO_LOG:
        return value, log, 0
    near, _, roundness = rounded(value, log, 1.0)
    return value, log, roundness * same(near, value)


@inline
def _sign_of_sum(a: float, b: float, c: float) -> int:
    """The sign of a + b + c for decimals of up to 13 digits that nearly cancel."""
    if abs(a) < abs(c):
        a, c = c, a
    if abs(b) < abs(c):
        b, c = c, b
    # The two large terms lie on one decimal grid, so snapping their sum to it removes all binary error.
    places = 13 - math.floor(math.log10(max(abs(a), abs(b))))
    large = shifted(np.rint(shifted(a + b, places)), -places) if places < len(_POWERS) else a + b
    return 0 if same(large, -c) else 1 if large + c > 0 else -1


@inline
def compare(a: float, b: float, answer: float) -> int:
    """-1 if `a` is closer to the answer than `b`, 1 if `b` is closer, 0 if they are equally close."""
    gap = abs(a - answer) - abs(b - answer)
    if abs(gap) > 1e-10 * (abs(a) + abs(b) + abs(answer)):
        return 1 if gap > 0 else -1
    if same(a, b):
        return 0
    low, high = min(a, b), max(a, b)
    higher_is_further = 1 if low >= answer else -1 if high <= answer else _sign_of_sum(low, high, -2 * answer)
    return higher_is_further if a > b else -higher_is_further
