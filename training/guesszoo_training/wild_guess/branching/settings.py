"""The `[branching]` section of a training config."""

from pydantic import Field

from guesszoo.game import Game
from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.limits import Widths
from guesszoo_training.tables import Matchup


class BranchingSettings(AlgorithmSettings):
    net_arch: Widths = Field((128, 128, 96, 64), min_length=1)
    n_envs: int = Field(2048, ge=1, le=2**17)  # games played at a time; there is one update for each decision of theirs
    batch_size: int = Field(1536, ge=1, le=2**17)  # the decisions that it learns from, drawn by how wrong they were
    explore: float = Field(0.1, ge=0, le=1)  # how often a game goes on from the branch that was not chosen
    resign: float = Field(0.4, ge=0, lt=1)  # how often a game that looks settled is left, at each decision
    late_starts: float = Field(0.96, ge=0, le=1)  # the share of games whose opening is played at random
    short_hands: float = Field(0.03, ge=0, le=1)  # the share that is dealt fewer cards than `hand_size`
    learning_rate: float = Field(0.015, gt=0)  # Muon's; Adam gets a tenth of it

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        if (setting.name, setting.views[0]) != ("wild_guess", "full"):
            raise ValueError("the algorithm 'branching' is for wild_guess, with env.view = \"full\"")
        if setting.margin:
            raise ValueError("the algorithm 'branching' learns chances of winning, so it needs env.reward = \"win\"")
