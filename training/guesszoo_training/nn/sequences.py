"""Running a network with a memory over whole sequences of decisions."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # from inputs and memory to outputs and the next memory


def step_cell(cell: Any, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """A GRU or LSTM cell as a `Step`. An LSTM's two states lie side by side."""
    if isinstance(cell, nn.GRUCell):
        return (state := cell(inputs, state)), state
    hidden, kept = cell(inputs, (state[:, : cell.hidden_size], state[:, cell.hidden_size :]))
    return hidden, torch.cat([hidden, kept], 1)


def unrolled(step: Step, inputs: Tensor, memory: Tensor, widths: Sequence[int] | None) -> tuple[Tensor, Tensor]:
    """The outputs and the memory after each decision.

    `inputs` holds all first decisions, then all second ones, longest sequence first, and `widths` says how many of each
    there are. `memory` has a row for the start of each sequence. Without `widths`, each row is a sequence of one.
    """
    if widths is None or len(widths) == 1:
        return step(inputs, memory)
    outputs, memories = [], [memory]
    for part in torch.split(inputs, list(widths)):
        output, memory = step(part, memories[-1][: len(part)])
        outputs.append(output)
        memories.append(memory)
    return torch.cat(outputs), torch.cat(memories[1:])
