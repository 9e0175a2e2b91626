"""The `[settings]` of the stacks recipe."""

from pydantic import Field

from guesszoo.game import Game
from guesszoo_training import AlgorithmSettings
from guesszoo_training.limits import Widths
from guesszoo_training.tables import Matchup


class StacksSettings(AlgorithmSettings):
    depth: int = Field(12, ge=4, le=127)  # cells in a stack
    net_arch: Widths = Field((64,), min_length=1)
    starts: int = Field(1, ge=1, le=1000)  # new networks that share the steps; the one that predicts best is kept
    n_envs: int = Field(512, ge=1, le=2**14)  # games played at a time
    batch_size: int = Field(64, ge=1, le=2**14)  # games in one update
    longest: int = Field(32, ge=1, le=1000)  # decisions of a game that are played and learned from
    gamma: float = Field(0.5, ge=0, le=1)
    entropy: float = Field(0.02, ge=0)
    doubt: float = Field(0.35, ge=0)  # a fading penalty on firm picks of the memory, which else settles too soon
    learning_rate: float = Field(0.01, gt=0)
    sharpness: float = Field(10.0, gt=0)  # multiplies the saved logits, since checkpoints are played by sampling

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        if (setting.name, setting.num_players, setting.views[0]) != ("wild_guess", 2, "table"):
            raise ValueError("the algorithm 'stacks' is for wild_guess, with two players and env.view = \"table\"")
