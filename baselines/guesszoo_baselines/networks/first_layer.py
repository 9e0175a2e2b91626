"""A network's first layer, which may know something about a game. `games.py` names the kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from guesszoo.compiled.jit import Array
from guesszoo.game import Game

Rest = Callable[[Array], Array]  # runs the later layers on float32 rows, which it may overwrite


class FirstLayer(ABC):
    memory_size = 0

    def __init__(self, weights: Mapping[str, Array]) -> None:
        """`weights` are its own, without the `0.` in front."""
        self.weights = weights

    def misfit(self, setting: Game) -> str | None:
        """Why it cannot play at this table, although the observations' layout is the right one."""
        return None

    @abstractmethod
    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        """The whole network's outputs for raw observations. `memory` is updated in place."""
