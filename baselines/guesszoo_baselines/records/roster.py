"""The agents of Records."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo.records.game import ANNOUNCE_HUNCH
from guesszoo_baselines.roster import Roster, Untrained


def _announce_hunch(setting: Game, view: str, options: Mapping[str, Any]) -> Untrained | None:
    """Trained with `honest`, a network never played a first round. So it announces its hunch, as in training."""
    if not options.get("honest"):
        return None
    action = np.int64(ANNOUNCE_HUNCH[view]) if setting.mask_size(view) else np.float32(0)
    return partial(_in_first_round, action, setting.layouts[view].slices["phase"].start)


def _in_first_round(action: np.number[Any], flag: int, observations: Array) -> tuple[Array, Array]:
    return observations[:, flag] != 0, np.full(len(observations), action)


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
    about={
        "pretrained:v1": "An earlier network for each table size, from self-play in a league.",
        "pretrained:v2": "One network for every table size. The strongest, against bots and in real people's seats.",
        "pretrained:people_v1": "An earlier reviser, trained among simulated people, which announces its hunch.",
        "pretrained:v0": "The first network, which wins by one constant bluff. Use it only to repeat old results.",
        "pretrained:people": "The first reviser, which fails when guesses lie close. It only repeats old results.",
        "random": "Takes any action, in both rounds.",
        "stubborn": "Announces its hunch and keeps it.",
        "mean": "Revises to the geometric mean of the first estimates.",
        "median": "Revises to the median of the first estimates. The plain reference.",
        "constant": "A fixed rule for announcing and revising, with three numbers to tune.",
        "human": "Revises as people do in published studies, and never learns whom to trust.",
        "wary": "Revises like a person who learns whom to trust.",
        "bayes": "Revises to the posterior estimate, and believes every rival.",
        "skeptic": "Like bayes, but discounts outliers and rivals who have misled.",
        "tactician": "Picks the number with the best expected place, having learned where each rival lands.",
        "bluffer": "Announces a far too low number, and then revises like tactician.",
        "liar": "Announces a number far too high or far too low, and then revises like skeptic.",
        "turncoat": "Honest on the first cards, and a liar after them.",
    },
    default_opponent="wary",
    one_seat_defaults={0: {"opponents": "human"}, 1: {"reward": "margin"}},
    reference="median",
    pretrained="pretrained:v2",
    untrained_moves=_announce_hunch,
)
