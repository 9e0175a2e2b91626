"""The `trust` layer in torch. The module of the same name beside the checkpoints explains it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from guesszoo.compiled.jit import Array, kernel
from guesszoo.records.modes import REPEAT
from guesszoo_baselines.records.layers.trust import (
    DISTRUST,
    DISTRUST_GAIN,
    LEAN,
    LEAN_GAIN,
    RECORD,
    SHARPEST,
    SHARPNESS,
    SHIFT,
    TABLE,
    add_peaks,
    corrected,
    describe_seats,
    place_peak,
    weigh,
)
from guesszoo_training.nn.devices import as_array
from guesszoo_training.nn.first_module import FirstModule, Rest


@kernel
def _pass_back(cues: Array, outputs: Array, by_logit: Array, weights: Array, offsets: Array, by_output: Array) -> None:
    count = len(weights)
    for row in range(len(cues)):
        cue, own, out = cues[row], outputs[row], by_output[row]
        mean = weigh(cue, own, weights)
        sharpness = place_peak(cue, own, mean, offsets)
        by_centre = by_sharpness = np.float32(0)
        for action in range(len(offsets)):
            out[action] = by_logit[row, action]
            signed = out[action] if offsets[action] > 0 else -out[action]
            by_centre += signed
            by_sharpness -= signed * offsets[action]
        out[SHIFT], out[DISTRUST] = sharpness * by_centre, 0.0
        out[SHARPNESS] = sharpness * by_sharpness * (own[SHARPNESS] + cue[TABLE, 1] < SHARPEST)
        for seat in range(count):
            by_number = out[SHIFT] * weights[seat]
            by_log_weight = by_number * (corrected(cue, own, seat) - mean)
            out[REPEAT + count + seat] = by_log_weight
            out[REPEAT + 2 * count + seat] = -by_number * LEAN_GAIN * cue[LEAN, seat]
            out[DISTRUST] -= by_log_weight * DISTRUST_GAIN * cue[RECORD, seat]


class _Peaks(torch.autograd.Function):
    """`add_peaks` for torch. The gradient holds for any loss that sees the logits only through a softmax."""

    @staticmethod
    def forward(context: Any, outputs: Tensor, cues: Array) -> Tensor:
        context.cues, context.outputs = cues, as_array(outputs)
        return torch.from_numpy(add_peaks(cues, context.outputs)).to(outputs.device)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        by_logit, by_output = as_array(gradients[0]), np.empty_like(context.outputs)
        scratch = np.empty(context.cues.shape[2]), np.empty(by_logit.shape[1], np.float32)
        _pass_back(context.cues, context.outputs, by_logit, *scratch, by_output)
        return torch.from_numpy(by_output).to(gradients[0].device), None


def run_trust(observations: Tensor, rest: Rest) -> Tensor:
    """A logit for each action. `rest` runs the other layers."""
    features, cues = describe_seats(observations.cpu().numpy())
    outputs = rest(torch.from_numpy(features).to(observations.device)).float()
    logits: Tensor = _Peaks.apply(outputs, cues)  # type: ignore[no-untyped-call]
    return logits


class Module(FirstModule):
    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None, rest: Rest
    ) -> tuple[Tensor, Tensor]:
        return run_trust(observations, rest), memory
