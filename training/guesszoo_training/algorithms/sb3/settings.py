"""The `[sb3]` section of a training config."""

import fnmatch
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.config import Settings
from guesszoo.layout import Layout
from guesszoo.options import suggest

_Widths = tuple[Annotated[int, Field(ge=1, le=8192)], ...]


class SB3Settings(Settings):
    """Names that SB3's PPO has mean what they mean there."""

    n_envs: int = Field(512, ge=1, le=2**20)
    n_steps: int = Field(32, ge=2)
    batch_size: int = Field(2048, ge=2)
    n_epochs: int = Field(2, ge=1)
    learning_rate: float = Field(2e-3, gt=0)
    anneal: bool = True  # the learning rate falls in a straight line, to zero at the end of the run
    gamma: float = Field(0.99, ge=0, le=1)
    gae_lambda: float = Field(0.9, ge=0, le=1)
    clip_range: float = Field(0.2, gt=0)
    ent_coef: float = Field(0.0, ge=0)
    vf_coef: float = Field(0.5, ge=0)
    max_grad_norm: float = Field(0.5, gt=0)
    shared_arch: _Widths = ()  # layers that policy and value share, before those of each
    net_arch: _Widths = (64, 64)
    value_arch: _Widths | None = None  # the value network's, if not the same
    activation: Literal["tanh", "relu"] = "tanh"
    log_std_init: float = Field(-2.0, ge=-10, le=2)  # continuous actions only
    anneal_noise: bool = False  # their noise is not learned, but falls with the root of the share of steps left
    # Inputs are standardised and then multiplied by these, by segment name or pattern. Later entries win.
    input_scales: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)

    def scales(self, layout: Layout) -> Array:
        """One factor for each value of an observation."""
        scales = np.ones(layout.size, np.float32)
        for pattern, scale in self.input_scales.items():
            if not (names := fnmatch.filter(layout.slices, pattern)):
                raise InputError(f"sb3.input_scales: no segment is called {pattern!r}{suggest(pattern, layout.slices)}")
            for name in names:
                scales[layout.slices[name]] = scale
        return scales
