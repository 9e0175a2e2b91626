"""Stable-Baselines3's PPO, or MaskablePPO where actions have a mask, in one seat against fixed opponents.

It also runs by itself: python -m guesszoo_training.sb3 CONFIG FOLDER
"""

import io
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import require
from guesszoo_baselines.one_seat.games import OneSeat, seeds_from
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv
from guesszoo_training.algorithms.sb3.settings import SB3Settings
from guesszoo_training.nn.export import export
from guesszoo_training.nn.saved_state import pack, unpack
from guesszoo_training.run import Run, State, diverged
from guesszoo_training.trainer import train

require("sb3_contrib", "train")
from sb3_contrib import MaskablePPO  # noqa: E402
from stable_baselines3 import PPO  # noqa: E402
from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402
from stable_baselines3.common.logger import Logger  # noqa: E402
from stable_baselines3.common.utils import ConstantSchedule  # noqa: E402

from guesszoo_training.algorithms.sb3.policy import MaskedPolicy, Trunk  # noqa: E402

ZIP = "model.zip"
_SHORTEST_LEG = 128  # steps of each env between checkpoints, so that most games reach their end
_PASSED_ON = {
    "n_steps", "batch_size", "n_epochs", "learning_rate", "gamma", "gae_lambda", "clip_range", "ent_coef", "vf_coef",
    "max_grad_norm",
}  # fmt: skip


class Tally(BaseCallback):
    """The games that ended during one rollout."""

    def __init__(self) -> None:
        super().__init__()
        self._games: list[tuple[float, float, int]] = []

    def _on_step(self) -> bool:
        ended = [self.locals["infos"][row] for row in np.flatnonzero(self.locals["dones"]).tolist()]
        self._games += [(info["share"], info["episode"]["r"], info["episode"]["l"]) for info in ended]
        return True

    def figures(self) -> dict[str, float]:
        names = ("rollout/win_rate", "rollout/ep_rew_mean", "rollout/ep_len_mean")
        return dict(zip(names, np.mean(self._games, axis=0).tolist(), strict=True)) if self._games else {}


def learn(run: Run) -> None:
    config, settings = run.config, run.config.sb3
    assert settings is not None
    env = OneSeatVecEnv(config.game, settings.n_envs, config.opponents, **config.env)
    model = _build(env, settings, run.stream("weights") % 2**32)
    policy = model.policy
    if state := run.restore():
        unpack(state.arrays, policy, policy.optimizer)
        model.num_timesteps = state.steps
    else:
        scaling = policy.features_extractor.layers[0]
        scaling.fit(_sample_observations(run))
        scaling.scale *= torch.from_numpy(settings.scales(run.setting.layouts[run.view]))

    rollout = settings.n_envs * settings.n_steps
    leg = max(config.checkpoint_every, _SHORTEST_LEG * settings.n_envs)
    while model.num_timesteps < config.steps:
        # Each leg draws its own deals and noise, so a resumed run ends exactly where an unbroken one does.
        model.set_random_seed(run.stream("actions", model.num_timesteps) % 2**32)
        env.seed(run.stream("deals", model.num_timesteps))
        model.set_env(env, force_reset=True)
        end = min(model.num_timesteps + leg, config.steps)
        while model.num_timesteps < end:
            _follow_schedules(model, settings, 1 - model.num_timesteps / config.steps)
            tally, began = Tally(), time.perf_counter()
            with _unchecked_distributions():
                model.learn(rollout, tally, log_interval=None, reset_num_timesteps=False)
            if not all(parameter.isfinite().all() for parameter in policy.parameters()):
                raise diverged(model.num_timesteps)
            speed = {"time/fps": rollout / (time.perf_counter() - began)}
            run.log(model.num_timesteps, tally.figures() | model.logger.name_to_value | speed)
        _save(run, model)


def _build(env: OneSeatVecEnv, settings: SB3Settings, seed: int) -> Any:
    activation = nn.Tanh if settings.activation == "tanh" else nn.ReLU
    policy = {
        "features_extractor_class": Trunk,
        "features_extractor_kwargs": {"widths": settings.shared_arch, "activation": activation},
        "net_arch": {
            "pi": list(settings.net_arch),
            "vf": list(settings.net_arch if settings.value_arch is None else settings.value_arch),
        },
        "activation_fn": activation,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    given: dict[str, Any] = settings.model_dump(include=_PASSED_ON) | {"seed": seed, "device": "cpu"}
    if env.has_attr("action_masks"):
        model: Any = MaskablePPO(MaskedPolicy, env, policy_kwargs=policy, **given)
    else:
        model = PPO("MlpPolicy", env, policy_kwargs=policy | {"log_std_init": settings.log_std_init}, **given)
    model.set_logger(Logger(None, []))
    return model


def _follow_schedules(model: Any, settings: SB3Settings, left: float) -> None:
    """`left` falls from 1 to 0 over the run."""
    model.lr_schedule = ConstantSchedule(settings.learning_rate * (left if settings.anneal else 1))
    if settings.anneal_noise and hasattr(model.policy, "log_std"):
        # Wide noise teaches best, since it smooths the scores, but narrow noise plays best.
        model.policy.log_std.requires_grad_(False).fill_(settings.log_std_init + math.log(left) / 2)


def _sample_observations(run: Run) -> Array:
    """From aimless play, to set the scale of the inputs."""
    games = OneSeat(run.config.game, 128, run.config.opponents, **run.config.env)
    games.reset(seeds_from(run.stream("scaling"), 128))
    chance, seen = np.random.default_rng(run.stream("scaling")), []
    for _ in range(64):
        observations, masks = games.observe()
        seen.append(observations)
        actions = (chance.random(masks.shape) * masks).argmax(axis=1) if games.discrete else chance.normal(0, 0.1, 128)
        outcome = games.step(actions)
        games.deal(np.flatnonzero(outcome.terminated | outcome.truncated))
    return np.concatenate(seen)


def _save(run: Run, model: Any) -> None:
    policy = model.policy
    chain = [*policy.features_extractor.layers, *policy.mlp_extractor.policy_net, policy.action_net]
    layers, weights = export(chain, getattr(policy, "log_std", None))
    zipped = io.BytesIO()
    model.save(zipped, exclude=["_last_obs"])
    run.save(State(model.num_timesteps, pack(policy, policy.optimizer), {}), layers, weights, {ZIP: zipped.getvalue()})


@contextmanager
def _unchecked_distributions() -> Iterator[None]:
    """Torch's checks of every distribution's arguments cost time, and `learn` catches divergence itself."""
    before = torch.distributions.Distribution._validate_args
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.distributions.Distribution.set_default_validate_args(before)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(train(sys.argv[1], sys.argv[2]))
