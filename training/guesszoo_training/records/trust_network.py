"""A network for Records that chooses how much weight each rival's number gets."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.records.layers.trust import feature_count, output_count
from guesszoo_training.algorithms.selfplay.network import ActorCritic
from guesszoo_training.nn.export import after_first
from guesszoo_training.records.layers.trust import run_trust


class TrustNetwork(ActorCritic):
    """Trains the `trust` layer of `guesszoo_baselines.records.layers.trust`. It starts by trusting all alike."""

    def __init__(self, num_players: int, hidden: Sequence[int]) -> None:
        super().__init__(feature_count(num_players), output_count(num_players), hidden, 0, 0.0)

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

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        values = []

        def rest(features: Tensor) -> Tensor:
            outputs, _ = self.heads(features, memory, widths)
            values.append(outputs[:, -1])
            return outputs[:, :-1]

        return run_trust(observations, rest), values[0], memory

    def fit_scaling(self, observations: Array) -> None:
        """The layer's features are scaled already."""

    def export(self) -> tuple[list[str], dict[str, Array]]:
        return after_first("trust", {}, *super().export())
