"""The self-play trainer's networks."""

import contextlib
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.games import HOOKS
from guesszoo_training.nn import categorical
from guesszoo_training.nn.actor import Actor, export_policy
from guesszoo_training.nn.dense import dense
from guesszoo_training.nn.export import export
from guesszoo_training.nn.own_network import OwnNetwork
from guesszoo_training.nn.scaling import Scaling
from guesszoo_training.nn.sequences import unrolled
from guesszoo_training.run import Run


def _initialise(layer: nn.Linear, gain: float) -> nn.Linear:
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Critic(nn.Module):
    """A value network that shares nothing with the policy."""

    def __init__(self, inputs: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.scaling = Scaling(inputs)
        trunk = [_initialise(nn.Linear(*sizes), math.sqrt(2)) for sizes in itertools.pairwise([inputs, *hidden])]
        head = _initialise(nn.Linear(hidden[-1], 1), 0.01)
        self.layers = nn.Sequential(*(module for layer in trunk for module in (layer, nn.ReLU(inplace=True))), head)

    def forward(self, inputs: Tensor) -> Tensor:
        values: Tensor = self.layers(self.scaling(inputs)).float()[:, 0]
        return values


class PolicyNetwork(nn.Module, ABC):
    """What the trainer needs of a network."""

    def __init__(self, choices: int, memory_size: int, log_std: float) -> None:
        """`choices` is the number of discrete actions, or 0 for one continuous action."""
        super().__init__()
        self.choices, self.memory_size = choices, memory_size
        self.log_std = nn.Parameter(torch.full((1,), log_std))

    @abstractmethod
    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (or the action's mean), values, and the new memory if it has one.

        `observations` are sequences packed as in a `Minibatch`; `memory` has a row for the start of each.
        """

    @abstractmethod
    def fit_scaling(self, observations: Array) -> None:
        """Standardise the inputs by a sample, before the first update."""

    @abstractmethod
    def export(self) -> tuple[list[str], dict[str, Array]]:
        """The policy's layers and weights, for a checkpoint."""

    @contextlib.contextmanager
    def acting(self) -> Iterator[None]:
        """In this block the weights stay as they are, so a network may prepare them once."""
        yield

    def sample(self, outputs: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Actions and their log-probabilities. A continuous action is left for the game to clip."""
        if not self.choices:
            actions = outputs[:, 0] + self.log_std.exp() * torch.randn_like(outputs[:, 0])
            return actions, self.judge(outputs, masks, actions)[0]
        return categorical.sample(outputs, masks)

    def judge(self, outputs: Tensor, masks: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log-probabilities of these actions, the mean entropy, and a row of chances for each discrete action."""
        if not self.choices:
            distance = (actions - outputs[:, 0]) / self.log_std.exp()
            constant = math.log(math.tau) / 2
            return -(distance**2) / 2 - self.log_std - constant, self.log_std[0] + constant + 0.5, masks.T
        return categorical.judge(outputs, masks, actions)


class ActorCritic(PolicyNetwork):
    """ReLU layers, then a GRU if `memory_size` is not 0, then one head for the action and one for the value."""

    def __init__(self, inputs: int, choices: int, hidden: Sequence[int], memory_size: int, log_std: float) -> None:
        super().__init__(choices, memory_size, log_std)
        self.scaling = Scaling(inputs)
        self.trunk = nn.ModuleList(nn.Linear(*sizes) for sizes in itertools.pairwise([inputs, *hidden]))
        self.gru = nn.GRUCell(hidden[-1], memory_size) if memory_size else None
        self.actor = nn.Linear(memory_size or hidden[-1], choices or 1)
        self.critic = nn.Linear(memory_size or hidden[-1], 1)
        self._still: list[tuple[Tensor, Tensor]] = []
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                _initialise(layer, 0.01 if layer in (self.actor, self.critic) else math.sqrt(2))

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        outputs, features = self.heads(observations, memory, widths)
        return outputs[:, :-1], outputs[:, -1], features

    def heads(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The policy's outputs and then the value, side by side; and the features that they share."""
        coarse = torch.is_autocast_enabled(observations.device.type)  # raw inputs would lose too many digits there
        *trunk, last = self._still or self._weights(coarse)
        features = self.scaling(observations) if coarse else observations.float()
        for weight, bias in trunk:
            features = dense(features, weight, bias, relu=True)
        if (gru := self.gru) is not None:
            features, _ = unrolled(
                lambda inputs, state: ((state := gru(inputs, state)), state), features, memory, widths
            )
        return dense(features, *last).float(), features

    def policy_heads(self) -> list[tuple[Tensor, Tensor]]:
        """The weights and biases of the layers whose outputs make up the policy."""
        return [(self.actor.weight, self.actor.bias)]

    def _weights(self, coarse: bool) -> list[tuple[Tensor, Tensor]]:
        """The scaling is folded into the first layer, and the heads are one layer: each saves a pass over the rows."""
        first, *others = cast(list[nn.Linear], list(self.trunk))
        weights, biases = zip(*self.policy_heads(), (self.critic.weight, self.critic.bias), strict=True)
        return [
            (first.weight, first.bias) if coarse else self.scaling.folded(first),
            *((layer.weight, layer.bias) for layer in others),
            (torch.cat(weights), torch.cat(biases)),
        ]

    @contextlib.contextmanager
    def acting(self) -> Iterator[None]:
        self._still = self._weights(torch.is_autocast_enabled(self.log_std.device.type))
        try:
            yield
        finally:
            self._still = []

    def fit_scaling(self, observations: Array) -> None:
        self.scaling.fit(observations)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        trunk = [module for layer in self.trunk for module in (layer, nn.ReLU())]
        chain = [self.scaling, *trunk, *([] if self.gru is None else [self.gru]), self.actor]
        return export(chain, None if self.choices else self.log_std)


class HeadsOnOwn(PolicyNetwork):
    """The user's module, with one head for the action and one for the value on its features."""

    def __init__(self, own: OwnNetwork, choices: int, log_std: float) -> None:
        super().__init__(choices, own.memory_size, log_std)
        self.own = own
        self.actor, self.critic = (_initialise(nn.Linear(own.size, size), 0.01) for size in (choices or 1, 1))

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        features, memory = self.own(observations, memory, widths)
        return self.actor(features).float(), self.critic(features).float()[:, 0], memory

    def fit_scaling(self, observations: Array) -> None:
        self.own.scaling.fit(observations)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        return export_policy(
            [self.own, self.actor], len(self.own.scaling.scale), None if self.choices else self.log_std
        )


class FineTuned(PolicyNetwork):
    """A checkpoint's network as it is. A checkpoint has no value head, so a new critic stands beside it."""

    def __init__(self, actor: Actor, critic: Critic, choices: int, log_std: float) -> None:
        super().__init__(choices, actor.memory_size, log_std)
        self.actor, self.critic = actor, critic

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        outputs, memory = self.actor(observations, memory, widths)
        return outputs.float(), self.critic(observations), memory

    def fit_scaling(self, observations: Array) -> None:
        self.actor.rescale(observations)
        self.critic.scaling.fit(observations)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        return self.actor.export(None if self.choices else self.log_std)


def build_network(run: Run, settings: SelfPlaySettings) -> PolicyNetwork:
    """The game's own network, the one that `init` or `network` names, or else the usual one."""
    size, choices = run.setting.layouts[run.view].size, run.setting.mask_size(run.view)
    if network := HOOKS[run.config.game](settings, run.setting).network(run):
        return network
    if run.start and (actor := run.starting_network()):
        if settings.memory_size not in (0, actor.memory_size):
            raise InputError(f"{run.start.who} does not fit selfplay.memory_size: its own is {actor.memory_size}")
        log_std = run.start.checkpoint.weights.get("log_std", settings.log_std_init)
        return FineTuned(actor, Critic(size, settings.net_arch), choices, np.asarray(log_std).item())
    if own := run.own_network():
        if settings.memory_size:
            raise InputError("selfplay.memory_size has no effect with network; give the class a memory_size instead")
        return HeadsOnOwn(own, choices, settings.log_std_init)
    return ActorCritic(size, choices, settings.net_arch, settings.memory_size, settings.log_std_init)
