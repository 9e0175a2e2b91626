"""The `[sb3]` section of a training config."""

import fnmatch
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.layout import Layout
from guesszoo.options import suggest
from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.limits import MAX_EPOCHS, MAX_ROLLOUT, Widths, check_memory, check_rollout
from guesszoo_training.tables import Matchup

# Where an algorithm's defaults differ from PPO's.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "a2c": {"n_envs": 256, "n_steps": 8, "learning_rate": 3e-3},
    "recurrent_ppo": {"n_envs": 128, "n_steps": 16, "batch_size": 512},
    "dqn": {"n_envs": 128, "n_steps": 2, "batch_size": 256, "learning_rate": 1e-3, "gamma": 0.9, "activation": "relu"},
    "sac": {"n_envs": 128, "n_steps": 2, "batch_size": 256, "learning_rate": 1e-3, "gamma": 0.7, "activation": "relu"},
}
_ON_POLICY = ("ppo", "a2c", "recurrent_ppo")
_ONLY_FOR = {
    **dict.fromkeys(("gae_lambda", "ent_coef", "vf_coef", "log_std_init", "anneal_noise"), _ON_POLICY),
    **dict.fromkeys(("batch_size", "n_epochs"), ("ppo", "recurrent_ppo", "dqn", "sac")),
    **dict.fromkeys(("buffer_size", "learning_starts", "tau"), ("dqn", "sac")),
    **dict.fromkeys(("exploration_fraction", "exploration_final_eps"), ("dqn",)),
    "clip_range": ("ppo", "recurrent_ppo"),
    "max_grad_norm": (*_ON_POLICY, "dqn"),
    "value_arch": (*_ON_POLICY, "sac"),
    "memory_size": ("recurrent_ppo",),
    "target_entropy": ("sac",),
}


class SB3Settings(AlgorithmSettings):
    """Names that SB3 has mean what they mean there."""

    takes = ("init", "network", "scenarios", "learner")
    shaping = ("algorithm", "net_arch", "shared_arch", "value_arch", "activation", "memory_size", "input_scales")

    algorithm: Literal["ppo", "a2c", "dqn", "sac", "recurrent_ppo"] = "ppo"
    n_envs: int = Field(512, ge=1, le=2**20)
    n_steps: int = Field(32, ge=2)  # moves of each game between updates
    batch_size: int = Field(2048, ge=2)
    n_epochs: int = Field(2, ge=1, le=MAX_EPOCHS)  # dqn and sac: how often a step is learned from, on average
    learning_rate: float = Field(2e-3, gt=0)
    anneal: bool = True  # the learning rate falls in a straight line, to zero at the end of the run
    gamma: float = Field(0.99, ge=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    clip_range: float = Field(0.2, gt=0)
    ent_coef: float = Field(0.0, ge=0)
    vf_coef: float = Field(0.5, ge=0)
    max_grad_norm: float = Field(0.5, gt=0)
    shared_arch: Widths = ()  # layers that policy and value share, before those of each
    net_arch: Widths = (64, 64)
    value_arch: Widths | None = None  # the value network's, if not the same
    activation: Literal["tanh", "relu"] = "tanh"
    log_std_init: float = Field(-2.0, ge=-10, le=2)  # continuous actions only
    anneal_noise: bool = False  # their noise is not learned, but falls with the root of the share of steps left
    # Inputs are standardised and then multiplied by these, by segment name or pattern. Later entries win.
    input_scales: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)

    memory_size: int = Field(64, ge=1, le=8192)  # recurrent_ppo: the units of its LSTMs
    buffer_size: int = Field(200_000, ge=1, le=MAX_ROLLOUT)
    learning_starts: int = Field(2000, ge=0)  # steps
    tau: float = Field(0.02, gt=0, le=1)  # how far the target network follows: after each move, or in sac each update
    exploration_fraction: float = Field(0.3, gt=0, le=1)
    exploration_final_eps: float = Field(0.05, ge=0, le=1)
    target_entropy: float = Field(-2.0, ge=-20, le=2)

    @model_validator(mode="before")
    @classmethod
    def _with_algorithms_defaults(cls, data: Any) -> Any:
        algorithm = data.get("algorithm") if isinstance(data, Mapping) else None
        return {**_DEFAULTS.get(algorithm, {}), **data} if isinstance(algorithm, str) else data

    @property
    def off_policy(self) -> bool:
        return self.algorithm in ("dqn", "sac")

    def idle_keys(self, setting: Game, given: Collection[str]) -> list[str]:
        idle = {key for key, users in _ONLY_FOR.items() if self.algorithm not in users}
        if setting.mask_size(setting.views[0]):
            idle |= {"log_std_init", "anneal_noise"}
        elif self.anneal_noise:
            idle.add("ent_coef")  # the noise alone decides the entropy
        if "init" in given and self.algorithm in ("ppo", "a2c"):
            idle.add("log_std_init")
        if "network" in given and "init" not in given:
            idle.add("shared_arch")
        usual = type(self).model_validate({"algorithm": self.algorithm})
        return sorted(key for key in idle if getattr(self, key) != getattr(usual, key))

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        view = setting.views[0]
        self.scales(setting.layouts[view])
        check_rollout("sb3.n_envs and n_steps", self.n_envs * self.n_steps)
        check_rollout("sb3.batch_size", self.batch_size * self.off_policy)
        if self.off_policy and bool(setting.mask_size(view)) != (discrete := self.algorithm == "dqn"):
            views = [each for each in setting.all_views if each not in setting.question_views]
            fitting = " or ".join(repr(each) for each in views if bool(setting.mask_size(each)) == discrete)
            advice = f"set env.{setting.view_option} to {fitting}" if fitting else f"{setting.name} has none"
            raise ValueError(f"{self.algorithm} needs {'discrete' if discrete else 'continuous'} actions; {advice}")

    def check_machine(self, setting: Game) -> None:
        each = 4 * setting.layouts[setting.views[0]].size + 100
        if self.off_policy:
            check_memory("sb3.buffer_size and batch_size", 2 * each * (self.buffer_size + self.batch_size))
        else:
            each += 16 * self.memory_size * (self.algorithm == "recurrent_ppo")
            check_memory("sb3.n_envs and n_steps", 2 * each * self.n_envs * self.n_steps)

    def scales(self, layout: Layout) -> Array:
        """One factor for each value of an observation."""
        scales = np.ones(layout.size, np.float32)
        for pattern, scale in self.input_scales.items():
            if not (names := fnmatch.filter(layout.slices, pattern)):
                raise InputError(f"sb3.input_scales: no segment is called {pattern!r}{suggest(pattern, layout.slices)}")
            for name in names:
                scales[layout.slices[name]] = scale
        return scales
