"""The `peak` layer, which goes before and after the rest of a Records network with discrete actions.

Before: the rivals are sorted by their first estimates. Row k of the weight `places` lists the places in an observation
that describe the rival k + 1 seats on, its first estimate first. After: the network's last two outputs are a centre and
a log sharpness, and each action's logit falls by the sharpness times its distance from the centre, in log10. The
weight `grid` places the factors on that line; a repeat lies where its first estimate does.
"""

from collections.abc import Callable

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest

SHARPEST = 6.0  # the log sharpness is cut off here, where the peak is already narrower than the grid


def run_peak(places: Array, grid: Array, observations: Array, rest: Callable[[Array], Array]) -> Array:
    """A logit for each action. `rest` runs the other layers."""
    firsts = observations[:, places[0, 0] - 1 : places[-1, 0] + 1]
    order = firsts[:, 1:].argsort(axis=1, kind="stable")
    in_order = observations.copy()
    in_order[:, places.ravel()] = np.take_along_axis(observations, places[order].reshape(-1, places.size), 1)
    outputs = rest(in_order)
    logits, centre, sharpness = outputs[:, :-2].copy(), outputs[:, -2:-1], np.exp(outputs[:, -1:].clip(max=SHARPEST))
    np.put_along_axis(logits[:, len(grid) + 1 :], order, outputs[:, len(grid) + 1 : -2], 1)
    logits[:, : len(grid)] -= sharpness * np.abs(grid - centre)
    logits[:, len(grid) :] -= sharpness * np.abs(firsts - centre)
    return logits


class Layer(FirstLayer):
    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        places, grid = self.weights["places"].astype(np.int64), self.weights["grid"].astype(np.float32)
        return run_peak(places, grid, observations.astype(np.float32), rest)
