"""The scaling of a network's inputs."""

import numpy as np
import torch
from torch import nn

from guesszoo.compiled.jit import Array


class Scaling(nn.Module):
    """Centres and scales raw observations, of any dtype. `export` folds it into the layer that follows."""

    centre: torch.Tensor
    scale: torch.Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def fit(self, observations: Array, least_spread: float = 0.25) -> None:
        """Standardise by a sample. The floor keeps values that are rare in it from becoming huge."""
        sample = observations.astype(np.float64)
        self.centre.copy_(torch.from_numpy(sample.mean(axis=0)))
        self.scale.copy_(torch.from_numpy(1 / np.maximum(sample.std(axis=0), least_spread)))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations - self.centre).mul_(self.scale)
