"""The `spread_candidates` layer in torch. It has no weights, but rates only some of the actions."""

from collections.abc import Sequence

import torch
from torch import Tensor

from guesszoo_baselines.records.layers.spread_candidates import HUNCH_LOGITS
from guesszoo_training.nn.first_module import Frozen, Rest


class SpreadCandidates(Frozen):
    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        logits, memory = super().forward(observations, memory, widths, rest)
        return torch.cat([logits.new_tensor(HUNCH_LOGITS).expand(len(logits), -1), logits], dim=1), memory
