"""A number line that keeps any estimates apart: huge, tied, zero or negative."""

import math
from collections.abc import Callable, Sequence

_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1, ""))
_SQUASHED = 40  # sizes further apart than this factor would crowd one end of a linear scale
_TINY = 1e-40  # as good as zero


def compact(value: float) -> str:
    """A round number, briefly."""
    unit, suffix = next((pair for pair in _SUFFIXES if pair[0] <= abs(value) < 1e15), (1, ""))
    return f"{value / unit + 0:,.12g}{suffix}".replace("e+", "e")


class NumberLine:
    """Linear, as the scoring is, unless the sizes differ so much that only a log scale shows them all."""

    def __init__(self, values: Sequence[float], left: float, right: float) -> None:
        sizes = [abs(value) for value in values if abs(value) > _TINY] or [1.0]
        low, high, smallest = min(values), max(values), min(sizes)
        self.logarithmic = max(sizes) > _SQUASHED * smallest
        self._warp: Callable[[float], float] = float
        if self.logarithmic:
            # asinh is the logarithm far from zero, and passes smoothly through it.
            knee = smallest / (1 if low <= 0 <= high else 1000)
            self._warp = lambda value: math.asinh(value / knee)
            powers = range(math.floor(math.log10(smallest)), math.ceil(math.log10(max(sizes))) + 1)
            multiples = (-3, -1, 1, 3) if len(powers) <= 5 else (-1, 1)
            ticks = [0.0, *(times * 10.0**power for power in powers for times in multiples)]
        else:
            if high - low <= 1e-11 * max(sizes):
                low, high = low - max(sizes) / 2, high + max(sizes) / 2
            power = 10.0 ** math.floor(math.log10((high - low) / 6))
            step = next(power * times for times in (1, 2, 5, 10) if power * times >= (high - low) / 6)
            ticks = [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
        start, end = self._warp(low), self._warp(high)
        margin = 0.07 * (end - start)
        self._start, self._left = start - margin, left
        self._stretch = (right - left) / (end - start + 2 * margin)
        self.ticks = sorted(tick for tick in ticks if left <= self.place(tick) <= right)

    def place(self, value: float) -> float:
        return self._left + (self._warp(value) - self._start) * self._stretch
