"""The `outcomes` layer in torch. `guesszoo_baselines.wild_guess.layers.outcomes` explains it."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from guesszoo.compiled.jit import Array
from guesszoo_baselines.wild_guess.layers.outcomes import Layer
from guesszoo_training.nn.first_module import FirstModule, Rest

_SHARPNESS = 300.0  # from chances of winning to logits: a point of win rate makes an action 20 times as likely


class Outcomes(FirstModule):
    softening = _SHARPNESS / 1e6

    def __init__(self, kind: str, weights: Mapping[str, Array]) -> None:
        super().__init__(kind, weights)
        self._layer = Layer(weights)

    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        seen = observations.numpy(force=True).astype(np.int8)
        positions = self._layer.describe(seen)
        outputs = rest(observations.new_tensor(positions.features)).sigmoid()
        self._layer.estimates(positions, outputs.numpy(force=True))  # settles the place of each wild's best target
        won = torch.from_numpy(positions.won).to(outputs.device)
        chances = outputs.masked_fill(won[:, None], 1).flatten()[torch.from_numpy(positions.places)]
        # An action's worth is linear in the outcomes' chances, so weighing each outcome alone gives the coefficients.
        alone = np.eye(chances.shape[1], dtype=np.float32)[:, None].repeat(len(seen), axis=1)
        shares = observations.new_tensor(np.stack([self._layer.weigh(seen, each) for each in alone], axis=1))
        return _SHARPNESS * (chances[:, :, None] * shares).sum(1), memory
