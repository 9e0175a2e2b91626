"""The parts that we put into SB3's policies. Loading a run's `model.zip` imports them from here."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from guesszoo.errors import InputError
from guesszoo.layout import Layout
from guesszoo.messages import quoted
from guesszoo_training.nn.actor import Actor
from guesszoo_training.nn.own_network import build_own
from guesszoo_training.nn.scaling import Scaling


class Trunk(BaseFeaturesExtractor):
    """The input scaling, and the layers that policy and value share. So the policy takes raw observations."""

    def __init__(self, observation_space: spaces.Box, widths: Sequence[int], activation: type[nn.Module]) -> None:
        sizes = [observation_space.shape[0], *widths]
        super().__init__(observation_space, sizes[-1])
        self.layers = nn.Sequential(Scaling(sizes[0]))
        for inputs, outputs in pairwise(sizes):
            self.layers.extend([nn.Linear(inputs, outputs), activation()])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.layers(observations)
        return features


class OwnTrunk(BaseFeaturesExtractor):
    """The user's module in the place of `Trunk`."""

    def __init__(self, observation_space: spaces.Box, network: str, options: Mapping[str, Any], layout: Layout) -> None:
        own = build_own(network, options, layout)
        if own.memory_size:
            raise InputError(f"network {quoted(network)} has a memory, which SB3 cannot train; selfplay can")
        super().__init__(observation_space, own.size)
        self.own = own

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.own(observations, observations[:, :0])[0]
        return features


class FineTuning(nn.Module):
    """In the place of SB3's `MlpExtractor`: a checkpoint's network gives the logits, and a new critic the value."""

    def __init__(self, actor: Actor, critic: nn.Module, inputs: int, outputs: int, values: int) -> None:
        super().__init__()
        self.actor, self.value_net = actor, nn.Sequential(Scaling(inputs), critic)
        self.latent_dim_pi, self.latent_dim_vf = outputs, values

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = self.actor(features)[0]
        return outputs

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        latent: torch.Tensor = self.value_net(features)
        return latent


class _FromActor:
    """Makes an SB3 actor-critic policy that takes `actor`, a checkpoint's network, among its keywords."""

    action_net: Any
    mlp_extractor: Any

    def __init__(
        self: Any, observation_space: Any, action_space: Any, lr_schedule: Any, actor: Actor, **kwargs: Any
    ) -> None:
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)  # type: ignore[call-arg]
        sizes = observation_space.shape[0], spaces.flatdim(action_space), self.mlp_extractor.latent_dim_vf
        self.mlp_extractor = FineTuning(actor, self.mlp_extractor.value_net, *sizes)
        self.action_net = nn.Identity()
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)


class FineTunedPolicy(_FromActor, ActorCriticPolicy):
    pass


class FineTunedMaskedPolicy(_FromActor, MaskableActorCriticPolicy):
    pass


MaskedPolicy = MaskableActorCriticPolicy  # stored `model.zip` files name it so
