"""95% intervals for means, ratios and slopes."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from guesszoo.compiled.jit import Array

Z95 = 1.959963984540054
SLOPE_TERMS = ("z", "x", "y", "zx", "zy")

Interval = tuple[float, float]
# Gives a figure from the sums of some terms, which lie on the last axis, and the number of cases; NaN if there is none.
Formula = Callable[[Array, Array], Array]


def mean_interval(scores: Array, low: float = 0.0, high: float = 1.0) -> Interval:
    """Agresti and Coull's interval, widened to any scores from `low` to `high`.

    About two made-up scores at each end keep it honest for few scores, and for scores that are all alike.
    """
    made_up = Z95**2 / 2
    count = len(scores) + 2 * made_up
    centre = (float(scores.sum()) + made_up * (low + high)) / count
    squares = float(np.square(scores - centre).sum()) + made_up * ((low - centre) ** 2 + (high - centre) ** 2)
    reach = Z95 * math.sqrt(squares) / count
    return max(low, centre - reach), min(high, centre + reach)


def pooled(figures: Sequence[tuple[float, Interval]]) -> tuple[float, Interval]:
    """The mean of independent figures. On each side, the reaches of their intervals add up in squares."""
    mean = fmean(value for value, _ in figures)
    below, above = (math.hypot(*(ends[side] - value for value, ends in figures)) / len(figures) for side in (0, 1))
    return mean, (mean - below, mean + above)


def student_factor(samples: int) -> float:
    """How many standard errors a 95% interval reaches on each side, if they are estimated from so many samples."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(samples - 1, 0.975))


def ratio_reach(sums: Array, counts: Array, bounded: bool) -> float | None:
    """Half the width of the interval for `sums.sum() / counts.sum()`, where each entry is an independent cluster.

    It is Student's, on the cluster-robust standard error. For values `bounded` by 0 and 1, about two made-up values at
    each end keep it open when all are alike. Fewer than two clusters give none.
    """
    if (clusters := int(np.count_nonzero(counts))) < 2:
        return None
    mean = sums.sum() / counts.sum()
    squares = np.square(sums - mean * counts).sum() * clusters / (clusters - 1)
    squares += bounded * Z95**2 / 2 * (mean**2 + (1 - mean) ** 2)
    return float(student_factor(clusters) * math.sqrt(squares) / counts.sum())


def jackknife_reach(formula: Formula, sums: Array, counts: Array) -> float | None:
    """Half the width of the interval for a formula's figure over all rows, each of which is an independent cluster.

    It is Student's, on how much the figure changes when each cluster in turn is left out.
    """
    sums, counts = sums[counts > 0], counts[counts > 0]
    if len(counts) < 2 or np.isnan(without_each := formula(sums.sum(axis=0) - sums, counts.sum() - counts)).any():
        return None
    return student_factor(len(counts)) * math.sqrt((len(counts) - 1) * without_each.var())


def slope(sums: Array, counts: Array) -> Array:
    """The `Formula` for the slope of y on x, with an intercept, from the sums of `SLOPE_TERMS`.

    Only the part of x that goes with z counts: z is an instrument. Where z is x, this is the least-squares slope.
    """
    z, x, y, zx, zy = np.moveaxis(sums, -1, 0)
    spread = counts * zx - z * x
    return np.asarray((counts * zy - z * y) / np.where(abs(spread) > 1e-12 * counts**2, spread, np.nan))
