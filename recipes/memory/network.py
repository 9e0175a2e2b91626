"""A policy on a slot memory, in torch. The `slots` layer of checkpoints explains it, and runs it without torch."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.layout import Layout
from guesszoo_baselines.wild_guess.layers.slots import TALLY_LIMIT
from guesszoo_training.nn.export import export
from guesszoo_training.nn.scaling import Scaling

WIDTH = 6  # of a slot
TALLIES = 4
_MOST_COUNTED = 24


def input_scale(layout: Layout) -> Tensor:
    """Flags stay as they are, and counts come to about their size."""
    return torch.from_numpy(layout.high.astype(np.float32) ** -0.75)


class Slots(nn.Module):
    scale: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, layout: Layout, slots: int, writes: int, controller: int) -> None:
        super().__init__()
        counted = [
            (place.start, value)
            for name, place in layout.slices.items()
            if name == "seat0_guess_size" or name.endswith("_lifted")
            for value in range(min(layout.high[place.start], _MOST_COUNTED) + 1)
        ]
        self.register_buffer("scale", input_scale(layout))
        self.register_buffer("columns", torch.tensor([column for column, _ in counted]))
        self.register_buffer("values", torch.tensor([float(value) for _, value in counted]))
        self.blank = nn.Parameter(torch.zeros(slots, WIDTH))
        self.control = nn.Linear(layout.size + len(counted), controller)
        self.route = nn.Linear(controller, slots * (slots + writes))
        self.write = nn.Linear(layout.size, writes * WIDTH)
        self.tally = nn.Linear(layout.size, TALLIES)
        for parameter in (*self.route.parameters(), *self.tally.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, observations: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """Outputs, slots and tallies for whole games: all first decisions, then all second ones, longest game first."""
        scaled = observations * self.scale
        counts = observations[:, self.columns] == self.values
        steering = self.control(torch.cat([scaled, counts], 1)).relu()
        routes = self.route(steering).view(len(scaled), len(self.blank), -1).softmax(2)
        parts = (routes, self.write(scaled).view(len(scaled), -1, WIDTH), self.tally(scaled))
        slots, tallies = [self.blank.expand(widths[0], -1, -1)], [scaled.new_zeros(widths[0], TALLIES)]
        for route, written, added in zip(*(torch.split(part, list(widths)) for part in parts), strict=True):
            slots.append(route @ torch.cat([slots[-1][: len(route)], written], 1))
            tallies.append(tallies[-1][: len(route)] + added)
        held, tally = torch.cat(slots[1:]), torch.cat(tallies[1:])
        # The tally has its own loss; the policy's gradient would only blur it.
        return torch.cat([scaled, held[:, 0], tally.detach().clamp(-TALLY_LIMIT, TALLY_LIMIT)], 1), held, tally


class MemoryPolicy(nn.Module):
    def __init__(self, layout: Layout, choices: int, hidden: Sequence[int], slots: Slots | None) -> None:
        super().__init__()
        self.slots, self.scaling = slots, Scaling(layout.size)
        sizes = [layout.size + (WIDTH + TALLIES if slots else 0), *hidden]
        trunk = [module for pair in itertools.pairwise(sizes) for module in (nn.Linear(*pair), nn.ReLU())]
        self.head = nn.Sequential(*trunk, nn.Linear(hidden[-1], choices))
        self.naming = nn.Linear(WIDTH, 5)  # a slot's suit, or none; used by the loss alone

    def export(self) -> tuple[list[str], dict[str, Array]]:
        if self.slots is None:
            return export([self.scaling, *self.head])
        layers, weights = export(self.head)
        later = {f"{int(key.split('.')[0]) + 1}.{key.partition('.')[2]}": array for key, array in weights.items()}
        first = {f"0.{name}": tensor.numpy().copy() for name, tensor in self.slots.state_dict().items()}
        return ["slots", *layers], first | later
