"""The `[people]` section of a training config."""

from typing import Annotated

from pydantic import AfterValidator, Field

from guesszoo.files.config import Settings
from guesszoo.game import Game


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("a range is written [low, high]")
    return ends


Share = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[float, Field(ge=0, le=3)]
Shift = Annotated[float, Field(ge=-3, le=3)]
Shares = Annotated[tuple[Share, Share], AfterValidator(_ordered)]
Factors = Annotated[tuple[Factor, Factor], AfterValidator(_ordered)]
Shifts = Annotated[tuple[Shift, Shift], AfterValidator(_ordered)]


class Populations(Settings):
    """Ranges from which each population draws, evenly, how it differs from `env.knowledge` and from `opponents`."""

    extra_bias: Shifts = (0.0, 0.08)
    bias_growth: Shares = (0.0, 1.0)  # a question's bias grows with its spread to this power
    scale_factor: Factors = (0.65, 1.25)
    tails_factor: Factors = (0.6, 1.6)
    finer: Shifts = (-0.4, 1.0)  # each finer way of rounding gains e to this power on the one before
    extra_keep: Shares = (0.0, 0.15)
    extra_adopt: Shares = (0.0, 0.1)
    follow_factor: Factors = (0.5, 1.3)  # on `up` and `down`
    noise_factor: Factors = (0.4, 1.1)
    strangers: Share = 0.35  # the share of populations that hear other people than those at their table
    talking: Share = 0.35  # the share of the rest that talk, and so know more than the numbers:
    tips: Shares = (0.0, 0.4)  # the share of what they hear that is near the answer
    agreement: Shares = (0.0, 0.4)  # the share of them that write the number on which the table settled


class PeopleSettings(Settings):
    batch_size: int = Field(128, ge=1, le=2**14)  # decisions
    outcomes: int = Field(4, ge=1, le=1024)  # answers and rivals' revisions drawn for each decision
    first_cards: Share = 0.6  # the share of decisions like those of `guesszoo humans`; the rest are from mid-game
    learning_rate: float = Field(5e-3, gt=0)  # falls in a straight line to zero
    entropy: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]] = (0.1, 0.003)  # first and last
    net_arch: tuple[Annotated[int, Field(ge=1, le=1024)], ...] = (48, 48)
    populations: Populations = Populations()

    def check_table(self, setting: Game) -> None:
        if not setting.options.get("honest") or setting.views[0] != "discrete":
            raise ValueError("the algorithm 'people' needs records, with env.honest true and env.action_mode discrete")
