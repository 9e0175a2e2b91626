"""What Records adds to self-play: credit that stays within a card, hindsight, secrecy, and networks of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo.records.modes import GRID
from guesszoo.records.relative import STEPS_EACH_WAY
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.records.bots import SECOND_ROUND_AT
from guesszoo_training.algorithms.selfplay.actor_critic import PolicyNetwork
from guesszoo_training.algorithms.selfplay.hook import Hook, Seats
from guesszoo_training.records.hindsight import Hindsight
from guesszoo_training.records.network import PeakNetwork, TrustNetwork

if TYPE_CHECKING:
    from guesszoo_training.records.settings import RecordsSelfPlay


def _log_noise(view: str) -> Array:
    """Log chances that spread a first estimate evenly over all that it can reach, so that it hides the hunch."""
    shifts = np.linspace(-1, 1, 2 * STEPS_EACH_WAY + 1) ** 3 if view == "relative_discrete" else GRID
    chances: Array = np.gradient(shifts) / np.gradient(shifts).sum()
    return np.asarray(np.log(chances))[:, None]


class RecordsHook(Hook):
    def __init__(self, settings: "RecordsSelfPlay", setting: Game) -> None:
        self.settings, self.setting = settings, setting

    def network(self, start: Checkpoint | None) -> PolicyNetwork | None:
        settings, players = self.settings, self.setting.num_players
        if not settings.records_network:
            return None
        if start:
            return TrustNetwork.like(start)
        if settings.records_network == "trust":
            return TrustNetwork(players, settings.net_arch)
        return PeakNetwork(self.setting.layouts["discrete"], players, settings.net_arch, settings.memory_size)

    def columns(self, observations: Array, masks: Array) -> dict[str, Array]:
        if self.settings.card_gamma is None:
            return {}
        revising = observations[:, SECOND_ROUND_AT] != 0
        discounts = np.where(revising, np.float32(self.settings.card_gamma), np.float32(self.settings.gamma))
        margins = {"margins": np.zeros(masks.shape, np.float32)} if self.settings.hindsight else {}
        return {"revising": revising, "discount": discounts, **margins}

    def before_move(self, seats: Sequence[Seats], kept: Mapping[str, Array]) -> Callable[[], None] | None:
        if not self.settings.hindsight:
            return None
        choices = []
        for part in seats:
            revising = np.flatnonzero(kept["revising"][part.places])
            if len(revising):
                hindsight = Hindsight(part.game, self.setting.views[0], part.rows[revising], part.seats[revising])
                choices.append((part.places.start + revising, hindsight))

        def score() -> None:
            for places, hindsight in choices:
                kept["margins"][places] = hindsight.margins()

        return score

    def gains(self, gains: Tensor, policy: Any, column: Callable[[str], Tensor], spread: float) -> Tensor:
        if self.settings.secrecy:
            noise = gains.new_tensor(_log_noise(self.setting.views[0]))
            told = (policy.probs[: len(noise)] * (policy.log_probs[: len(noise)] - noise)).sum(0)
            gains = gains.where(column("observation")[:, SECOND_ROUND_AT] != 0, gains - self.settings.secrecy * told)
        if self.settings.hindsight:  # a revision's expected margin is known exactly, and replaces the estimate
            gains = ((policy.probs * column("margins").T).sum(0) / spread).where(column("revising"), gains)
        return gains
