"""Random choices, and the bot that makes nothing else."""

from typing import Any, ClassVar

import numpy as np

from guesszoo.compiled.chance import below, uniform
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.game import Game
from guesszoo_baselines.agent import Bot


@inline
def any_legal(mask: Array, bits: Any) -> int:
    count = 0
    for allowed in mask:
        count += allowed != 0
    skip, action = below(bits, count), 0
    for allowed in mask:
        skip -= allowed != 0
        action += skip >= 0
    return min(action, len(mask) - 1)


@kernel
def choose_any_legal(masks: Array, keys: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = any_legal(masks[row], keys[row])


class RandomBot(Bot):
    """Any legal action. A game that declares no bots has this one, which then plays from any view."""

    views: ClassVar[tuple[str, ...]] = ()

    def __init__(self, setting: Game, seed: int | None, view: str | None = None) -> None:
        super().__init__(setting, seed, view or (None if self.views else setting.views[0]))

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        if not masks.shape[1]:
            anywhere: Array = 2 * uniform(keys) - 1
            return anywhere
        actions = np.empty(len(ids), np.int64)
        choose_any_legal(masks, keys, actions)
        return actions
