"""A network that knows two things about Records, and so learns it from far fewer cards."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.layout import Layout
from guesszoo.records.modes import GRID
from guesszoo_training.algorithms.selfplay.network import ActorCritic
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.nn.export import after_first
from guesszoo_training.records.layers.peak import add_peak, sort_rivals

_GAINS = (0.3, 1.0)  # on the peak's centre and log sharpness: the centre needs finer steps than a logit does


def rivals_places(layout: Layout, num_players: int) -> Array:
    """For each rival, the places in an observation that describe it; its first estimate comes first."""
    by_seat = [layout.slices[name].start for name in ("first_estimates", "first_roundness", "positions")]
    rows = []
    for seat in range(1, num_players):
        history = [part.start for name, part in layout.slices.items() if name.startswith(f"seat{seat}_")]
        rows.append([start + seat for start in by_seat] + history)
    return np.array(rows, np.int64)


class RecordsNetwork(ActorCritic):
    """Trains the `peak` layer of `guesszoo_baselines.records.layers.peak`.

    Seat order means nothing, so it sees the rivals sorted by their first estimates, which makes a median linear.
    Neighbouring numbers do about equally well, so it adds one peak to the logits, whose place and width it chooses.
    """

    places: Tensor
    grid: Tensor
    gains: Tensor

    def __init__(self, layout: Layout, num_players: int, settings: SelfPlaySettings) -> None:
        choices = len(GRID) + num_players
        super().__init__(layout.size, choices, settings.net_arch, settings.memory_size, settings.log_std_init)
        self.peak = nn.Linear(self.actor.in_features, 2)
        nn.init.zeros_(self.peak.weight)
        self.peak.bias.data = torch.tensor([0.0, 1.0])  # broad, and at the hunch
        self._firsts = layout.slices["first_estimates"]
        self.register_buffer("places", torch.from_numpy(rivals_places(layout, num_players)), persistent=False)
        self.register_buffer("grid", torch.tensor(GRID, dtype=torch.float32), persistent=False)
        self.register_buffer("gains", torch.tensor(_GAINS), persistent=False)

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        firsts = observations[:, self._firsts]
        in_order, order = sort_rivals(observations, self.places, firsts)
        outputs, features = self.heads(in_order, memory, widths)
        return add_peak(outputs, self.grid, firsts, order), outputs[:, -1], features

    def policy_heads(self) -> list[tuple[Tensor, Tensor]]:
        return [*super().policy_heads(), (self.peak.weight * self.gains[:, None], self.peak.bias * self.gains)]

    def export(self) -> tuple[list[str], dict[str, Array]]:
        own = {"places": self.places.cpu().numpy(), "grid": self.grid.cpu().numpy()}
        layers, weights = after_first("peak", own, *super().export())
        for name, more in zip(("weight", "bias"), self.policy_heads()[-1], strict=True):
            key = f"{len(layers) - 1}.{name}"
            weights[key] = np.concatenate([weights[key], more.detach().cpu().numpy()])
        return layers, weights
