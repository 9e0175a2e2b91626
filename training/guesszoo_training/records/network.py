"""Self-play networks that know something about Records, and so learn it from far fewer cards."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.layout import Layout
from guesszoo.records.modes import GRID
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.records.layers.trust import feature_count, output_count
from guesszoo_training.algorithms.selfplay.actor_critic import ActorCritic
from guesszoo_training.nn.export import after_first, copied
from guesszoo_training.nn.first_module import FirstModule
from guesszoo_training.records.layers.peak import Peak
from guesszoo_training.records.layers.trust import Trust

_GAINS = (0.3, 1.0)  # on the peak's centre and log sharpness: the centre needs finer steps than a logit does


class _WithFirstLayer(ActorCritic):
    """The usual network, between the two halves of a first layer."""

    first: FirstModule

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        results: list[Tensor] = []

        def rest(features: Tensor) -> Tensor:
            results.extend(ActorCritic.forward(self, features, memory, widths))
            return results[0]

        logits, _ = self.first(observations, memory, widths, rest)
        return logits, results[1], results[2]

    def export(self) -> tuple[list[str], dict[str, Array]]:
        return after_first(self.first.kind, self.first.weights, *super().export())


class PeakNetwork(_WithFirstLayer):
    """Seat order means nothing, so it sees the rivals sorted by their first estimates, which makes a median linear.

    Neighbouring numbers do about equally well, so it adds one peak to the logits, whose place and width it chooses.
    """

    def __init__(self, layout: Layout, num_players: int, hidden: Sequence[int], memory_size: int) -> None:
        super().__init__(layout.size, len(GRID) + num_players, hidden, memory_size, 0.0)
        self.first = Peak("peak", {"places": _rivals_places(layout, num_players), "grid": GRID.astype(np.float32)})
        self.peak = nn.Linear(self.actor.in_features, 2)
        nn.init.zeros_(self.peak.weight)
        self.peak.bias.data = torch.tensor([0.0, 1.0])  # broad, and at the hunch

    def act(self, features: Tensor) -> Tensor:
        return torch.cat([self.actor(features), self.peak(features) * features.new_tensor(_GAINS)], dim=1)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        layers, weights = super().export()
        for name, parameter in self.peak.named_parameters():
            key = f"{len(layers) - 1}.{name}"
            weights[key] = np.concatenate([weights[key], (copied(parameter).T * np.array(_GAINS, np.float32)).T])
        return layers, weights


class TrustNetwork(_WithFirstLayer):
    """It chooses how much weight each rival's number gets, and starts by trusting all alike."""

    def __init__(self, num_players: int, hidden: Sequence[int]) -> None:
        super().__init__(feature_count(num_players), output_count(num_players), hidden, 0, 0.0)
        self.first = Trust("trust", {})

    @classmethod
    def like(cls, checkpoint: Checkpoint) -> Self | None:
        """A checkpoint's network with a new value head, if it is of this kind. That is faster than a second trunk."""
        layers, weights = checkpoint.layers, checkpoint.weights
        if len(layers) < 4 or layers != ["trust", *["linear", "relu"] * (len(layers) // 2 - 1), "linear"]:
            return None
        places = range(1, len(layers), 2)
        network = cls(checkpoint.fit["num_players"], [len(weights[f"{at}.weight"]) for at in places[:-1]])
        for at, layer in zip(places, [*network.trunk, network.actor], strict=True):
            layer.load_state_dict({name: torch.tensor(weights[f"{at}.{name}"]) for name in ("weight", "bias")})
        return network

    def fit_scaling(self, observations: Array) -> None:
        """The layer's features are scaled already."""


def _rivals_places(layout: Layout, num_players: int) -> Array:
    """For each rival, the places in an observation that describe it; its first estimate comes first."""
    by_seat = [layout.slices[name].start for name in ("first_estimates", "first_roundness", "positions")]
    rows = []
    for seat in range(1, num_players):
        history = [part.start for name, part in layout.slices.items() if name.startswith(f"seat{seat}_")]
        rows.append([start + seat for start in by_seat] + history)
    return np.array(rows, np.int64)
