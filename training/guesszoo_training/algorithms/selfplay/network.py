"""The self-play trainer's network."""

import itertools
import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo_training.nn.export import export
from guesszoo_training.nn.scaling import Scaling

_MASKED = 1e4  # taken off a masked action's logit; arithmetic is much faster than `where` on a CPU


def _by_action(outputs: Tensor, masks: Tensor) -> Tensor:
    """Masked logits with a row for each action, since a softmax along short rows is ten times slower."""
    return outputs.add((masks - 1).float(), alpha=_MASKED).T.contiguous()


class ActorCritic(nn.Module):
    """ReLU layers, then a GRU if `memory_size` is not 0, then one head for the action and one for the value."""

    def __init__(self, inputs: int, choices: int, hidden: Sequence[int], memory_size: int, log_std: float) -> None:
        """`choices` is the number of discrete actions, or 0 for one continuous action."""
        super().__init__()
        self.choices, self.memory_size = choices, memory_size
        self.scaling = Scaling(inputs)
        self.trunk = nn.ModuleList(nn.Linear(*sizes) for sizes in itertools.pairwise([inputs, *hidden]))
        self.gru = nn.GRUCell(hidden[-1], memory_size) if memory_size else None
        self.actor = nn.Linear(memory_size or hidden[-1], choices or 1)
        self.critic = nn.Linear(memory_size or hidden[-1], 1)
        self.log_std = nn.Parameter(torch.full((1,), log_std))
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, 0.01 if layer in (self.actor, self.critic) else math.sqrt(2))
                nn.init.zeros_(layer.bias)

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (or the action's mean), values and the last layer's features, which are the new memory.

        `observations` are sequences packed as in a `Minibatch`; `memory` has a row for the start of each.
        """
        features = self.scaling(observations)
        for layer in self.trunk:
            features = torch.relu_(layer(features))
        if self.gru is not None:
            states = [memory]
            for step in torch.split(features, list(widths)):
                states.append(self.gru(step, states[-1][: len(step)]))
            features = torch.cat(states[1:])
        return self.actor(features).float(), self.critic(features).float()[:, 0], features

    def sample(self, outputs: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Actions and their log-probabilities. A continuous action is left for the game to clip."""
        if not self.choices:
            actions = outputs[:, 0] + self.log_std.exp() * torch.randn_like(outputs[:, 0])
            return actions, self.judge(outputs, masks, actions)[0]
        chances = torch.softmax(_by_action(outputs, masks), 0)
        totals = chances.T.cumsum(1)
        # A point in (0, total] never falls on an action whose chance is 0.
        picked = torch.searchsorted(totals, (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:])
        return picked[:, 0], chances.T.gather(1, picked)[:, 0].log()

    def judge(self, outputs: Tensor, masks: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log-probabilities of these actions, the mean entropy, and a row of chances for each discrete action."""
        if not self.choices:
            distance = (actions - outputs[:, 0]) / self.log_std.exp()
            constant = math.log(math.tau) / 2
            return -(distance**2) / 2 - self.log_std - constant, self.log_std[0] + constant + 0.5, masks.T
        logits = _by_action(outputs, masks)
        logs, chances = torch.log_softmax(logits, 0), torch.softmax(logits, 0)
        return logs.gather(0, actions[None])[0], -(chances * logs).sum() / len(actions), chances

    def export(self) -> tuple[list[str], dict[str, Array]]:
        """The policy's layers and weights, for a checkpoint."""
        trunk = [module for layer in self.trunk for module in (layer, nn.ReLU())]
        chain = [self.scaling, *trunk, *([] if self.gru is None else [self.gru]), self.actor]
        return export(chain, None if self.choices else self.log_std)
