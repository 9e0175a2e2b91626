"""The `[sb3]` section of a training config."""

from typing import Annotated, Literal

from pydantic import Field

from guesszoo.files.config import Settings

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
    net_arch: _Widths = (64, 64)
    value_arch: _Widths | None = None  # the value network's, if not the same
    activation: Literal["tanh", "relu"] = "tanh"
    log_std_init: float = Field(-2.0, ge=-10, le=2)  # continuous actions only
