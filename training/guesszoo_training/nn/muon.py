"""Muon (Jordan and others, 2024), which the oldest torch that we support does not have."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_POLYNOMIAL, _ITERATIONS = (3.4445, -4.7750, 2.0315), 4  # it drives singular values toward 1


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Muon(torch.optim.Optimizer):
    """Nesterov momentum for matrices, with each step made about equally long in all its directions."""

    def __init__(self, matrices: Iterable[Tensor], momentum: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._momentum, self._weight_decay = momentum, weight_decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if not (state := self.state[matrix]):
                    state["mean"] = torch.zeros_like(matrix)
                state["mean"].lerp_(matrix.grad, 1 - self._momentum)
                direction = _orthogonalised(matrix.grad.lerp(state["mean"], self._momentum))
                matrix.mul_(1 - group["lr"] * self._weight_decay).sub_(direction, alpha=group["lr"])
