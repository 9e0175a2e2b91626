"""The `peak` layer in torch. The module of the same name beside the checkpoints explains it."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.layers.peak import SHARPEST
from guesszoo_training.nn.layers import FirstModule, Rest

__all__: list[str] = []


def sort_rivals(observations: Tensor, places: Tensor, firsts: Tensor) -> tuple[Tensor, Tensor]:
    """The observations with the rivals in the order of their first estimates, and that order."""
    count, order = len(observations), firsts[:, 1:].argsort(dim=1, stable=True)
    rivals = observations.gather(1, places.index_select(0, order.ravel()).view(count, -1))
    return observations.scatter(1, places.ravel().expand(count, -1), rivals), order


def add_peak(logits: Tensor, peak: Tensor, grid: Tensor, firsts: Tensor, order: Tensor) -> Tensor:
    """The logits with the rivals back in their seats, less their distance from the peak."""
    own, repeats = logits[:, : len(grid) + 1], logits[:, len(grid) + 1 :]
    logits = torch.cat([own, torch.empty_like(repeats).scatter(1, order, repeats)], dim=1)
    distances = (torch.cat([grid.expand(len(logits), -1), firsts], dim=1) - peak[:, :1]).abs()
    return logits - peak[:, 1:].clamp(max=SHARPEST).exp() * distances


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
        outputs = rest(in_order).float()
        return add_peak(outputs[:, :-2], outputs[:, -2:], self.grid, firsts, order), memory
