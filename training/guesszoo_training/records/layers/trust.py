"""The `trust` layer in torch. `guesszoo_baselines.records.layers.trust` explains it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from guesszoo.records.modes import GRID, REPEAT
from guesszoo_baselines.records.layers.trust import DISTRUST_GAIN, LEAN_GAIN, SHARPEST, describe_seats
from guesszoo_training.nn.first_module import FirstModule, Rest

_DEEPEST = 40.0  # no logit falls further, as in the checkpoint's layer


class Trust(FirstModule):
    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        features, cues = (
            torch.from_numpy(part).to(memory.device) for part in describe_seats(observations.numpy(force=True))
        )
        numbers, leans, records, repeats, table = cues.unbind(1)
        per_unit, usual_sharpness, seats = table[:, :1], table[:, 1:2], cues.shape[2]
        sizes = [REPEAT + seats, seats, seats, 1, 1, 1]
        logits, log_weights, unleaning, distrust, shift, log_sharpness = rest(features).split(sizes, dim=1)

        weights = (log_weights - DISTRUST_GAIN * distrust * records).softmax(1)
        centre = (weights * (numbers - LEAN_GAIN * unleaning * leans)).sum(1, keepdim=True) + shift
        distances = (torch.cat([cues.new_tensor(GRID) * per_unit, repeats], dim=1) - centre).abs()
        nearest = distances.detach().amin(1, keepdim=True)
        sharpness = (log_sharpness + usual_sharpness).clamp(max=SHARPEST).exp()
        return logits - (sharpness * (distances - nearest)).clamp(max=_DEEPEST), memory
