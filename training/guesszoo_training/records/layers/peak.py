"""The `peak` layer in torch. `guesszoo_baselines.records.layers.peak` explains it."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from guesszoo.compiled.jit import Array
from guesszoo_baselines.records.layers.peak import SHARPEST
from guesszoo_training.nn.first_module import FirstModule, Rest


class Peak(FirstModule):
    places: Tensor
    grid: Tensor

    def __init__(self, kind: str, weights: Mapping[str, Array]) -> None:
        super().__init__(kind, weights)
        self._firsts = slice(int(weights["places"][0, 0]) - 1, int(weights["places"][-1, 0]) + 1)
        self.register_buffer("places", torch.tensor(weights["places"], dtype=torch.int64), persistent=False)
        self.register_buffer("grid", torch.tensor(weights["grid"], dtype=torch.float32), persistent=False)

    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        firsts, rows = observations[:, self._firsts], len(observations)
        order = firsts[:, 1:].argsort(dim=1, stable=True)
        rivals = observations.gather(1, self.places.index_select(0, order.flatten()).view(rows, -1))
        outputs = rest(observations.scatter(1, self.places.view(1, -1).expand(rows, -1), rivals))
        # From here on each decision is a column, since torch is slow along short rows.
        sizes = [len(self.grid) + 1, len(self.places), 1, 1]
        own, by_rank, centre, log_sharpness = torch.split(outputs.T.contiguous(), sizes)
        logits = torch.cat([own, by_rank.scatter(0, order.T, by_rank)])
        distances = (torch.cat([self.grid[:, None].expand(-1, rows), firsts.T]) - centre).abs()
        return logits.addcmul(distances, -log_sharpness.clamp(max=SHARPEST).exp()).T, memory
