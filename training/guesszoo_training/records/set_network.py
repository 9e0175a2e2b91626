"""The network `set`: one set of weights for any number of rivals, in any order."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from guesszoo.errors import InputError
from guesszoo.options import whole
from guesszoo.records.relative import LIMIT, STEPS_EACH_WAY


class SetNetwork(nn.Module):
    """The same layers read each rival. Their results are averaged twice: evenly, and by a weight that they choose.

    A good revision lies near some weighted mean of the numbers heard. Plain layers learn that only roughly, so the
    network also chooses such a mean, and adds a feature for how near each step of the action comes to it.
    """

    standardise = False  # the inputs are scaled already, and a scale for each column would tell the rivals apart

    def __init__(self, layout: Mapping[str, slice], rival_width: int = 32, width: int = 96) -> None:
        super().__init__()
        if "seat1_present" not in layout:
            raise InputError('network "set" needs env.action_mode = "relative" or "relative_discrete"')
        rival_width, width = whole("rival_width", rival_width, 1, 1024), whole("width", width, 1, 4096)
        self.own_size = layout["seat1_present"].start
        self.rival_size = layout["seat2_present"].start - self.own_size
        self.hunches = slice(layout["hunch"].start, layout["corrected_hunch"].stop)
        self.estimates = slice(
            layout["seat1_estimate"].start - self.own_size, layout["seat1_corrected_estimate"].stop - self.own_size
        )
        self.second_round = layout["phase"].start + 1
        self.own = nn.Linear(self.own_size, rival_width)
        self.rival = nn.Linear(self.rival_size, rival_width, bias=False)
        self.each = nn.Sequential(nn.ReLU(True), nn.Linear(rival_width, rival_width), nn.ReLU(True))
        self.attention = nn.Linear(rival_width, 1, bias=False)
        pooled = self.own_size + 1 + 2 * (rival_width + self.rival_size)
        self.table = nn.Sequential(nn.Linear(pooled, width), nn.ReLU(True), nn.Linear(width, width), nn.ReLU(True))
        for layer in self.table:
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, math.sqrt(2))
        self.aim = nn.Linear(width, 8)  # five shares of the mean, a shift, and the sharpness and height of its peak
        nn.init.zeros_(self.aim.weight)
        nn.init.zeros_(self.aim.bias)
        actions = torch.linspace(-1, 1, 2 * STEPS_EACH_WAY + 1)
        self.steps = nn.Buffer(actions + 2 * actions**3, persistent=False)  # in units from the median
        self.size = width + len(actions)
        # Left to find these weights alone, a policy settles on a few steps and never tries their neighbours again.
        self.choice_weights = torch.cat([torch.zeros(len(actions), width), 5 * torch.eye(len(actions))], 1)

    def forward(self, observations: Tensor) -> Tensor:
        own, rivals = observations[:, : self.own_size], observations[:, self.own_size :]
        rivals = torch.stack(torch.split(rivals, self.rival_size, 1))  # rivals, rows, values
        present = rivals[..., :1]
        count = present.sum(0)
        read = self.each(self.rival(rivals) + self.own(own))
        chosen = (self.attention(read) + (present - 1) * 1e4).softmax(0)
        pooled = [(weights * values).sum(0) for weights in (present / count, chosen) for values in (read, rivals)]
        features = self.table(torch.cat([own, count / 2 - 1.5, *pooled], 1))

        heard = (chosen * _in_units(rivals[..., self.estimates])).sum(0)
        shares, shift, sharpness, height = self.aim(features).split([5, 1, 1, 1], 1)
        numbers = torch.cat([_in_units(own[:, self.hunches]), heard], 1)
        mean = (shares.softmax(1)[:, 1:] * numbers).sum(1, keepdim=True) + shift  # the median, at 0, has the rest
        distances = (self.steps - mean) * (1 + nn.functional.softplus(sharpness))
        height = nn.functional.softplus(height) * own[:, self.second_round, None]
        return torch.cat([features, height / (1 + distances * distances)], 1)


def _in_units(squashed: Tensor) -> Tensor:
    """Undoes the squashing of an observation, for distances of up to LIMIT units."""
    near = squashed.clamp(-LIMIT / 2, LIMIT / 2)
    return LIMIT * near / (LIMIT - near.abs())
