"""A checkpoint's first layers in torch. A kind that `games.py` names is trained; any other kind stays as it is."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.network import first_layer
from guesszoo_training.nn.sequences import unrolled

Rest = Callable[[Tensor], Tensor]


class FirstModule(nn.Module):
    """It runs the first layer in NumPy, so no gradient reaches it. A subclass runs one kind in torch."""

    def __init__(self, kind: str, weights: Mapping[str, Array], outputs: int) -> None:
        """`outputs` is the width of the network's last layer."""
        super().__init__()
        self.kind, self._weights, self._outputs = kind, dict(weights), outputs
        layer = first_layer(kind, weights)
        assert layer is not None
        self._layer, self.memory_size = layer, layer.memory_size

    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        """The whole network's outputs, and this layer's next memory."""
        features, memory = unrolled(self._describe, observations, memory, widths)
        return rest(features.flatten(0, 1)).reshape(len(observations), -1), memory

    def _describe(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        handed, kept = [], memory.cpu().numpy().copy()

        def note(values: Array) -> Array:
            handed.append(values.copy())
            return np.zeros((len(values), self._outputs), np.float32)

        self._layer(observations.cpu().numpy(), kept, note)
        features = np.concatenate(handed, dtype=np.float32).reshape(len(observations), -1, handed[0].shape[-1])
        return torch.from_numpy(features).to(memory.device), torch.from_numpy(kept).to(memory.device)

    def arrays(self) -> dict[str, Array]:
        return self._weights
