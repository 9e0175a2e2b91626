"""What self-play needs of a network, and its usual one."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.distributions import Normal

from guesszoo.compiled.jit import Array
from guesszoo_training.nn.export import export
from guesszoo_training.nn.scaling import Scaling
from guesszoo_training.nn.sequences import step_cell, unrolled

_BARRED = 1e8  # taken off the logit of a masked action


class Choice:
    """A distribution over the legal actions, with a row for each action and a column for each decision.

    Torch's `Categorical` has them the other way round, and samples with a random number for every action. On a CPU
    that makes all of self-play up to a third slower.
    """

    def __init__(self, logits: Tensor, masks: Tensor) -> None:
        self.log_probs = logits.T.contiguous().add((masks - 1).T, alpha=_BARRED).log_softmax(0)
        self.probs = self.log_probs.exp()

    def sample(self) -> Tensor:
        running = self.probs.T.contiguous().cumsum(1)
        totals = running[:, -1:]
        # The point lies above 0 and at most at the total, so a masked action is never drawn.
        return torch.searchsorted(running, (1 - torch.rand_like(totals)) * totals)[:, 0]

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.log_probs.gather(0, actions[None])[0]

    def entropy(self) -> Tensor:
        return -(self.probs * self.log_probs).sum(0)


def linear(inputs: int, outputs: int, gain: float = math.sqrt(2)) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class PolicyNetwork(nn.Module, ABC):
    def __init__(self, choices: int, memory_size: int, log_std: float) -> None:
        """`choices` is the number of discrete actions, or 0 for one continuous action."""
        super().__init__()
        self.choices, self.memory_size = choices, memory_size
        self.log_std = nn.Parameter(torch.full((1,), log_std))

    @abstractmethod
    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (or the action's mean), values, and the new memory.

        `observations` are sequences packed as in a `Minibatch`; `memory` has a row for the start of each.
        """

    @abstractmethod
    def fit_scaling(self, observations: Array) -> None:
        """Standardise the inputs by a sample, before the first update."""

    @abstractmethod
    def export(self) -> tuple[list[str], dict[str, Array]]:
        """The policy's layers and weights, for a checkpoint."""

    def distribution(self, outputs: Tensor, masks: Tensor) -> Choice | Normal:
        """A continuous action is left for the game to clip."""
        if not self.choices:
            return Normal(outputs[:, 0], self.log_std.exp(), validate_args=False)
        return Choice(outputs, masks)


class ActorCritic(PolicyNetwork):
    """ReLU layers, then a GRU if `memory_size` is not 0, then one head for the action and one for the value."""

    def __init__(self, inputs: int, choices: int, hidden: Sequence[int], memory_size: int, log_std: float) -> None:
        super().__init__(choices, memory_size, log_std)
        self.scaling = Scaling(inputs)
        self.trunk = nn.ModuleList(linear(*sizes) for sizes in itertools.pairwise([inputs, *hidden]))
        self.gru = nn.GRUCell(hidden[-1], memory_size) if memory_size else None
        self.actor = linear(memory_size or hidden[-1], choices or 1, gain=0.01)
        self.critic = linear(memory_size or hidden[-1], 1, gain=0.01)

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        features = self.scaling(observations)
        for layer in self.trunk:
            features = layer(features).relu_()
        if self.gru is not None:
            features, memory = unrolled(functools.partial(step_cell, self.gru), features, memory, widths)
        return self.act(features), self.critic(features)[:, 0], memory

    def act(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.actor(features)
        return outputs

    def fit_scaling(self, observations: Array) -> None:
        self.scaling.fit(observations)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        trunk = [module for layer in self.trunk for module in (layer, nn.ReLU())]
        chain = [self.scaling, *trunk, *([] if self.gru is None else [self.gru]), self.actor]
        return export(chain, None if self.choices else self.log_std)
