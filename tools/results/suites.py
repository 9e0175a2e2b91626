"""Every current agent in its game's suite of scenarios."""

from collections.abc import Sequence
from pathlib import Path

from tools.results.runs import TEST_SEED, percent, print_row

from guesszoo_baselines.factory import shipped_networks
from guesszoo_baselines.games import ROSTERS, SUITES
from guesszoo_evaluation.results import Reference
from guesszoo_evaluation.scenarios import Score, run_scenarios

_GAMES = {"records": 4000, "wild_guess": 1200}  # in each scenario
_SUPERSEDED = ("pretrained:v0", "pretrained:people")
_WITH_REFERENCES = ("records", "pretrained:v1")


def _shipped(game: str) -> list[str]:
    return [*ROSTERS[game].bots, *(name for name in shipped_networks(game) if name not in _SUPERSEDED)]


def _print(label: str, cells: Sequence[Score | Reference | None], mean: Score | Reference | None) -> None:
    rates = (f"{100 * cell.win_rate:.0f}" if cell else "" for cell in cells)
    print_row(label, percent(mean.win_rate, mean.ci95) if mean else "", *rates)


def suites(runs: Path, only: list[str]) -> None:
    for game, games in _GAMES.items():
        names = [scenario.name for scenario in SUITES[game]]
        print()
        print_row("Agent", "Mean", *(each.name + "\\*" * each.test for each in SUITES[game]), header=True)
        for agent in _shipped(game):
            if agent == "constant" or (only and agent not in only and f"{game}/{agent}" not in only):
                continue
            result = run_scenarios(agent, game, games, TEST_SEED, references=(game, agent) == _WITH_REFERENCES)
            scores = {score.name: score for score in result.scenarios}
            _print(f"`{agent}`", [scores.get(name) for name in names], result.summary if result.complete else None)
            if tuned := result.summary.references.get("constant"):
                _print("Tuned `constant`", [scores[name].references["constant"] for name in names], tuned)
