"""Kinds of first layer that know something about a game. Each is the class `Layer` in the module of its name."""

import functools
import importlib
import pkgutil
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


@functools.cache
def _kinds() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(__path__))


def first_layer(kind: str, weights: Mapping[str, Array]) -> FirstLayer | None:
    return importlib.import_module(f"{__name__}.{kind}").Layer(weights) if kind in _kinds() else None
