"""A Stable-Baselines3 model as a checkpoint, which plays without torch."""

import os
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.outputs import check_output_file
from guesszoo.registry import game_class
from guesszoo_baselines.networks.checkpoint import Checkpoint, infer_fit, save_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_training.algorithms.sb3.policy import FineTuning, OwnTrunk, Trunk
from guesszoo_training.nn.actor import export_policy
from guesszoo_training.nn.scaling import Scaling

_ONE_SEAT_KEYS = ("opponents", "rivals", "seat", "masks", "learner", "render_mode")  # they say nothing of the table


def export_model(model: Any, normaliser: Any = None) -> tuple[list[str], dict[str, Array], bool]:
    """Its layers and weights, and whether it must be played without chance."""
    policy, log_std = model.policy, None
    if hasattr(policy, "q_net"):
        chain = [*_extractor(policy.q_net.features_extractor), policy.q_net.q_net]
    elif hasattr(policy, "actor") and hasattr(policy.actor, "mu"):  # SAC squashes its mean; TD3's `mu` does so itself
        squashed = [policy.actor.latent_pi, policy.actor.mu, nn.Tanh()] if hasattr(policy.actor, "latent_pi") else []
        chain = [*_extractor(policy.actor.features_extractor), *(squashed or [policy.actor.mu])]
    elif hasattr(policy, "mlp_extractor") and hasattr(policy, "action_net"):
        middle = policy.mlp_extractor
        chain = [*_extractor(policy.pi_features_extractor), *filter(None, [getattr(policy, "lstm_actor", None)])]
        chain += [middle.actor if isinstance(middle, FineTuning) else getattr(middle, "policy_net", _Latent(middle))]
        chain += [policy.action_net, *[nn.Tanh()] * policy.squash_output]
        log_std = None if getattr(policy, "use_sde", False) else getattr(policy, "log_std", None)
    else:
        raise InputError(f"{type(model).__name__} is not supported; PPO, A2C, DQN, SAC, TD3 and their variants are")
    if normaliser is not None and normaliser.norm_obs:
        chain = [*_normalising(normaliser), *chain]
    greedy = hasattr(policy, "q_net") or (isinstance(model.action_space, spaces.Box) and log_std is None)
    return *export_policy(chain, model.observation_space.shape[0], log_std), greedy


def _extractor(extractor: nn.Module) -> list[nn.Module]:
    if isinstance(extractor, Trunk | OwnTrunk):
        return [extractor.layers if isinstance(extractor, Trunk) else extractor.own]
    return [] if type(extractor).__name__ == "FlattenExtractor" else [extractor]


class _Latent(nn.Module):
    def __init__(self, extractor: Any) -> None:
        super().__init__()
        self.extractor = extractor

    def forward(self, features: Tensor) -> Any:
        return self.extractor.forward_actor(features)


def _normalising(normaliser: Any) -> list[nn.Module]:
    scaling = Scaling(len(normaliser.obs_rms.mean))
    scaling.centre.copy_(torch.tensor(normaliser.obs_rms.mean))
    scaling.scale.copy_(torch.tensor((normaliser.obs_rms.var + normaliser.epsilon) ** -0.5))
    return [scaling, nn.Hardtanh(-normaliser.clip_obs, normaliser.clip_obs)]


def save_model(model: Any, path: str | os.PathLike[str], game: str, normaliser: Any, options: dict[str, Any]) -> None:
    options = {key: value for key, value in options.items() if key not in _ONE_SEAT_KEYS}
    setting, space = game_class(game)(**options), getattr(model, "observation_space", None)
    if not (hasattr(model, "policy") and isinstance(space, spaces.Box) and len(space.shape) == 1):
        raise InputError("export_sb3 takes a loaded SB3 model whose observations are those of a one-seat env")
    if os.fspath(path).lower().endswith(".onnx"):
        raise InputError("an agent file is no .onnx file; end its name with .safetensors")
    check_output_file(path, "a checkpoint", b"guesszoo-checkpoint")
    fit = infer_fit(setting, space.shape[0], spaces.flatdim(model.action_space), "the model")
    normaliser = normaliser or model.get_vec_normalize_env()
    if normaliser is None and not np.array_equal(space.high, setting.layouts[fit["view"]].high):
        raise InputError("the model's observations have other bounds; pass its env's options, or its VecNormalize")
    layers, weights, greedy = export_model(model, normaliser)
    _compare(model, normaliser, Network(layers, weights), setting.layouts[fit["view"]].space())
    options = {**options, "num_players": setting.num_players, setting.view_option: fit["view"]}
    notes = {"algorithm": type(model).__name__, "steps": int(model.num_timesteps)}
    save_checkpoint(path, Checkpoint(game, options, fit | {"deterministic": greedy}, layers, weights, notes))


def _compare(model: Any, normaliser: Any, network: Network, space: spaces.Box) -> None:
    """A policy class of the user's own may do anything, so the result is held against the model's own moves."""
    space.seed(0)
    seen = np.stack([space.sample() for _ in range(64)])
    theirs = model.predict(seen if normaliser is None else normaliser.normalize_obs(seen), deterministic=True)[0]
    ours = network(seen, np.zeros((len(seen), network.memory_size), np.float32))
    if isinstance(model.action_space, spaces.Box):
        alike = np.allclose(ours.clip(-1, 1), theirs, atol=1e-3)
    else:
        alike = np.allclose(ours[np.arange(len(ours)), theirs], ours.max(axis=1), rtol=1e-3, atol=1e-4)
    if not alike:
        raise InputError("this model's policy does more than its layers show; export it as an .onnx file instead")
