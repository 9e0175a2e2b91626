"""A checkpoint's first layer in torch, so that the layers after it can be trained. `games.py` names the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.network import first_layer
from guesszoo_training.nn.sequences import unrolled

Rest = Callable[[Tensor], Tensor]  # runs the later layers


class FirstModule(nn.Module, ABC):
    memory_size = 0
    softening = 1.0  # its logits are the checkpoint's times this, so that a network that plays greedily explores

    def __init__(self, kind: str, weights: Mapping[str, Array]) -> None:
        super().__init__()
        self.kind, self.weights = kind, dict(weights)

    @abstractmethod
    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        """The whole network's outputs, and this layer's next memory. `widths` is as `unrolled` takes it."""


class Frozen(FirstModule):
    """A layer that only makes features for the later ones. It runs in NumPy, so any weights of its own stay fixed."""

    def __init__(self, kind: str, weights: Mapping[str, Array]) -> None:
        super().__init__(kind, weights)
        layer = first_layer(kind, weights)
        assert layer is not None
        self._layer, self.memory_size = layer, layer.memory_size

    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        features, memory = unrolled(self._describe, observations, memory, widths)
        return rest(features.flatten(0, 1)).reshape(len(observations), -1), memory

    def _describe(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The rows of features that the layer hands on for each observation, and its next memory."""
        handed, kept = [], memory.cpu().numpy().copy()

        def collect(values: Array) -> Array:
            handed.append(values.copy())
            return np.zeros((len(values), 1), np.float32)

        self._layer(observations.cpu().numpy(), kept, collect)
        features = np.concatenate(handed, dtype=np.float32).reshape(len(observations), -1, handed[0].shape[-1])
        return torch.from_numpy(features).to(memory.device), torch.from_numpy(kept).to(memory.device)
