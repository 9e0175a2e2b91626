"""The agents of Records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo.records.modes import KEEP
from guesszoo_baselines.roster import Roster, Untrained


def _announce_hunch(setting: Game, view: str, options: Mapping[str, Any]) -> Untrained | None:
    """Trained with `honest`, a network never played a first round. So it announces its hunch, as in training."""
    if not options.get("honest"):
        return None
    first_round = setting.layouts[view].slices["phase"].start

    def moves(observations: Array) -> tuple[Array, Array]:
        count = len(observations)
        hunches = np.full(count, KEEP) if setting.mask_size(view) else np.zeros(count, np.float32)
        return observations[:, first_round] != 0, hunches

    return moves


ROSTER = Roster(
    bots={
        "random": "bots:Random",
        "stubborn": "bots:Stubborn",
        "mean": "bots:Mean",
        "median": "bots:Median",
        "constant": "constant:Constant",
        "human": "human:Human",
        "wary": "wary:Wary",
        "bayes": "bayes:Bayes",
        "skeptic": "bayes:Skeptic",
        "tactician": "tactician:Tactician",
        "bluffer": "tactician:Bluffer",
        "liar": "liars:Liar",
        "turncoat": "liars:Turncoat",
    },
    default_opponent="wary",
    v0_opponent="human",
    reference="median",
    pretrained="pretrained:v1",
    untrained_moves=_announce_hunch,
)
