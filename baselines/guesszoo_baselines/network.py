"""Runs a checkpoint's network in NumPy.

A network is a list of layer kinds. Layer `i` finds its weights under `"i.<name>"`, shaped as in torch:
`linear` has `weight` and `bias`; `gru` has those of a `GRUCell`; `tanh` and `relu` have none. The first layer
takes the raw observation, so exporters fold any input scaling into it. The last gives a logit for each discrete
action, or the mean of a normal distribution whose `"log_std"` is stored beside the layers.

In Records the first layer may be `candidates`, which has no weights: see `records/candidates.py`. The layers after
it then run once for each discrete action, and the last gives that action's logit. It may also be `slots`, a
recurrent memory: see `slots.py`. Or, in Records again, `peak`: see `records/peak.py`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from guesszoo.errors import InputError
from guesszoo.jit import Array
from guesszoo_baselines.records.peak import run_peak
from guesszoo_baselines.slots import run_slots, slots_memory_size

_RATED_AT_ONCE = 128  # observations; their candidates then stay in the processor's cache


def _sigmoid(values: Array) -> Array:
    squashed: Array = 0.5 * np.tanh(0.5 * values) + 0.5
    return squashed


class Network:
    def __init__(self, layers: Sequence[str], weights: Mapping[str, Array]) -> None:
        self._layers = list(layers)
        self._weights = {name: np.ascontiguousarray(array.T, np.float32) for name, array in weights.items()}
        self.memory_size = sum(len(w) for name, w in self._weights.items() if name.endswith(".weight_hh"))
        self._slots = {name.removeprefix("0."): array for name, array in weights.items() if name.startswith("0.")}
        if self._layers[:1] == ["slots"]:
            self.memory_size += slots_memory_size(self._slots)

    def __call__(self, inputs: Array, memory: Array) -> Array:
        """The outputs for a batch. `memory`, of shape `(batch, memory_size)`, is updated in place."""
        if self._layers[:1] == ["peak"]:
            places, grid = self._weights["0.places"].T.astype(np.int64), self._weights["0.grid"]
            return run_peak(places, grid, inputs.astype(np.float32), lambda values: self._run(values, memory, 1))
        if self._layers[:1] != ["candidates"]:
            return self._run(inputs.astype(np.float32), memory, 0)
        from guesszoo_baselines.records.candidates import describe_candidates

        logits = []
        for at in range(0, max(len(inputs), 1), _RATED_AT_ONCE):
            features = describe_candidates(inputs[at : at + _RATED_AT_ONCE])
            logits.append(self._run(features.reshape(-1, features.shape[2]), memory, 1).reshape(features.shape[:2]))
        return np.concatenate(logits)

    def _run(self, values: Array, memory: Array, first: int) -> Array:
        used = 0
        for index, kind in enumerate(self._layers[first:], first):
            if kind == "linear":
                values = self._affine(values, f"{index}.weight", f"{index}.bias")
            elif kind == "tanh":
                np.tanh(values, out=values)
            elif kind == "relu":
                np.maximum(values, 0, out=values)
            elif kind == "gru":
                size = len(self._weights[f"{index}.weight_hh"])
                values = memory[:, used : used + size] = self._gru(index, values, memory[:, used : used + size])
                used += size
            elif kind == "slots" and index == 0:
                used = slots_memory_size(self._slots)
                values = run_slots(self._slots, values, memory[:, :used])
            else:
                raise InputError(f"the layer {kind!r} is unknown or misplaced; a newer guesszoo may have it")
        return values

    def _affine(self, values: Array, weight: str, bias: str) -> Array:
        result: Array = values @ self._weights[weight]
        result += self._weights[bias]
        return result

    def _gru(self, index: int, values: Array, state: Array) -> Array:
        fresh = np.split(self._affine(values, f"{index}.weight_ih", f"{index}.bias_ih"), 3, axis=1)
        kept = np.split(self._affine(state, f"{index}.weight_hh", f"{index}.bias_hh"), 3, axis=1)
        candidate = np.tanh(fresh[2] + _sigmoid(fresh[0] + kept[0]) * kept[2])
        updated: Array = candidate + _sigmoid(fresh[1] + kept[1]) * (state - candidate)
        return updated
