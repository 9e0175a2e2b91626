"""Decimal numbers in binary floating point: rounding them, and comparing them as on paper.

A written number is a triple of its value, its log and its roundness. The log is log10 in fixed point, so that
differences of logs are exact and carry no trace of the numbers' magnitude.
"""

import math
from typing import Any

import numpy as np

from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.jit import Array, inline

LOG_BITS = 24
LOG_UNIT = 2.0**-LOG_BITS
NO_LOG = -100 << LOG_BITS  # for zero, negative and vanishing numbers: far below all others
LN10 = math.log(10)

_PLACES = 308
_POWERS = np.array([float(f"1e{max(places, 0)}") for places in range(-_PLACES, _PLACES + 1)])
_ROUGH_POWERS = _POWERS / _POWERS[::-1]
_STEPS = 64  # in a decade
_FINE_POWERS = np.array([10.0 ** (step / _STEPS) for step in range(-8 * _STEPS, 8 * _STEPS + 1)])
_THREE_DIGITS = np.maximum(np.arange(1001), 1)
_LOGS = np.rint(np.log10(_THREE_DIGITS) / LOG_UNIT).astype(np.int32)
# 3 for numbers like 200, 2 for 250, 1 for 230, 0 for all finer ones.
_ROUNDNESS: Any = np.sum([_THREE_DIGITS % step == 0 for step in (100, 50, 10)], axis=0, dtype=np.uint8)
_COARSEST = 0.1  # wider tables are rounded as if they had this spread
_UNITS_IN_SPREAD = 4  # at least
_LOG_OF_2, _BITS_ERROR = math.log10(2), 0.026  # a float's bits understate its log10 by less than this
_SAME = 4e-15  # relative; far above rounding error, far below the gap between numbers of 13 digits


@inline
def shifted(value: float, places: int) -> Any:
    """`value * 10 ** places`. Dividing keeps decimals exact: 3 / 10 is 0.3, while 3 * 0.1 is not."""
    places = min(max(places, -_PLACES), _PLACES)
    return value * _POWERS[_PLACES + places] / _POWERS[_PLACES - places]


@inline
def power_of_ten(exponent: float) -> Any:
    """`10 ** exponent` for exponents from -8 to 8. Unlike the C library's, it inlines and is the same everywhere."""
    step = np.rint(exponent * _STEPS)
    x = (exponent - step * (1 / _STEPS)) * LN10
    square = x * x
    series = 1 + x + square * (1 / 2 + x * (1 / 6) + square * (1 / 24 + x * (1 / 120) + square * (1 / 720)))
    return _FINE_POWERS[min(max(int(step) + 8 * _STEPS, 0), 16 * _STEPS)] * series


@inline
def rounded(value: float, log: int, step: float) -> tuple[float, int, int]:
    """A positive number whose three leading digits are rounded to a multiple of `step`. `log` may be rough."""
    places = min(max((log >> LOG_BITS) - 2, -_PLACES), _PLACES)
    digits = min(max(int(np.rint(value * _ROUGH_POWERS[_PLACES - places] / step) * step), 100), 1000)
    return shifted(float(digits), places), _LOGS[digits] + (places << LOG_BITS), widened(_ROUNDNESS[digits])


@inline
def log_of(value: float) -> int:
    return int(np.rint(math.log10(value) / LOG_UNIT)) if value > 1e-99 else NO_LOG


def logs_of(values: Array) -> Array:
    """`log_of` for a flat array, from Python. NumPy's own logarithm may differ from it in the last bit."""
    positive = values > 1e-99
    logs = np.fromiter(map(math.log10, np.where(positive, values, 1.0).tolist()), np.float64, len(values))
    return np.where(positive, np.rint(logs / LOG_UNIT), NO_LOG)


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
def mantissa_of(log: int) -> Any:
    return (log & ((1 << LOG_BITS) - 1)) * LOG_UNIT


