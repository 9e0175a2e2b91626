"""A rule of three numbers, which is the same on every card and learns nothing about anybody."""

import math

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.records.modes import REACH
from guesszoo_baselines.agent import Bot
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, median, to_action


@kernel
def _follow_rule(
    observations: Array, at: int, opening: float, follow: float, shift: float, numbers: Array, actions: Array
) -> None:
    for row in range(len(actions)):
        actions[row] = to_action(opening)
        if observations[row, SECOND_ROUND_AT]:
            numbers[0] = 0.0  # the hunch, whatever was announced
            for place in range(1, len(numbers)):
                numbers[place] = observations[row, at + place]
            actions[row] = to_action(shift + follow * median(numbers))


class Constant(Bot):
    """Announces `announce` times its hunch. Then it goes `follow` of the way to the median and multiplies by `factor`.

    The median is that of its hunch and the rivals' first estimates, and the way is measured in logarithms.
    """

    views = ("continuous",)
    uses_chance = False

    def __init__(
        self, setting: Game, seed: int | None, *, announce: float = 1.0, follow: float = 1.0, factor: float = 1.0
    ) -> None:
        super().__init__(setting, seed)
        self._opening = math.log10(number("announce", announce, 10**-REACH, 10**REACH))
        self._follow = float(number("follow", follow, 0, 2))
        self._shift = math.log10(number("factor", factor, 10**-REACH, 10**REACH))

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        actions, numbers = np.empty(len(ids), np.float32), np.empty(self.num_players, np.float32)
        rule = self._opening, self._follow, self._shift
        _follow_rule(observations, self.at("first_estimates"), *rule, numbers, actions)
        return actions
