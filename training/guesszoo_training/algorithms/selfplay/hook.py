"""Where a game may add what it knows to self-play. Reading a config imports this, so it needs no torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from guesszoo.compiled.jit import Array
from guesszoo.game import Game

if TYPE_CHECKING:
    from torch import Tensor

    from guesszoo_training.algorithms.selfplay.network import PolicyNetwork
    from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
    from guesszoo_training.run import Run


class Seats(NamedTuple):
    """Those of a turn's seats that are at one kind of table."""

    game: Game
    rows: Array  # in that game's batch
    seats: Array
    places: slice  # in the turn


class Hook:
    """A game declares a subclass. As it stands, this class adds nothing."""

    keys: ClassVar[tuple[str, ...]] = ()  # those of `[selfplay]` that only this game takes

    def __init__(self, settings: "SelfPlaySettings", setting: Game) -> None:
        self.settings, self.setting = settings, setting

    def check(self) -> None:
        """Raise a `ValueError` if the settings do not suit the table."""

    def network(self, run: "Run") -> "PolicyNetwork | None":
        """A network of the game's own, in place of the usual one."""
        return None

    def columns(self, observations: Array, masks: Array) -> dict[str, Array]:
        """More to keep with each of these decisions. `discount` replaces the settings' `gamma`."""
        return {}

    def before_move(self, seats: Sequence[Seats], kept: Mapping[str, Array]) -> Callable[[], None] | None:
        """The policy has decided in these seats. The result is called after the move, and may write to `kept`."""
        return None

    def gains(self, gains: "Tensor", chances: "Tensor", column: "Callable[[str], Tensor]", spread: float) -> "Tensor":
        """What the policy climbs, for each decision of a minibatch. PPO's `gains` are in units of `spread`."""
        return gains
