"""The `peak` layer in torch. The module of the same name beside the checkpoints explains it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo_baselines.records.layers.peak import SHARPEST
from guesszoo_training.nn.devices import as_array
from guesszoo_training.nn.first_module import FirstModule, Rest


@kernel
def _sort(observations: Array, places: Array, in_order: Array, order: Array) -> None:
    for row in range(len(observations)):
        for rival in range(len(places)):
            rank, own = 0, observations[row, natural(places[rival, 0])]
            for other in range(len(places)):
                theirs = observations[row, natural(places[other, 0])]
                rank += (theirs < own) | ((theirs == own) & (other < rival))
            order[row, rank] = rival
            for part in range(places.shape[1]):
                in_order[row, natural(places[rank, part])] = observations[row, natural(places[rival, part])]


@inline
def _peak(outputs: Array, choices: int) -> tuple[Any, Any]:
    """The centre and the sharpness, from one row."""
    return outputs[choices], np.exp(min(outputs[choices + 1], np.float32(SHARPEST)))


@kernel
def _lower(outputs: Array, grid: Array, firsts: Array, order: Array, logits: Array) -> None:
    for row in range(len(outputs)):
        centre, sharpness = _peak(outputs[row], logits.shape[1])
        for action in range(len(grid)):
            logits[row, action] = outputs[row, action] - sharpness * abs(grid[action] - centre)
        for rank in range(firsts.shape[1]):
            seat = 1 + order[row, rank - 1] if rank else 0
            logits[row, len(grid) + seat] = outputs[row, len(grid) + rank] - sharpness * abs(firsts[row, seat] - centre)


@kernel
def _pass_back(outputs: Array, grid: Array, firsts: Array, order: Array, by_logit: Array, by_output: Array) -> None:
    choices = by_logit.shape[1]
    for row in range(len(outputs)):
        centre, sharpness = _peak(outputs[row], choices)
        pull = spread = np.float32(0)
        for action in range(len(grid)):
            slope = by_output[row, action] = by_logit[row, action]
            signed = np.copysign(np.float32(1), grid[action] - centre) * slope
            pull, spread = pull + signed, spread + signed * (grid[action] - centre)
        for rank in range(firsts.shape[1]):
            seat = 1 + order[row, rank - 1] if rank else 0
            slope = by_output[row, len(grid) + rank] = by_logit[row, len(grid) + seat]
            signed = np.copysign(np.float32(1), firsts[row, seat] - centre) * slope
            pull, spread = pull + signed, spread + signed * (firsts[row, seat] - centre)
        by_output[row, choices] = pull * sharpness
        by_output[row, choices + 1] = -spread * sharpness * (outputs[row, choices + 1] <= SHARPEST)


class _Peak(torch.autograd.Function):
    """Each direction is one pass over the logits, where torch's own operations make about ten."""

    @staticmethod
    def forward(context: Any, *tensors: Tensor) -> Tensor:
        context.arrays = outputs, grid, firsts, order = [as_array(each) for each in tensors]
        logits = np.empty((len(outputs), len(grid) + firsts.shape[1]), np.float32)
        _lower(outputs, grid, firsts, order, logits)
        return torch.from_numpy(logits).to(tensors[0].device)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None, None, None]:
        outputs, grid, firsts, order = context.arrays
        _pass_back(outputs, grid, firsts, order, as_array(slopes[0]), by_output := np.zeros_like(outputs))
        return torch.from_numpy(by_output).to(slopes[0].device), None, None, None


def sort_rivals(observations: Tensor, places: Tensor, firsts: Tensor) -> tuple[Tensor, Tensor]:
    """The observations with the rivals in the order of their first estimates, and that order."""
    seen = as_array(observations)
    in_order, order = seen.copy(), np.zeros((len(seen), firsts.shape[1] - 1), np.int64)
    _sort(seen, as_array(places), in_order, order)
    return torch.from_numpy(in_order).to(observations.device), torch.from_numpy(order)


def add_peak(outputs: Tensor, grid: Tensor, firsts: Tensor, order: Tensor) -> Tensor:
    """The logits with the rivals back in their seats, less their distance from the peak.

    A row of `outputs` starts with the logits, the peak's centre and its log sharpness.
    """
    logits: Tensor = _Peak.apply(outputs, grid, firsts, order)  # type: ignore[no-untyped-call]
    return logits


class Module(FirstModule):
    places: Tensor
    grid: Tensor

    def __init__(self, kind: str, weights: Mapping[str, Array], outputs: int) -> None:
        super().__init__(kind, weights, outputs)
        self._firsts = slice(int(weights["places"][0, 0]) - 1, int(weights["places"][-1, 0]) + 1)
        self.register_buffer("places", torch.tensor(weights["places"], dtype=torch.int64), persistent=False)
        self.register_buffer("grid", torch.tensor(weights["grid"], dtype=torch.float32), persistent=False)

    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        firsts = observations[:, self._firsts]
        in_order, order = sort_rivals(observations, self.places, firsts)
        return add_peak(rest(in_order).float(), self.grid, firsts, order), memory
