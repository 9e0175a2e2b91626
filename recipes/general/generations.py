"""Records' `pretrained:v2`: the preset `records_general`, and then twice more beside the exploiters found so far."""

from pathlib import Path
from typing import Any

from guesszoo_training import exploit, load_config, train

PRESET = "records_general"
FROM_ITSELF = ("selfplay.ent_coef=0.01", "selfplay.learning_rate=0.003")  # suits an exploiter that starts trained
_EXPLOITER_STEPS = 1_500_000
_EXPLOITED_SIZES = (2, 4)  # an exploiter plays every size too, and small tables are the easiest to exploit
# What each later generation changes in the preset.
_LATER = (
    ("steps=14000000", "selfplay.learning_rate=0.003", "selfplay.ent_coef=0.01", "selfplay.final_ent_coef=0.001"),
    ("steps=14000000", "selfplay.learning_rate=0.002", "selfplay.ent_coef=0.005", "selfplay.final_ent_coef=0.0"),
)


def general(runs: Path) -> Path:
    """The run folder of the last generation. What is finished in `runs` is kept."""
    latest, exploiters = _trained(load_config(PRESET), runs, 0), []
    for number, changes in enumerate(_LATER, 1):
        exploiters += [str(_exploiter(latest, players)) for players in _EXPLOITED_SIZES]
        config = load_config(PRESET, [*changes, "selfplay.secrecy=0.07"], seed=number).as_data()
        config["scenarios"] += [
            {"name": "exploiter", "opponents": exploiters, "env": {"num_players": 2}, "weight": 12},
            {"name": "exploiters", "opponents": exploiters, "env": {"num_players": 4}, "current": 0.6, "weight": 3},
        ]
        next(table for table in config["scenarios"] if table["name"] == "tight")["weight"] = 14
        latest = _trained(config | {"init": str(latest)}, runs, number)
    return latest


def _trained(config: Any, runs: Path, number: int) -> Path:
    folder = runs / f"{PRESET}-generation{number}"
    if not (folder / "evaluation.json").exists():
        train(config, folder, overrides=["evaluation.games=0"], resume=folder.exists())
    return folder


def _exploiter(agent: Path, players: int) -> Path:
    out = agent.with_name(f"{agent.name}-exploiter{players}")
    if not (out / "evaluation.json").exists():
        found = exploit(
            agent,
            "records",
            players,
            steps=_EXPLOITER_STEPS,
            games=4000,
            seed=50,
            overrides=[*FROM_ITSELF, f"init='{agent}'"],
            out=out,
            resume=out.exists(),
            short_run=False,
        )
        print(f"{out} gains {100 * found.gain:+.1f} points", flush=True)
    return out
