"""The `[settings]` of the distill recipe."""

from pydantic import Field

from guesszoo.game import Game
from guesszoo_training import AlgorithmSettings
from guesszoo_training.limits import Widths
from guesszoo_training.tables import Matchup


class DistillSettings(AlgorithmSettings):
    samples: int = Field(0, ge=0, le=100_000)  # the teacher's, as in `planner`
    detours: int = Field(0, ge=0, le=8)
    games: int = Field(4096, ge=1, le=2**20)  # played in each round
    short_hands: float = Field(0.0, ge=0, le=1)  # the share of them dealt fewer cards than `hand_size`, down to one
    memory: int = Field(200, ge=1, le=100_000)  # the rounds whose lessons are kept
    reuse: float = Field(8.0, gt=0, le=1000)  # how often a lesson is learned from, on average
    batch_size: int = Field(1024, ge=1, le=2**16)
    learning_rate: float = Field(3e-3, gt=0)  # falls in a straight line to zero
    weight_decay: float = Field(0.1, ge=0)
    net_arch: Widths = (192, 96, 48)
    sharpness: float = Field(30.0, gt=0)  # multiplies the saved logits, since checkpoints are played by sampling

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        if (setting.name, setting.views[0]) != ("wild_guess", "recall"):
            raise ValueError("distill learns from the planner, so it needs game 'wild_guess' and env.view 'recall'")
