"""The bots of Records that revise to the posterior estimate."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.game import Game
from guesszoo.options import whole
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, to_action
from guesszoo_baselines.records.posterior import MODEL, cards_used, describe_table, posterior

# Those who lie do so by `lie`, once `honest_cards` have been played.
_SETTINGS = np.dtype([("model", MODEL), ("lie", "f8"), ("honest_cards", "f8")], align=True)


@kernel
def _choose(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    own = settings[0]
    for row in range(len(actions)):
        actions[row] = 0.0
        if observations[row, SECOND_ROUND_AT]:
            actions[row] = to_action(posterior(own.model, observations[row])[0])
        elif own.lie and cards_used(own.model, observations[row]) >= own.honest_cards:
            actions[row] = own.lie if keys[row] & np.uint64(1) else -own.lie


class Bayes(CompiledBot):
    """Announces its hunch, takes the others' first estimates for theirs, and revises to the posterior estimate.

    `seat` only matters where the knowledge model differs by seat. Without it, the bot infers its seat as cards go by.
    """

    views = ("continuous",)
    uses_chance = False
    kernel: ClassVar[Callable[..., None]] = staticmethod(_choose)
    settings = np.zeros(1, _SETTINGS)
    _wary = False

    def __init__(self, setting: Game, seed: int | None, *, seat: int | None = None) -> None:
        super().__init__(setting, seed)
        seat = None if seat is None else whole("seat", seat, 0, self.num_players - 1)
        self.settings = self.settings.copy()
        self.settings["model"] = describe_table(setting, seat, self._wary)


class Skeptic(Bayes):
    """Like `bayes`, but discounts outliers under any model, and rivals whose first estimates have been far off."""

    _wary = True
