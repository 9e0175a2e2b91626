"""The network `set`: one set of weights for any number of rivals, in any order."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from guesszoo.errors import InputError
from guesszoo.options import whole


class SetNetwork(nn.Module):
    """The same layers read each rival. Their results are averaged twice: evenly, and by a weight that they choose."""

    standardise = False  # the inputs are scaled already, and a scale for each column would tell the rivals apart

    def __init__(self, layout: Mapping[str, slice], rival_width: int = 32, width: int = 96) -> None:
        super().__init__()
        if "seat1_present" not in layout:
            raise InputError('network "set" needs env.action_mode = "relative" or "relative_discrete"')
        rival_width, self.size = whole("rival_width", rival_width, 1, 1024), whole("width", width, 1, 4096)
        self.own_size = layout["seat1_present"].start
        self.rival_size = layout["seat2_present"].start - self.own_size
        self.own = nn.Linear(self.own_size, rival_width)
        self.rival = nn.Linear(self.rival_size, rival_width, bias=False)
        self.each = nn.Sequential(nn.ReLU(True), nn.Linear(rival_width, rival_width), nn.ReLU(True))
        self.attention = nn.Linear(rival_width, 1, bias=False)
        pooled = self.own_size + 1 + 2 * (rival_width + self.rival_size)
        self.table = nn.Sequential(nn.Linear(pooled, width), nn.ReLU(True), nn.Linear(width, width), nn.ReLU(True))
        for layer in self.table:
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, math.sqrt(2))

    def forward(self, observations: Tensor) -> Tensor:
        own, rivals = observations[:, : self.own_size], observations[:, self.own_size :]
        rivals = torch.stack(torch.split(rivals, self.rival_size, 1))  # rivals, rows, values
        present = rivals[..., :1]
        count = present.sum(0)
        read = self.each(self.rival(rivals) + self.own(own))
        chosen = (self.attention(read) + (present - 1) * 1e4).softmax(0)
        pooled = [(weights * values).sum(0) for weights in (present / count, chosen) for values in (read, rivals)]
        features: Tensor = self.table(torch.cat([own, count / 2 - 1.5, *pooled], 1))
        return features
