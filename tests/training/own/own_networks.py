"""Users' networks, sound and broken."""

import torch
from torch import nn


class Gated(nn.Module):
    def __init__(self, layout, width=8):
        super().__init__()
        self.size = width
        self.layers = nn.Sequential(nn.Linear(max(part.stop for part in layout.values()), width), nn.GELU())

    def forward(self, observations):
        return self.layers(observations)


class Attending(nn.Module):
    """A token for each segment, and a memory."""

    size = memory_size = 8

    def __init__(self, layout):
        super().__init__()
        self.parts = list(layout.values())[:5]
        self.embed = nn.ModuleList(nn.Linear(part.stop - part.start, 8) for part in self.parts)
        self.attend = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.cell = nn.GRUCell(8, 8)

    def forward(self, observations, memory):
        tokens = [embed(observations[:, part]) for embed, part in zip(self.embed, self.parts, strict=True)]
        memory = self.cell(self.attend(torch.stack(tokens, 1)).mean(1), memory)
        return memory, memory


class WrongSize(Gated):
    def forward(self, observations):
        return super().forward(observations)[:, :3]


class Sizeless(nn.Module):
    def __init__(self, layout):
        super().__init__()
