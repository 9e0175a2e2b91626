"""The bots of Records that revise to the posterior estimate."""

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.game import Game
from guesszoo.options import whole
from guesszoo_baselines.agent import Bot
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, to_action
from guesszoo_baselines.records.posterior import describe_table, posterior


@kernel
def _revise(observations: Array, models: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = 0.0
        if observations[row, SECOND_ROUND_AT]:
            actions[row] = to_action(posterior(models[0], observations[row])[0])


class Bayes(Bot):
    """Announces its hunch, takes the others' first estimates for theirs, and revises to the posterior estimate.

    `seat` only matters where the knowledge model differs by seat. Without it, the bot infers its seat as cards go by.
    """

    views = ("continuous",)
    uses_chance = False
    _wary = False

    def __init__(self, setting: Game, seed: int | None, *, seat: int | None = None) -> None:
        super().__init__(setting, seed)
        seat = None if seat is None else whole("seat", seat, 0, self.num_players - 1)
        self._models = describe_table(setting, seat, self._wary)

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        actions = np.empty(len(ids), np.float32)
        _revise(observations, self._models, actions)
        return actions


class Skeptic(Bayes):
    """Like `bayes`, but discounts outliers under any model, and rivals whose first estimates have been far off."""

    _wary = True
