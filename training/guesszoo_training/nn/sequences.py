"""Running a network with a memory over whole sequences of decisions."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # from inputs and memory to outputs and the next memory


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
