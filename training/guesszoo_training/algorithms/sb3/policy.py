"""The parts that we put into SB3's policies. Loading a run's `model.zip` imports them from here."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategorical, MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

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


class QuickCategorical(MaskableCategoricalDistribution):
    """The same distribution, with actions along the first axis, where torch's softmax is many times as fast."""

    _normalised: torch.Tensor | None

    def proba_distribution(self, action_logits: torch.Tensor) -> Self:
        self._logits = action_logits.T.contiguous()
        self.apply_masking(None)
        return self

    def apply_masking(self, masks: Any) -> None:
        self._masks, self._normalised = masks, None

    @property
    def _log_probs(self) -> torch.Tensor:
        if self._normalised is None:
            logits = self._logits
            if self._masks is not None:
                allowed = torch.as_tensor(self._masks, device=logits.device).reshape(-1, self.action_dim).T
                logits = logits + (allowed.to(logits.dtype) - 1) * 1e8
            self._normalised = logits.log_softmax(0)
        return self._normalised

    @property
    def distribution(self) -> MaskableCategorical:
        return MaskableCategorical(logits=self._logits.T, masks=self._masks)

    @distribution.setter
    def distribution(self, value: Any) -> None:
        """SB3's constructor clears it."""

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self._log_probs.gather(0, actions[None])[0]

    def entropy(self) -> torch.Tensor:
        return -(self._log_probs.softmax(0) * self._log_probs).sum(0)

    def sample(self) -> torch.Tensor:
        running = self._log_probs.softmax(0).cumsum(0)
        # The point lies above 0 and at most at the total, so an action without probability is never drawn.
        return (running < (1 - torch.rand_like(running[-1])) * running[-1]).sum(0)

    def mode(self) -> torch.Tensor:
        return self._log_probs.argmax(0)


class MaskedPolicy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.action_dist = QuickCategorical(spaces.flatdim(self.action_space))
