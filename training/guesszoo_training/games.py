"""What each game brings to this package. A part is imported when it is first asked for."""

from guesszoo.registry import game_part
from guesszoo_training.algorithms.selfplay.hook import Hook

_SHIPPED = {
    "records": {
        "selfplay": "guesszoo_training.records.selfplay:HOOK",
    },
    "wild_guess": {},
}

# The kinds of first layer that have a form in torch, and so can be trained further.
TRAINABLE_LAYERS = {
    "peak": "guesszoo_training.records.layers.peak:Module",
    "spread_candidates": "guesszoo_training.records.layers.spread_candidates:Module",
    "trust": "guesszoo_training.records.layers.trust:Module",
}

HOOKS = game_part(_SHIPPED, "selfplay", Hook)