@inline
def _last_place(log: float, spread: float) -> int:
    """The power of ten to which the number `10 ** log` is rounded at a table of this spread."""
    share = LN10 / _UNITS_IN_SPREAD * min(spread, _COARSEST)
    # A float's bits, read as a whole number, are nearly its logarithm. That is mostly enough, and much quicker.
    least = log + (np.float64(share).view(np.int64) * 2.0**-52 - 1023) * _LOG_OF_2 - 1e-9
    places = math.floor(least)
    return places if least + _BITS_ERROR < places + 1 else math.floor(log + math.log10(share))


@inline
def digits_at(log: float, spread: float) -> tuple[Any, int]:
    """The number `10 ** log`, rounded finely enough for this spread, as whole digits and a power of ten."""
    places = _last_place(log, spread)
    return np.rint(power_of_ten(log - places)), places


@inline
def rounded_to_spread(log: int, shift: float, spread: float) -> tuple[float, int, int]:
    """The number with this fixed-point log, times `10 ** shift`, rounded finely enough for this spread."""
    exact_log = mantissa_of(log) + shift
    places = _last_place(exact_log, spread)
    exact = power_of_ten(exact_log - places)
    digits, exponent = np.rint(exact), places + (log >> LOG_BITS)
    value, whole = shifted(digits, exponent), int(digits)
    # The rest is a quicker `as_written`. Rounding moved the number so little that a short series gives its log.
    z = (digits - exact) / (digits + exact)
    units = (exact_log - places + z * (2 / LN10 + z * z * (2 / 3 / LN10 + z * z * (2 / 5 / LN10)))) * (1 / LOG_UNIT)
    nearest = np.rint(units)
    if (abs(units - nearest) > 0.499) | ((whole > 1000) & (whole % 100 == 0)) | (whole > 10**7) | (exponent < -90):
        return as_written(value)
    three_digits = 10 * whole if whole < 100 else whole if whole <= 1000 else 1
    return value, int(nearest) + (exponent << LOG_BITS), widened(_ROUNDNESS[natural(three_digits)])


@inline
def _sign_of_sum(a: float, b: float, c: float) -> int:
    """The sign of a + b + c for decimals of up to 13 digits that nearly cancel."""
    if abs(a) < abs(c):
        a, c = c, a
    if abs(b) < abs(c):
        b, c = c, b
    # The two large terms lie on one decimal grid, so snapping their sum to it removes all binary error.
    places = 13 - math.floor(math.log10(max(abs(a), abs(b))))
    large = shifted(np.rint(shifted(a + b, places)), -places) if places <= _PLACES else a + b
    return 0 if same(large, -c) else 1 if large + c > 0 else -1


@inline
def _is_further(a: float, b: float, answer: float) -> bool:
    """Whether `a` is further from the answer than `b`, when the two distances are nearly equal."""
    if same(a, b):
        return False
    low, high = min(a, b), max(a, b)
    higher_is_further = 1 if low >= answer else -1 if high <= answer else _sign_of_sum(low, high, -2 * answer)
    return higher_is_further == (1 if a > b else -1)


@inline
def rank(estimates: Array, count: int, answer: float, ranks: Array) -> None:
    """For each of the first `count` estimates, how many are closer to the answer."""
    for seat in range(count):
        own, closer, doubtful = estimates[seat], 0, False
        distance = abs(own - answer)
        doubt = 1e-10 * (abs(own) + abs(answer))
        for rival in range(count):
            gap = distance - abs(estimates[rival] - answer)
            closer += gap > 0
            doubtful |= (abs(gap) <= doubt) & (estimates[rival] != own)
        if doubtful:  # binary rounding may have decided, so count again as on paper
            closer = 0
            for rival in range(count):
                gap = distance - abs(estimates[rival] - answer)
                closer += _is_further(own, estimates[rival], answer) if abs(gap) <= doubt else gap > 0
        ranks[seat] = closer
