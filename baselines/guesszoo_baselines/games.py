"""What each game brings to this package. A part is imported when it is first asked for."""

from collections.abc import Collection, Mapping, Sequence

from guesszoo.errors import InputError
from guesszoo.options import choice, whole
from guesszoo.registry import game_part, known_game
from guesszoo_baselines.roster import Roster
from guesszoo_baselines.scenario import Scenario, Suite

_SHIPPED = {
    "records": {
        "roster": "guesszoo_baselines.records.roster:ROSTER",
        "scenarios": "guesszoo_baselines.records.scenarios:SCENARIOS",
    },
    "wild_guess": {
        "roster": "guesszoo_baselines.wild_guess.roster:ROSTER",
        "scenarios": "guesszoo_baselines.wild_guess.scenarios:SCENARIOS",
        "suite_versions": "guesszoo_baselines.wild_guess.scenarios:VERSIONS",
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
SUITES: Mapping[str, Sequence[Scenario]] = game_part(_SHIPPED, "scenarios", ())  # those of all versions
_VERSIONS: Mapping[str, Sequence[Suite]] = game_part(_SHIPPED, "suite_versions", ())


def find_suite(game: str, version: int | None = None, having: Collection[str] = ()) -> Suite:
    """That version of a game's suite. By default it is the newest that has the scenarios of these names."""
    if not (scenarios := tuple(SUITES[known_game(game)])):
        raise InputError(f"{game} declares no scenarios")
    suites = _VERSIONS[game] or [Suite(max(scenario.version for scenario in scenarios), scenarios)]
    if version is not None:
        numbers = [suite.version for suite in suites]
        suites = [suites[numbers.index(whole(f"the version of the {game} suite", version, numbers[0], numbers[-1]))]]
    wanted = [find_scenario(game, name) for name in having]
    for suite in reversed(suites):
        if not (lacking := [scenario.name for scenario in wanted if scenario not in suite.scenarios]):
            return suite
    raise InputError(f"version {suite.version} of the {game} suite has no scenario {lacking[0]}")


def find_scenario(game: str, name: str) -> Scenario:
    by_name = {scenario.name: scenario for scenario in SUITES[game]}
    return by_name[choice(f"a scenario of {game}", name, list(by_name))]
