"""The `[settings]` of the people recipe."""

from typing import Annotated

from pydantic import AfterValidator, Field

from guesszoo.files.config import Settings
from guesszoo.game import Game
from guesszoo_training import AlgorithmSettings
from guesszoo_training.limits import Widths
from guesszoo_training.tables import Matchup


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


class Crowds(Settings):
    """In `spread` mode: ranges from which each table draws, evenly, what kind of crowd it comes from.

    A spread is that of one person's error, in log10. "Fitted" figures are those of `env.knowledge` and `opponents`.
    """

    tight: Share = 0.3  # the share of crowds whose spread is from `tight_spread`, as when they guess years
    tight_spread: Shifts = (-3.0, -1.0)  # its log10
    wide_spread: Shifts = (-0.4, 0.2)  # for the others: log10 of a factor on the fitted spread
    question_sd: Shares = (0.3, 0.7)  # of the spread's natural log, like the next two
    skill_sd: Shares = (0.0, 0.35)
    personal_sd: Shares = (0.1, 0.5)
    tails_factor: Factors = (1.2, 3.0)
    skew: Shifts = (-0.2, 0.2)  # errors upward grow by e to this power, and those downward shrink by it
    blunders: Shares = (0.0, 0.03)  # the share of first estimates that are off by orders of magnitude
    knowing: Share = 0.15  # the share of crowds in which some know the answer:
    knowers: Shares = (0.0, 0.1)
    insight: Factors = (0.5, 1.4)  # in spreads: the SD of a part of the shared error from which insiders are free
    insiders: Shares = (0.2, 0.5)  # their share in wide crowds
    fitted_bias: Factor = 0.7  # the factor on the fitted bias, which wide crowds have on average and tight ones lack
    extra_bias: Shifts = (-0.6, 0.6)  # in spreads
    bias_sd_factor: Factors = (0.1, 1.0)
    bias_growth: Shares = (0.3, 1.0)  # a question's bias grows with its spread to this power
    rounding: Shifts = (-1.0, 0.1)  # log10 of the usual step that a person rounds to, in spreads
    precise: Share = 0.1  # the share of crowds that round no more than the answer is, as when they move a slider
    follow_factor: Factors = (0.6, 1.6)
    lopsided: Factors = (0.0, 1.2)  # the factor on the fitted gap between following upward and downward
    self_knowledge: Shares = (0.0, 1.0)  # a person's weight on advice grows with their own spread to this power
    noise_factor: Factors = (0.3, 1.2)
    extra_keep: Shares = (0.0, 0.1)
    extra_adopt: Shares = (0.0, 0.1)
    strangers: Share = 0.45  # the share of crowds that hear other people than those at their table
    informed: Share = 0.7  # the share that talk or have good advisers:
    tips: Shares = (0.1, 0.8)  # the share of them whose advice is near the answer
    agreement: Shares = (0.0, 0.7)  # unless they hear strangers, the share who write what the table settled on
    liars: Share = 0.1  # the share of tables in mid-game at which one rival always misstates its hunch


class PeopleSettings(AlgorithmSettings):
    batch_size: int = Field(128, ge=1, le=2**14)  # decisions
    outcomes: int = Field(4, ge=1, le=1024)  # answers and rivals' revisions drawn for each decision
    first_cards: Share = 0.6  # the share of decisions like those of `guesszoo humans`; the rest are from mid-game
    learning_rate: float = Field(5e-3, gt=0)  # falls in a straight line to zero
    entropy: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]] = (0.1, 0.003)  # first and last
    temperature: float | None = Field(None, gt=0)  # of the saved agent, in points; by default the entropy weight
    net_arch: Widths = (48, 48)
    populations: Populations = Populations()  # for `discrete` mode
    crowds: Crowds = Crowds()  # for `spread` mode

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        if not setting.options.get("honest") or setting.views[0] not in ("discrete", "spread"):
            raise ValueError(
                "the algorithm 'people' needs records, with env.honest true and env.action_mode discrete or spread"
            )
