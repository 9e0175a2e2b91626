"""A Stable-Baselines3 model as a checkpoint, which plays without torch."""

import contextlib
import os
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.outputs import check_outputs, output_file
from guesszoo.game import Game
from guesszoo.registry import game_class
from guesszoo.seeds import hashed
from guesszoo_baselines.networks.checkpoint import Checkpoint, infer_fit, save_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.networks.policy import Policy
from guesszoo_baselines.networks.probe import real_observations
from guesszoo_baselines.one_seat.sb3_wrappers import check_last_observations, check_wrappers, read_normaliser
from guesszoo_evaluation import evaluate
from guesszoo_training.algorithms.sb3.policy import FineTuning, OwnTrunk, Trunk
from guesszoo_training.nn.actor import export_policy
from guesszoo_training.nn.export import is_layer
from guesszoo_training.nn.scaling import Scaling

_CHOICE_GAMES = 2000  # for each way of playing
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
        chain = _extractor(policy.pi_features_extractor)
        chain += [policy.lstm_actor] if hasattr(policy, "lstm_actor") else []
        chain += [middle.actor if isinstance(middle, FineTuning) else getattr(middle, "policy_net", _Latent(middle))]
        chain += [policy.action_net, *[nn.Tanh()] * policy.squash_output]
        log_std = None if getattr(policy, "use_sde", False) else getattr(policy, "log_std", None)
    else:
        raise InputError(f"{type(model).__name__} is not supported; PPO, A2C, DQN, SAC, TD3 and their variants are")
    if normaliser is not None and normaliser.norm_obs:
        chain = [*_normalising(normaliser), *chain]
    if hasattr(policy, "lstm_actor"):
        chain = _with_memory(chain, policy.lstm_actor, policy.action_net)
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


def _with_memory(chain: list[nn.Module], lstm: nn.LSTM, head: nn.Module) -> list[nn.Module]:
    """Where a checkpoint has no layers for the LSTM or what follows it, all up to the head becomes one ONNX graph."""
    start, end = chain.index(lstm), chain.index(head)
    later = [part for module in chain[start:] for part in module.modules() if type(part) is not nn.Sequential]
    if all(map(is_layer, later)):
        return chain
    return [_Recurrent(chain[:start], lstm, chain[start + 1 : end]), *chain[end:]]


class _Recurrent(nn.Module):
    """One step through an LSTM and the modules around it. The memory holds each layer's hidden state, then its cell."""

    def __init__(self, before: list[nn.Module], lstm: nn.LSTM, after: list[nn.Module]) -> None:
        super().__init__()
        self.before, self.lstm, self.after = nn.Sequential(*before), lstm, nn.Sequential(*after)
        self.memory_size = 2 * lstm.num_layers * lstm.hidden_size

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        states = memory.reshape(-1, 2 * self.lstm.num_layers, self.lstm.hidden_size).transpose(0, 1)
        hidden, cell = (half.contiguous() for half in torch.split(states, self.lstm.num_layers))
        outputs, (hidden, cell) = self.lstm(self.before(observations)[None], (hidden, cell))
        return self.after(outputs[0]), torch.cat([hidden, cell]).transpose(0, 1).reshape(-1, self.memory_size)


def _normalising(normaliser: Any) -> list[nn.Module]:
    scaling = Scaling(len(normaliser.obs_rms.mean))
    scaling.centre.copy_(torch.tensor(normaliser.obs_rms.mean))
    scaling.scale.copy_(torch.tensor((normaliser.obs_rms.var + normaliser.epsilon) ** -0.5))
    return [scaling, nn.Hardtanh(-normaliser.clip_obs, normaliser.clip_obs)]


