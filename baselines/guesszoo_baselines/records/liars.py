"""Bots whose first estimates mislead, and who revise like `skeptic`."""

import math

from guesszoo.game import Game
from guesszoo.options import number, whole
from guesszoo.records.modes import REACH
from guesszoo.records.state import MOST_CARDS
from guesszoo_baselines.records.bayes import Skeptic


class Liar(Skeptic):
    """Announces its hunch multiplied or divided by `factor`. A coin decides which, so the lie cannot be undone."""

    uses_chance = True

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 5.0) -> None:
        super().__init__(setting, seed)
        self.settings["lie"] = math.log10(number("factor", factor, 1, 10**REACH)) / REACH


class Turncoat(Liar):
    """Announces its hunch on the first `after` cards, and then lies like `liar`."""

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 5.0, after: int = 6) -> None:
        super().__init__(setting, seed, factor=factor)
        self.settings["honest_cards"] = whole("after", after, 0, MOST_CARDS)
