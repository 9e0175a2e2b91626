"""Bots whose first estimates mislead, and who revise like `skeptic`."""

import math

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo.options import number, whole
from guesszoo.records.modes import REACH
from guesszoo.records.state import FINISH, MOST_CARDS
from guesszoo_baselines.records.bayes import Skeptic
from guesszoo_baselines.records.bots import SECOND_ROUND_AT


class Liar(Skeptic):
    """Announces its hunch multiplied or divided by `factor`. A coin decides which, so the lie cannot be undone."""

    uses_chance = True
    _honest_cards = 0

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 5.0) -> None:
        super().__init__(setting, seed)
        self._lie = math.log10(number("factor", factor, 1, 10**REACH)) / REACH

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        cards = np.rint(observations[:, self.at("cards_used")] * FINISH)
        lying = (observations[:, SECOND_ROUND_AT] == 0) & (cards >= self._honest_cards)
        lies = np.where(keys & np.uint64(1), self._lie, -self._lie)
        return np.where(lying, lies, super().choose(observations, masks, ids, keys))


class Turncoat(Liar):
    """Announces its hunch on the first `after` cards, and then lies like `liar`."""

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 5.0, after: int = 6) -> None:
        super().__init__(setting, seed, factor=factor)
        self._honest_cards = whole("after", after, 0, MOST_CARDS)
