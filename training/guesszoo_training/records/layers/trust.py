"""The `trust` layer in torch. `guesszoo_baselines.records.layers.trust` explains it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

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
        # From here on each decision is a column, since torch is slow along short rows.
        numbers, leans, records, repeats, table = cues.permute(1, 2, 0).contiguous()
        per_unit, usual_sharpness, seats = table[0], table[1], len(numbers)
        outputs = torch.split(rest(features).T.contiguous(), [REPEAT + seats, seats, seats, 1, 1, 1])
        logits, log_weights, unleaning, distrust, shift, log_sharpness = outputs

        weights = (log_weights - DISTRUST_GAIN * distrust * records).softmax(0)
        centre = (weights * (numbers - LEAN_GAIN * unleaning * leans)).sum(0) + shift
        distances = (torch.cat([cues.new_tensor(GRID).outer(per_unit), repeats]) - centre).abs()
        sharpness = (log_sharpness + usual_sharpness).clamp(max=SHARPEST).exp()
        falls = sharpness * (distances - distances.detach().amin(0))
        return (logits - nn.functional.hardtanh(falls, -_DEEPEST, _DEEPEST)).T, memory
