"""What each game brings to this package. A part is imported when it is first asked for."""

from collections.abc import Mapping
from typing import Any

from guesszoo.registry import game_part
from guesszoo_training.algorithm import Algorithm

_SHIPPED = {
    "records": {
        "algorithms": "guesszoo_training.records.settings:ALGORITHMS",
        "starter": "guesszoo_training.records.settings:STARTER",
        "networks": "guesszoo_training.records.settings:NETWORKS",
    },
    "wild_guess": {
        "algorithms": "guesszoo_training.wild_guess.settings:ALGORITHMS",
        "starter": "guesszoo_training.wild_guess.settings:STARTER",
    },
}

# The kinds of first layer behind which a checkpoint can be trained further. Any other kind is refused.
TRAINABLE_LAYERS = {
    "candidates": "guesszoo_training.nn.first_module:Frozen",
    "peak": "guesszoo_training.records.layers.peak:Peak",
    "spread_candidates": "guesszoo_training.records.layers.spread_candidates:SpreadCandidates",
    "trust": "guesszoo_training.records.layers.trust:Trust",
    "outcomes": "guesszoo_training.wild_guess.outcomes:Outcomes",
    "slots": "guesszoo_training.nn.first_module:Frozen",
    "stacks": "guesszoo_training.nn.first_module:Frozen",
}

# By name, the algorithms that a game adds, or whose section it extends.
GAME_ALGORITHMS: Mapping[str, Mapping[str, Algorithm]] = game_part(_SHIPPED, "algorithms", {})
# By the short name that a config's `network` may give, the classes that ship.
NETWORKS: Mapping[str, Mapping[str, str]] = game_part(_SHIPPED, "networks", {})
# The config that lies beneath one that names no algorithm.
STARTERS: Mapping[str, Mapping[str, Any]] = game_part(_SHIPPED, "starter", {})
