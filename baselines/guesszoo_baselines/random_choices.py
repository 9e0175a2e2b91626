"""Random choices, and the bot that makes nothing else."""

from typing import Any, ClassVar

from guesszoo.compiled.chance import below, uniform
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.game import Game
from guesszoo_baselines.agent import CompiledBot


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


@kernel
def _choose(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = any_legal(masks[row], keys[row]) if masks.shape[1] else 2 * uniform(keys[row]) - 1


class RandomBot(CompiledBot):
    """Any legal action. A game that declares no bots has this one, which then plays from any view."""

    views: ClassVar[tuple[str, ...]] = ()
    kernel = staticmethod(_choose)

    def __init__(self, setting: Game, seed: int | None, view: str | None = None) -> None:
        super().__init__(setting, seed, view or (None if self.views else setting.views[0]))
