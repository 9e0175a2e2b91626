"""What a game declares so that moves in it can be graded."""

from abc import ABC, abstractmethod
from typing import ClassVar

from guesszoo.compiled.jit import Array
from guesszoo.game import Game

# What perfect play makes of a position for one seat. A game that is not yet in its endgame is too early to tell.
TOO_EARLY, UNSOLVED, WON, LOST, DRAWN = range(-1, 4)


class Judge(ABC):
    """What a game with turns declares, if its endgames can be solved."""

    perfect_player: ClassVar[str]  # an agent's name

    @abstractmethod
    def __init__(self, setting: Game, budget: int | None = None) -> None:
        """Raises `InputError` for a table that it cannot solve. `budget` limits the work on one position."""

    @abstractmethod
    def __call__(self, game: Game, rows: Array, seats: Array, hurry: Array) -> Array:
        """The verdict for that seat in each of these games, running or over. Those in a `hurry` get little work."""
