"""A 95% interval for a mean of bounded scores."""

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
