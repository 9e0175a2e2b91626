"""SB3's models, built from a config."""

import warnings
from typing import Any

from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.logger import Logger
from torch import nn

from guesszoo.errors import InputError
from guesszoo_training.algorithms.sb3.policy import FineTunedMaskedPolicy, FineTunedPolicy, OwnTrunk, Trunk
from guesszoo_training.algorithms.sb3.settings import SB3Settings
from guesszoo_training.run import Run

_A2C_KEYS = {"n_steps", "learning_rate", "gamma", "gae_lambda", "ent_coef", "vf_coef", "max_grad_norm"}
_PPO_KEYS = {*_A2C_KEYS, "batch_size", "n_epochs", "clip_range"}
_REPLAY_KEYS = {"learning_rate", "gamma", "batch_size", "buffer_size", "tau"}


def takes_any_start(run: Run, settings: SB3Settings) -> bool:
    """Whether the model is built around the network in `init`. If not, that must be a run of the same settings."""
    return settings.algorithm == "ppo" or (settings.algorithm == "a2c" and not run.setting.mask_size(run.view))


def build_model(run: Run, settings: SB3Settings) -> Any:
    env = run.vec_env(settings.n_envs, masks=settings.algorithm == "ppo")  # only MaskablePPO heeds them
    policy, discrete = _policy_keywords(run, settings), bool(run.setting.mask_size(run.view))
    given: dict[str, Any] = {"policy_kwargs": policy, "seed": run.stream("weights") % 2**32, "device": "cpu"}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of environments used is greater")  # DQN's target follows softly
        model = (_off_policy if settings.off_policy else _on_policy)(settings, env, discrete, given)
    if run.config.network and "actor" not in policy and not settings.off_policy:
        model.policy.action_net.weight.data *= 0.01  # as SB3's own initialisation does, which would undo the user's
    model.set_logger(Logger(None, []))
    return model


def _policy_keywords(run: Run, settings: SB3Settings) -> dict[str, Any]:
    config, activation = run.config, nn.Tanh if settings.activation == "tanh" else nn.ReLU
    own, value = list(settings.net_arch), settings.net_arch if settings.value_arch is None else settings.value_arch
    policy: dict[str, Any] = {"activation_fn": activation, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    critic = "qf" if settings.off_policy else "vf"
    policy["net_arch"] = own if settings.algorithm == "dqn" else {"pi": own, critic: list(value)}
    if run.start and takes_any_start(run, settings) and (actor := run.starting_network()):
        if actor.memory_size:
            raise InputError(f"{run.start.who} has a memory, which {settings.algorithm} cannot train; selfplay can")
        if "log_std" in run.start.checkpoint.weights:
            policy["log_std_init"] = run.start.checkpoint.weights["log_std"].item()
        return policy | {"actor": actor, "net_arch": {"pi": [], "vf": [*settings.shared_arch, *value]}}
    if not config.network:
        trunk: dict[str, Any] = {"widths": settings.shared_arch, "activation": activation}
        return policy | {"features_extractor_class": Trunk, "features_extractor_kwargs": trunk}
    trunk = {
        "network": config.network_class,
        "options": config.network_options or {},
        "layout": run.setting.layouts[run.view],
    }
    policy |= {} if settings.off_policy else {"ortho_init": False}
    return policy | {"features_extractor_class": OwnTrunk, "features_extractor_kwargs": trunk}


def _on_policy(settings: SB3Settings, env: Any, discrete: bool, given: dict[str, Any]) -> Any:
    policy = given["policy_kwargs"]
    if not discrete:
        policy.setdefault("log_std_init", settings.log_std_init)
    plain = FineTunedPolicy if "actor" in policy else "MlpPolicy"
    if settings.algorithm == "a2c":
        return A2C(
            plain, env, use_rms_prop=False, normalize_advantage=True, **settings.model_dump(include=_A2C_KEYS), **given
        )
    given |= settings.model_dump(include=_PPO_KEYS)
    if settings.algorithm == "recurrent_ppo":
        policy["lstm_hidden_size"] = settings.memory_size
        return RecurrentPPO("MlpLstmPolicy", env, **given)
    if discrete:
        return MaskablePPO(FineTunedMaskedPolicy if "actor" in policy else "MlpPolicy", env, **given)
    return PPO(plain, env, **given)


def _off_policy(settings: SB3Settings, env: Any, discrete: bool, given: dict[str, Any]) -> Any:
    updates = max(round(settings.n_epochs * settings.n_envs * settings.n_steps / settings.batch_size), 1)
    given |= settings.model_dump(include=_REPLAY_KEYS) | {"train_freq": settings.n_steps, "gradient_steps": updates}
    if discrete:
        return DQN("MlpPolicy", env, target_update_interval=1, max_grad_norm=settings.max_grad_norm, **given)
    return SAC("MlpPolicy", env, ent_coef="auto_0.1", target_entropy=settings.target_entropy, **given)
