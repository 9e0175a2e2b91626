"""Finds the best `constant` rule for each scenario of Records, on deals that no figure uses."""

import functools
import itertools
from pathlib import Path

from guesszoo.records.knowledge import read_knowledge
from guesszoo_baselines.games import SUITES
from guesszoo_baselines.scenario import Scenario
from guesszoo_evaluation.scenarios import play_scenario

_SEED, _GAMES = 555_001, 4000
Rule = tuple[float, float, float]  # log10 of `announce`, `follow`, log10 of `factor`


def _arguments(rule: Rule) -> str:
    announce = f"announce={10 ** rule[0]:.2g},".replace("1e+02", "100") if rule[0] else ""
    return f"{announce}follow={rule[1]:.2f},factor={10 ** rule[2]:.4g}"


def _tuned(scenario: Scenario) -> str:
    """From the best of a few starts, a pattern search whose steps are halved twice."""

    @functools.cache
    def wins(rule: Rule) -> float:
        if abs(rule[0]) > 2 or not 0 <= rule[1] <= 2:
            return 0.0
        return play_scenario(f"constant:{_arguments(rule)}", "records", scenario, _GAMES, _SEED).win_rate

    talks = not scenario.options.get("honest")
    scale = read_knowledge(scenario.options.get("knowledge", "human"), scenario.num_players)["scale"][0]
    announcements = (0.0, -2.0, -0.75, 0.75, 2.0) if talks else (0.0,)
    best = max(itertools.product(announcements, (0.4, 1.0), (0.0, scale / 2)), key=wins)
    for size in (1, 0.5, 0.25):
        steps, before = (0.5 * size * talks, 0.2 * size, scale / 4 * size), None
        while best != before:
            before = best
            for axis, sign in itertools.product(range(3), (1, -1)):
                a, b, c = (round(best[at] + sign * steps[at] * (at == axis), 6) for at in range(3))
                best = max(best, (a, b, c), key=wins)
    return _arguments(best)


def tune(runs: Path, only: list[str]) -> None:
    for scenario in SUITES["records"]:
        if not only or scenario.name in only:
            print(f'    "{scenario.name}": "{_tuned(scenario)}",', flush=True)
