"""What Records adds to self-play: credit that stays within a card, hindsight, secrecy, and networks of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.records.modes import GRID, REPEAT
from guesszoo_baselines.records.bots import SECOND_ROUND_AT
from guesszoo_training.algorithms.selfplay.hook import Hook, Seats
from guesszoo_training.records.hindsight import Hindsight

if TYPE_CHECKING:
    from torch import Tensor

    from guesszoo_training.algorithms.selfplay.network import PolicyNetwork
    from guesszoo_training.run import Run


# Log chances of the factors that spread a first estimate evenly over all that it can reach, so that it hides the hunch.
_LOG_NOISE = np.log(np.gradient(GRID) / np.gradient(GRID).sum())[:, None]


class RecordsHook(Hook):
    keys = ("card_gamma", "hindsight", "records_network", "secrecy")

    def check(self) -> None:
        discrete = self.setting.views[0] == "discrete"
        if self.settings.records_network and not discrete:
            raise ValueError('selfplay.records_network is for records with env.action_mode = "discrete"')
        if self.settings.hindsight and not (self.setting.margin and discrete):
            raise ValueError('selfplay.hindsight needs env.action_mode = "discrete" and env.reward = "margin"')
        if self.settings.records_network == "trust" and self.settings.memory_size:
            raise ValueError('selfplay.memory_size does not go with selfplay.records_network = "trust"')
        if self.settings.secrecy and not discrete:
            raise ValueError('selfplay.secrecy needs env.action_mode = "discrete"')

    def network(self, run: "Run") -> "PolicyNetwork | None":
        from guesszoo_training.records.network import RecordsNetwork
        from guesszoo_training.records.trust_network import TrustNetwork

        if not self.settings.records_network:
            return None
        if run.start:
            if not run.config.network and (network := TrustNetwork.like(run.start.checkpoint)):
                run.starting_checkpoint()
                return network
            return None
        if run.config.network:
            raise InputError("network and selfplay.records_network are two networks; set the second to false")
        if self.settings.records_network == "trust":
            return TrustNetwork(self.setting.num_players, self.settings.net_arch)
        return RecordsNetwork(self.setting.layouts[run.view], self.setting.num_players, self.settings)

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
            choices.append(
                (part.places.start + revising, Hindsight(part.game, part.rows[revising], part.seats[revising]))
            )

        def score() -> None:
            for places, hindsight in choices:
                kept["margins"][places] = hindsight.margins()

        return score

    def gains(self, gains: "Tensor", chances: "Tensor", column: "Callable[[str], Tensor]", spread: float) -> "Tensor":
        if self.settings.secrecy:
            factors = chances[:REPEAT]
            told = (factors * (factors.add(1e-9).log() - chances.new_tensor(_LOG_NOISE))).sum(0)
            gains = gains.where(column("mask")[:, REPEAT] != 0, gains - self.settings.secrecy * told)
        if self.settings.hindsight:  # a revision's expected margin is known exactly, and replaces the estimate
            gains = ((chances * column("margins").T).sum(0) / spread).where(column("revising"), gains)
        return gains


HOOK = RecordsHook