def save_model(model: Any, path: str | os.PathLike[str], game: str, normaliser: Any, options: dict[str, Any]) -> None:
    """Write the checkpoint only if it plays as the model did in its own env."""
    table = {key: value for key, value in options.items() if key not in _ONE_SEAT_KEYS}
    setting, space = game_class(game)(**table), getattr(model, "observation_space", None)
    if not (hasattr(model, "policy") and isinstance(space, spaces.Box) and len(space.shape) == 1):
        raise InputError("export_sb3 takes a loaded SB3 model whose observations are those of a one-seat env")
    if os.fspath(path).lower().endswith(".onnx"):
        raise InputError("an agent file is no .onnx file; end its name with .safetensors")
    check_outputs({"checkpoint": path})
    fit = _fit_of(model, setting, options)
    table |= {"num_players": setting.num_players, setting.view_option: fit["view"]}
    normaliser = model.get_vec_normalize_env() if normaliser is None else read_normaliser(normaliser, space.shape[0])
    real, _ = real_observations(setting, fit["view"])
    check_wrappers(model, game, table | {"masks": fit.get("masks", True)})
    check_last_observations(model, normaliser, np.concatenate(real), space)
    layers, weights, greedy = export_model(model, normaliser)
    _compare(model, normaliser, Network(layers, weights), real)
    notes = {"algorithm": type(model).__name__, "steps": int(model.num_timesteps)}
    checkpoint = Checkpoint(game, table, fit | {"deterministic": greedy}, layers, weights, notes)
    with contextlib.suppress(InputError):  # it cannot sample, or `evaluate` does not play such a table
        checkpoint = _played_best(checkpoint, setting)
    with output_file(path, "checkpoint"):
        save_checkpoint(path, checkpoint)


def _played_best(checkpoint: Checkpoint, setting: Game) -> Checkpoint:
    """Greedy or sampled, whichever wins more against the default opponent, on deals that no evaluation draws."""
    options = {key: value for key, value in checkpoint.options.items() if key != setting.view_option}

    def win_rate(played: Checkpoint) -> float:
        agent, seed = Policy(setting, 0, played), hashed("guesszoo export")
        return evaluate(agent, setting.name, games=_CHOICE_GAMES, seed=seed, reference=False, **options).win_rate

    return max((checkpoint.played(greedy=greedy) for greedy in (False, True)), key=win_rate)


def _fit_of(model: Any, setting: Game, options: dict[str, Any]) -> dict[str, Any]:
    """The sizes of the model's spaces tell its view, and the spaces must then be those of that view."""
    seen, actions = model.observation_space, model.action_space
    fit = infer_fit(setting, seen.shape[0], spaces.flatdim(actions), "the model")
    view, option = fit["view"], setting.view_option
    if options.get(option, view) != view:
        raise InputError(f"the model's spaces are those of {option}={view!r}, not {options[option]!r}")
    if setting.mask_size(view) and options.get("masks") is False:
        fit["masks"] = False
    layout = setting.layouts[view]
    if not (np.array_equal(seen.low, layout.low) and np.array_equal(seen.high, layout.high)):
        raise InputError(
            "the model's observations have other bounds than this table's. Pass the options of its env; a model "
            "whose observations a wrapper rescaled cannot be exported"
        )
    own = spaces.Discrete(setting.maskless_size(view)) if fit.get("masks") is False else setting.action_space(view)
    if actions != own:
        raise InputError(f"the model's actions are {actions}, not {own}; train it without a wrapper that maps them")
    return fit


def _compare(model: Any, normaliser: Any, network: Network, real: Array) -> None:
    """A policy class of the user's own may do anything, so the result is held against the model's own moves."""
    state, memory = None, np.zeros((real.shape[1], network.memory_size), np.float32)
    for seen in real:
        given = seen if normaliser is None else normaliser.normalize_obs(seen)
        theirs, state = model.predict(given, state, deterministic=True)
        ours = network(seen, memory)
        if isinstance(model.action_space, spaces.Box):
            alike = np.allclose(ours.clip(-1, 1), theirs, atol=1e-3)
        else:
            alike = np.allclose(ours[np.arange(len(ours)), theirs], ours.max(axis=1), rtol=1e-3, atol=1e-4)
        if not alike:
            raise InputError("this model's policy does more than its layers show; export it as an .onnx file instead")
