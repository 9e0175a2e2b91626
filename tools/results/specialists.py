"""How much is left to win in each Records scenario: the general network, tuned on that scenario alone."""

import warnings
from pathlib import Path

from tools.results.figures import TEST_SEED, percent, print_row

from guesszoo_baselines.games import SUITES
from guesszoo_evaluation.scenarios import run_scenarios
from guesszoo_training import train

_GENERAL = "pretrained:v2"
_GAMES = 4000
_TUNING = {
    "game": "records",
    "init": _GENERAL,
    "steps": 1_000_000,
    "selfplay": {"n_envs": 1024, "batch_size": 1024, "learning_rate": 0.002, "ent_coef": 0.01, "final_ent_coef": 0.0},
    "evaluation": {"games": _GAMES, "seed": TEST_SEED},
}


def specialists(runs: Path, only: list[str]) -> None:
    print_row("Scenario", f"`{_GENERAL}`", "Specialist", header=True)
    for scenario in SUITES["records"]:
        if only and scenario.name not in only:
            continue
        folder = runs / f"specialist-{scenario.name}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "this run trains on test scenarios")  # that is what a specialist is for
            train(_TUNING | {"scenarios": [scenario.name]}, folder, resume=folder.exists())
        scores = [
            run_scenarios(agent, "records", _GAMES, TEST_SEED, [scenario.name], references=False).summary
            for agent in (_GENERAL, folder)
        ]
        print_row(scenario.name + "\\*" * scenario.test, *(percent(each.win_rate, each.ci95) for each in scores))
