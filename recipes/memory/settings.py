"""The `[settings]` of the memory recipe."""

from pydantic import Field

from guesszoo.game import Game
from guesszoo_training import AlgorithmSettings
from guesszoo_training.limits import Widths
from guesszoo_training.tables import Matchup


class MemorySettings(AlgorithmSettings):
    teacher: str = "counter"  # whose calls are learnt; it plays from the view that it needs, in the same seat
    explore: float = Field(0.15, ge=0, le=1)  # the share of random moves in the games that are learnt from
    slots: bool = True  # false: the same policy without a memory
    depth: int = Field(20, ge=1, le=64)  # slots for each of the seat's own piles
    rival_depth: int = Field(8, ge=1, le=64)  # slots for each rival's pass pile
    controller: int = Field(64, ge=1, le=1024)  # units that route the slots
    net_arch: Widths = Field((64, 64), min_length=1)
    n_envs: int = Field(1024, ge=1, le=2**16)  # games played at a time
    batch_size: int = Field(32, ge=1)  # games in one update
    longest: int = Field(40, ge=1, le=1000)  # decisions of a game that are learnt from
    learning_rate: float = Field(5e-3, gt=0)  # falls in a straight line, to zero at the end of the run

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        if setting.name != "wild_guess":
            raise ValueError(f"the algorithm 'memory' is for wild_guess, not {setting.name}")
        if self.slots and setting.views[0] != "table":
            raise ValueError('settings.slots needs env.view = "table", since the other views remember for the agent')
