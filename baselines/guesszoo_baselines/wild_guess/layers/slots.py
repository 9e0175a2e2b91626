"""The `slots` layer: a recurrent memory whose contents are moved, not rewritten, so that they do not fade.

At each step a controller reads the observation and says, for every slot, which old slot or which freshly written
vector it takes over. Beside the slots, a tally adds up a linear function of the observations.
"""

from collections.abc import Mapping

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest

TALLY_LIMIT = 8.0


def slots_memory_size(weights: Mapping[str, Array]) -> int:
    return weights["blank"].size + len(weights["tally.weight"])


def run_slots(weights: Mapping[str, Array], observations: Array, memory: Array) -> Array:
    """Update `memory` in place. Returns the scaled observation, the first slot and the clipped tally, side by side."""

    def linear(name: str, values: Array) -> Array:
        result: Array = values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return result

    blank, count = weights["blank"], len(observations)
    scaled = observations * weights["scale"]
    # The controller also gets some counts one-hot, since each count routes the slots differently.
    counts = observations[:, weights["columns"]] == weights["values"]
    steering = np.maximum(linear("control", np.concatenate([scaled, counts], axis=1)), 0)
    logits = linear("route", steering).reshape(count, len(blank), -1)
    routes = np.exp(logits - logits.max(axis=2, keepdims=True))
    old = memory[:, : blank.size].reshape(count, *blank.shape) + blank  # a fresh memory is all zeros
    sources = np.concatenate([old, linear("write", scaled).reshape(count, -1, blank.shape[1])], axis=1)
    slots = routes @ sources / routes.sum(axis=2, keepdims=True)
    memory[:, : blank.size] = (slots - blank).reshape(count, -1)
    memory[:, blank.size :] += linear("tally", scaled)
    return np.concatenate([scaled, slots[:, 0], memory[:, blank.size :].clip(-TALLY_LIMIT, TALLY_LIMIT)], axis=1)


class Layer(FirstLayer):
    def __init__(self, weights: Mapping[str, Array]) -> None:
        super().__init__(weights)
        self.memory_size = slots_memory_size(weights)

    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        return rest(run_slots(self.weights, observations.astype(np.float32), memory))
