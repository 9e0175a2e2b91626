"""A rule of three numbers, which is the same on every card and learns nothing about anybody."""

import math

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.records.modes import REACH
from guesszoo.records.state import MAX_PLAYERS
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, median, to_action

_RULE = np.dtype(
    [
        *[(name, "i8") for name in ("at", "count")],  # of the first estimates in an observation
        *[(name, "f8") for name in ("opening", "follow", "shift")],
        ("numbers", "f4", (MAX_PLAYERS,)),  # working space
    ]
)


@kernel
def _follow_rule(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    rule = settings[0]
    numbers = rule.numbers[: rule.count]
    for row in range(len(actions)):
        actions[row] = to_action(rule.opening)
        if observations[row, SECOND_ROUND_AT]:
            numbers[0] = 0.0  # the hunch, whatever was announced
            for place in range(1, len(numbers)):
                numbers[place] = observations[row, rule.at + place]
            actions[row] = to_action(rule.shift + rule.follow * median(numbers))


class Constant(CompiledBot):
    """Announces `announce` times its hunch. Then it goes `follow` of the way to the median and multiplies by `factor`.

    The median is that of its hunch and the rivals' first estimates, and the way is measured in logarithms.
    """

    views = ("continuous",)
    uses_chance = False
    kernel = staticmethod(_follow_rule)

    def __init__(
        self, setting: Game, seed: int | None, *, announce: float = 1.0, follow: float = 1.0, factor: float = 1.0
    ) -> None:
        super().__init__(setting, seed)
        self.settings = rule = np.zeros(1, _RULE)
        rule["at"], rule["count"] = self.at("first_estimates"), self.num_players
        rule["opening"] = math.log10(number("announce", announce, 10**-REACH, 10**REACH))
        rule["follow"] = number("follow", follow, 0, 2)
        rule["shift"] = math.log10(number("factor", factor, 10**-REACH, 10**REACH))
