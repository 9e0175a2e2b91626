"""The simple bots of Records. All but `random` announce their hunch."""

import math
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.records.modes import REACH
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.random_choices import RandomBot

SECOND_ROUND_AT = 1  # in an observation
_POOLING = np.dtype([("at", "i8"), ("count", "i8"), ("by_median", "i8"), ("shift", "f8")])


@inline
def to_action(shift: float) -> float:
    """The continuous action that multiplies the hunch by `10 ** shift`, or comes nearest to it."""
    return min(max(shift / REACH, -1.0), 1.0)


@inline
def median(values: Array) -> Any:
    """By counting ranks, which for a handful beats sorting."""
    if len(values) == 3:  # the rivals at a table of four
        a, b, c = values[0], values[1], values[2]
        return 0.0 + max(min(a, b), min(max(a, b), c))
    low, high, total = (len(values) - 1) // 2, len(values) // 2, 0.0
    for i in range(len(values)):
        rank = 0
        for j in range(len(values)):
            rank += (values[j] < values[i]) | ((values[j] == values[i]) & (j < i))
        total += values[i] * (int(rank == low) + int(rank == high))
    return total / 2


@kernel
def _keep(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = 0.0


@kernel
def _pool(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    own = settings[0]
    at, count, by_median, shift = own.at, own.count, own.by_median, own.shift
    for row in range(len(actions)):
        actions[row] = 0.0
        if observations[row, SECOND_ROUND_AT]:
            estimates = observations[row, at : at + count]
            total = 0.0
            for estimate in estimates:
                total += estimate
            actions[row] = to_action(shift + (median(estimates) if by_median else total / count))


class Random(RandomBot):
    """Any action, in both rounds."""

    views = ("continuous", "discrete")


class Stubborn(CompiledBot):
    """Keeps its hunch."""

    views = ("continuous",)
    uses_chance = False
    kernel = staticmethod(_keep)


class Mean(CompiledBot):
    """Revises to the geometric mean of all first estimates."""

    views = ("continuous",)
    uses_chance = False
    kernel = staticmethod(_pool)

    def __init__(self, setting: Game, seed: int | None, view: str | None = None) -> None:
        super().__init__(setting, seed, view)
        self.settings = np.array([(self.at("first_estimates"), self.num_players, False, 0.0)], _POOLING)


class Median(Mean):
    """Revises to `factor` times the median of all first estimates (between two middle ones, geometric)."""

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 1.0) -> None:
        super().__init__(setting, seed)
        self.settings["by_median"], self.settings["shift"] = True, math.log10(number("factor", factor, 0.01, 100))
