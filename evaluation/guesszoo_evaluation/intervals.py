"""95% intervals for means."""

import math

import numpy as np

from guesszoo.compiled.jit import Array

Z95 = 1.959963984540054


def mean_interval(scores: Array, low: float = 0.0, high: float = 1.0) -> tuple[float, float]:
    """Agresti and Coull's interval, widened to any scores from `low` to `high`.

    About two made-up scores at each end keep it honest for few scores, and for scores that are all alike.
    """
    made_up = Z95**2 / 2
    count = len(scores) + 2 * made_up
    centre = (float(scores.sum()) + made_up * (low + high)) / count
    squares = float(np.square(scores - centre).sum()) + made_up * ((low - centre) ** 2 + (high - centre) ** 2)
    reach = Z95 * math.sqrt(squares) / count
    return max(low, centre - reach), min(high, centre + reach)


def ratio_reach(sums: Array, counts: Array, bounded: bool) -> float | None:
    """Half the width of the interval for `sums.sum() / counts.sum()`, where each entry is an independent cluster.

    It is Student's, on the cluster-robust standard error. For values `bounded` by 0 and 1, about two made-up values at
    each end keep it open when all are alike. Fewer than two clusters give none.
    """
    from scipy.special import stdtrit

    if (clusters := np.count_nonzero(counts)) < 2:
        return None
    mean = sums.sum() / counts.sum()
    squares = np.square(sums - mean * counts).sum() * clusters / (clusters - 1)
    squares += bounded * Z95**2 / 2 * (mean**2 + (1 - mean) ** 2)
    return float(stdtrit(clusters - 1, 0.975) * math.sqrt(squares) / counts.sum())
