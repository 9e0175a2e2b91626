"""The network behind an `outcomes` layer: from a position's features to chances of winning, as logits."""

import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.wild_guess.layers.outcomes import OUTPUTS, Layer, card_table
from guesszoo_baselines.wild_guess.pile_features import feature_count
from guesszoo_training.nn.export import after_first, export

_ROWS = 512  # at a time, which fit the processor's cache


class OutcomeNetwork(nn.Module):
    def __init__(self, setting: Game, hidden: Sequence[int]) -> None:
        super().__init__()
        players, self.widths = setting.num_players, tuple(hidden)
        self.first = Layer({"cards": card_table(setting), "players": np.array([players])})
        pairs = itertools.pairwise([feature_count(players), *hidden])
        self.body = nn.Sequential(*(module for pair in pairs for module in (nn.Linear(*pair), nn.ReLU(inplace=True))))
        # The first output is added to all the others, so that rare outcomes share in what the common ones learn.
        self.head = nn.Linear(hidden[-1], 1 + OUTPUTS)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    @classmethod
    def like(cls, setting: Game, checkpoint: Checkpoint) -> Self:
        """With the shape and the weights of a checkpoint that `export` made."""
        layers, weights = checkpoint.layers, checkpoint.weights
        if len(layers) < 4 or layers != ["outcomes", *["linear", "relu"] * (len(layers) // 2 - 1), "linear"]:
            raise InputError("init must be a network that branching made; selfplay starts from other kinds")
        places = range(1, len(layers), 2)
        network = cls(setting, [len(weights[f"{at}.weight"]) for at in places[:-1]])
        linears = [module for module in network.modules() if isinstance(module, nn.Linear)]
        for at, layer in zip(places, linears, strict=True):
            for name, parameter in layer.named_parameters():
                stored = torch.tensor(weights[f"{at}.{name}"])
                parameter.data[-len(stored) :] = stored  # the head's shared first output stays at zero
        return network

    def forward(self, features: Array) -> Tensor:
        weight, bias = self.head.weight, self.head.bias
        hidden = self.body(torch.from_numpy(features).float())
        return nn.functional.linear(hidden, weight[1:] + weight[:1], bias[1:] + bias[:1])

    @torch.no_grad()
    def chances(self, features: Array) -> Array:
        parts = [self(features[at : at + _ROWS]) for at in range(0, max(len(features), 1), _ROWS)]
        return torch.cat(parts).sigmoid().numpy()

    def export(self) -> tuple[list[str], dict[str, Array]]:
        layers, weights = export([*self.body, self.head])
        for name in (f"{len(layers) - 1}.weight", f"{len(layers) - 1}.bias"):
            weights[name] = weights[name][1:] + weights[name][:1]
        weights = {name: array.astype(np.float16) for name, array in weights.items()}  # for files of half the size
        return after_first("outcomes", self.first.weights, layers, weights)
