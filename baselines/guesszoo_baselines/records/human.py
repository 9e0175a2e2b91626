"""A bot that revises as people do."""

import math

import numpy as np

from guesszoo.chance import draw, uniform
from guesszoo.jit import Array, kernel
from guesszoo_baselines.agent import Bot
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, median, to_action

KEEP = 0.16
WEIGHT_UP, WEIGHT_DOWN, WEIGHT_RANGE = 0.62, 0.5, 0.5


@kernel
def _revise(observations: Array, at: int, count: int, keys: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = 0.0
        if observations[row, SECOND_ROUND_AT] and uniform(keys[row]) >= KEEP:
            advice = median(observations[row, at + 1 : at + count])
            weight = (WEIGHT_UP if advice > 0 else WEIGHT_DOWN) + WEIGHT_RANGE * (2 * uniform(draw(keys[row], 0)) - 1)
            actions[row] = to_action(math.copysign(weight, advice) * abs(advice))


class Human(Bot):
    views = ("continuous",)

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        actions = np.empty(len(ids), np.float32)
        _revise(observations, self.at("first_estimates"), self.num_players, keys, actions)
        return actions
