"""Where a game may add what it knows to self-play. Reading a config imports this, so it needs no torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo_baselines.networks.checkpoint import Checkpoint

if TYPE_CHECKING:
    from torch import Tensor

    from guesszoo_training.algorithms.selfplay.actor_critic import PolicyNetwork


class Seats(NamedTuple):
    """Those of a turn's seats that are at one kind of table."""

    game: Game
    rows: Array  # in that game's batch
    seats: Array
    places: slice  # in the turn


class Hook:
    """As it stands, this class adds nothing. A game's own settings give a subclass, from their method `hook`."""

    def network(self, start: Checkpoint | None) -> "PolicyNetwork | None":
        """A network of the game's own, in place of the usual one. It must have the weights of any `start`."""
        return None

    def columns(self, observations: Array, masks: Array) -> dict[str, Array]:
        """More to keep with each of these decisions. `discount` replaces the settings' `gamma`."""
        return {}

    def before_move(self, seats: Sequence[Seats], kept: Mapping[str, Array]) -> Callable[[], None] | None:
        """The policy has decided in these seats. The result is called after the move, and may write to `kept`."""
        return None

    def gains(self, gains: "Tensor", policy: Any, column: "Callable[[str], Tensor]", spread: float) -> "Tensor":
        """What training raises, for each decision of a minibatch.

        PPO's own `gains` are in units of `spread`, and `policy` is what `PolicyNetwork.distribution` gave.
        """
        return gains
