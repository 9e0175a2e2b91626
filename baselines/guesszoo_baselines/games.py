"""What each game brings to this package. A part is imported when it is first asked for."""

from collections.abc import Mapping, Sequence

from guesszoo.options import choice
from guesszoo.registry import game_part
from guesszoo_baselines.roster import Roster
from guesszoo_baselines.scenario import Scenario

_SHIPPED = {
    "records": {
        "roster": "guesszoo_baselines.records.roster:ROSTER",
        "scenarios": "guesszoo_baselines.records.scenarios:SCENARIOS",
    },
    "wild_guess": {
        "roster": "guesszoo_baselines.wild_guess.roster:ROSTER",
        "scenarios": "guesszoo_baselines.wild_guess.scenarios:SCENARIOS",
    },
}

# The kinds of first layer that checkpoints may name.
LAYER_KINDS = {
    "candidates": "guesszoo_baselines.records.layers.candidates:Layer",
    "peak": "guesszoo_baselines.records.layers.peak:Layer",
    "spread_candidates": "guesszoo_baselines.records.layers.spread_candidates:Layer",
    "trust": "guesszoo_baselines.records.layers.trust:Layer",
    "outcomes": "guesszoo_baselines.wild_guess.layers.outcomes:Layer",
    "slots": "guesszoo_baselines.wild_guess.layers.slots:Layer",
    "stacks": "guesszoo_baselines.wild_guess.layers.stacks:Layer",
}

ROSTERS = game_part(_SHIPPED, "roster", Roster())
SUITES: Mapping[str, Sequence[Scenario]] = game_part(_SHIPPED, "scenarios", ())


def find_scenario(game: str, name: str) -> Scenario:
    by_name = {scenario.name: scenario for scenario in SUITES[game]}
    return by_name[choice(f"a scenario of {game}", name, list(by_name))]
