"""Runs a checkpoint's network in NumPy.

A network is a list of layer kinds. Layer `i` finds its weights under `"i.<name>"`, shaped as in torch:
`linear` has `weight` and `bias`; `gru` and `lstm` those of their cells; `tanh` and `relu` none. The first layer
takes the raw observation, so exporters fold any input scaling into it. The last gives a logit for each discrete
action, or the mean of a normal distribution whose `"log_std"` is stored beside the layers.

The first layer may also be `onnx`, or a kind that a game brings (see `games.py`).
"""

import pkgutil
from collections.abc import Mapping, Sequence

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo_baselines.games import LAYER_KINDS
from guesszoo_baselines.networks.first_layer import FirstLayer

_FIRST_LAYERS = {"onnx": "guesszoo_baselines.networks.onnx_layer:Layer", **LAYER_KINDS}


def first_layer(kind: str, weights: Mapping[str, Array]) -> FirstLayer | None:
    return pkgutil.resolve_name(_FIRST_LAYERS[kind])(weights) if kind in _FIRST_LAYERS else None


def _sigmoid(values: Array) -> Array:
    squashed: Array = 0.5 * np.tanh(0.5 * values) + 0.5
    return squashed


class Network:
    def __init__(self, layers: Sequence[str], weights: Mapping[str, Array]) -> None:
        self._layers = list(layers)
        own = {name.removeprefix("0."): array for name, array in weights.items() if name.startswith("0.")}
        self._first = first_layer(self._layers[0], own) if self._layers else None
        later = {name: array for name, array in weights.items() if not (self._first and name.startswith("0."))}
        self._weights = {name: np.ascontiguousarray(array.T, np.float32) for name, array in later.items()}
        self._kept = self._first.memory_size if self._first else 0
        self._cells = {  # by recurrent layer, the size of its state
            index: len(self._weights[f"{index}.weight_hh"]) * (2 if kind == "lstm" else 1)
            for index, kind in enumerate(self._layers)
            if kind in ("gru", "lstm") and self._layers[0] != "onnx"  # a graph holds the later layers too
        }
        self.memory_size = self._kept + sum(self._cells.values())

    def misfit(self, setting: Game) -> str | None:
        """Why its first layer cannot play at this table, if it cannot."""
        return self._first.misfit(setting) if self._first else None

    def __call__(self, inputs: Array, memory: Array) -> Array:
        """The outputs for a batch. `memory`, of shape `(batch, memory_size)`, is updated in place."""
        if self._first is None:
            return self._run(inputs.astype(np.float32), memory, 0)
        return self._first(inputs, memory[:, : self._kept], lambda values: self._run(values, memory, 1))

    def _run(self, values: Array, memory: Array, first: int) -> Array:
        used = self._kept
        for index, kind in enumerate(self._layers[first:], first):
            if kind == "linear":
                values = self._affine(values, f"{index}.weight", f"{index}.bias")
            elif kind == "tanh":
                np.tanh(values, out=values)
            elif kind == "relu":
                np.maximum(values, 0, out=values)
            elif index in self._cells:
                state, used = memory[:, used : used + self._cells[index]], used + self._cells[index]
                values = (self._gru if kind == "gru" else self._lstm)(index, values, state)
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
        state[:] = updated
        return updated

    def _lstm(self, index: int, values: Array, state: Array) -> Array:
        hidden, cell = np.split(state, 2, axis=1)
        gates = self._affine(values, f"{index}.weight_ih", f"{index}.bias_ih")
        gates += self._affine(hidden, f"{index}.weight_hh", f"{index}.bias_hh")
        admit, keep, fresh, show = np.split(gates, 4, axis=1)
        cell[:] = _sigmoid(keep) * cell + _sigmoid(admit) * np.tanh(fresh)
        hidden[:] = _sigmoid(show) * np.tanh(cell)
        return hidden.copy()
