"""Stable-Baselines3's algorithms, in one seat against fixed opponents.

It also runs by itself: python -m guesszoo_training.sb3 CONFIG FOLDER
"""

import io
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from guesszoo.errors import require
from guesszoo_training.algorithms.sb3.settings import SB3Settings
from guesszoo_training.nn.actor import Actor
from guesszoo_training.nn.optimising import seeded
from guesszoo_training.nn.own_network import OwnNetwork
from guesszoo_training.nn.saved_state import pack
from guesszoo_training.nn.scaling import Scaling
from guesszoo_training.run import Run, State, diverged

require("sb3_contrib", "train")
from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402
from stable_baselines3.common.utils import ConstantSchedule  # noqa: E402

from guesszoo_training.algorithms.sb3.conversion import export_model  # noqa: E402
from guesszoo_training.algorithms.sb3.models import build_model, takes_any_start  # noqa: E402

ZIP = "model.zip"
_REPLAY_COLUMNS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
_SHORTEST_LEG = 128  # steps of each env between checkpoints, so that most games reach their end
_SHORTEST_REPORT = 32  # steps of each env between reports, for the algorithms that update after a few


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


def rehearse(run: Run, settings: SB3Settings) -> None:
    """Refuse a network that cannot be built or saved, before a run folder is made."""
    if run.start and not takes_any_start(run, settings):
        run.start.twin_folder  # noqa: B018
    if run.start or run.config.network:
        with seeded(0):
            export_model(build_model(run, settings))


def learn(run: Run, settings: SB3Settings) -> None:
    config, model = run.config, build_model(run, settings)
    env = model.get_env()
    model.num_timesteps, model.learning_starts = run.steps, run.steps + settings.learning_starts
    if state := run.resume(model.policy, *_optimizers(model)):
        _restore_rest(model, state)
    else:
        _fit_scaling(run, settings, model.policy)

    moves = settings.n_steps * (1 if settings.algorithm == "ppo" else math.ceil(_SHORTEST_REPORT / settings.n_steps))
    while model.num_timesteps < config.steps:
        # Each leg draws its own deals and noise, so a resumed run ends exactly where an unbroken one does.
        model.set_random_seed(run.stream("actions", model.num_timesteps) % 2**32)
        env.seed(run.stream("deals", model.num_timesteps))
        model.set_env(env, force_reset=True)
        end = run.next_save(_SHORTEST_LEG * settings.n_envs)
        while (before := model.num_timesteps) < end:
            _follow_schedules(model, settings, 1 - before / config.steps)
            tally, began = Tally(), time.perf_counter()
            with _unchecked_distributions():
                model.learn(
                    min(moves * settings.n_envs, end - before), tally, log_interval=None, reset_num_timesteps=False
                )
            if not all(parameter.isfinite().all() for parameter in model.policy.parameters()):
                raise diverged(model.num_timesteps)
            speed = {"time/fps": (model.num_timesteps - before) / (time.perf_counter() - began)}
            run.log(model.num_timesteps, tally.figures() | model.logger.name_to_value | speed)
        _save(run, model)


def _optimizers(model: Any) -> list[torch.optim.Optimizer]:
    if hasattr(model, "critic"):
        return [model.actor.optimizer, model.critic.optimizer, model.ent_coef_optimizer]
    return [model.policy.optimizer]


def _fit_scaling(run: Run, settings: SB3Settings, policy: torch.nn.Module) -> None:
    sample, fitted, unfitted = run.sample_observations(), set(), set()
    for module in policy.modules():
        if isinstance(module, Actor):  # its own scaling belongs to its weights
            module.rescale(sample)
            fitted |= set(module.modules())
        elif isinstance(module, OwnNetwork) and not module.standardise:
            unfitted.add(module.scaling)
        elif isinstance(module, Scaling) and module not in fitted:
            if module not in unfitted:
                module.fit(sample)
            module.scale *= torch.from_numpy(settings.scales(run.setting.layouts[run.view]))


def _follow_schedules(model: Any, settings: SB3Settings, left: float) -> None:
    """`left` falls from 1 to 0 over the run."""
    model.lr_schedule = ConstantSchedule(settings.learning_rate * (left if settings.anneal else 1))
    if settings.algorithm == "dqn":
        early, last = max(1 - (1 - left) / settings.exploration_fraction, 0), settings.exploration_final_eps
        model.exploration_rate = last + early * (1 - last)
        model.exploration_schedule = ConstantSchedule(model.exploration_rate)
    if settings.anneal_noise and hasattr(model.policy, "log_std"):
        # Wide noise teaches best, since it smooths the scores, but narrow noise plays best.
        model.policy.log_std.requires_grad_(False).fill_(model.policy.log_std_init + math.log(left) / 2)


def _save(run: Run, model: Any) -> None:
    layers, weights, greedy = export_model(model)
    run.acting |= {"deterministic": True} if greedy else {}
    arrays, extra = pack(model.policy, *_optimizers(model)), {}
    if hasattr(model, "log_ent_coef"):
        arrays["log_ent_coef"] = model.log_ent_coef.detach().numpy()
    buffer = getattr(model, "replay_buffer", None)
    if buffer is not None and model.num_timesteps < run.config.steps:  # it is large, so a finished run drops it
        arrays |= {f"replay.{name}": getattr(buffer, name)[: buffer.size()] for name in _REPLAY_COLUMNS}
        extra = {"position": buffer.pos, "full": buffer.full, "learning_starts": model.learning_starts}
    zipped = io.BytesIO()
    model.save(zipped, exclude=["_last_obs", "_last_original_obs"])
    run.save(State(model.num_timesteps, arrays, extra), layers, weights, {ZIP: zipped.getvalue()})


def _restore_rest(model: Any, state: State) -> None:
    """What `_save` keeps beside the policy and its optimisers."""
    if "log_ent_coef" in state.arrays:
        model.log_ent_coef.data.copy_(torch.tensor(state.arrays["log_ent_coef"]))
    if state.extra:
        buffer, model.learning_starts = model.replay_buffer, state.extra["learning_starts"]
        buffer.pos, buffer.full = state.extra["position"], state.extra["full"]
        for name in _REPLAY_COLUMNS:
            getattr(buffer, name)[: buffer.size()] = state.arrays[f"replay.{name}"]


@contextmanager
def _unchecked_distributions() -> Iterator[None]:
    """Torch's checks of every distribution's arguments cost time, and `learn` catches divergence itself."""
    before = torch.distributions.Distribution._validate_args
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.distributions.Distribution.set_default_validate_args(before)
