"""Records' `pretrained:v2`: the preset `records_general`, and then more of it beside the exploiters found so far."""

from pathlib import Path
from typing import Any

from guesszoo_training import exploit, load_config, train

PRESET = "records_general"
FROM_ITSELF = ("selfplay.ent_coef=0.01", "selfplay.learning_rate=0.003")  # suits an exploiter that starts trained
_GENERATIONS = 4
_EXPLOITER_STEPS = 1_500_000
_LATER = (
    "steps=4000000",
    "selfplay.learning_rate=0.0015",
    "selfplay.ent_coef=0.004",
    "selfplay.final_ent_coef=0.001",
    "selfplay.secrecy=0.15",
)


def general(runs: Path) -> Path:
    """The run folder of the last generation. What is finished in `runs` is kept."""
    latest = _trained(load_config(PRESET), runs, 0)
    exploiters: list[Path] = []
    for number in range(1, _GENERATIONS + 1):
        exploiters.append(_exploiter(latest, start=exploiters[-1] if exploiters else latest))
        config = load_config(PRESET, _LATER, seed=number).as_data()
        met = {str(path): weight for weight, path in enumerate(exploiters, 1)}
        config["scenarios"] += [
            {"name": "exploiter", "opponents": met, "env": {"num_players": 2}, "weight": 30},
            {"name": "exploiters", "opponents": met, "env": {"num_players": 4}, "current": 0.6, "weight": 3},
        ]
        latest = _trained(config | {"init": str(latest)}, runs, number)
    return latest


def _trained(config: Any, runs: Path, number: int) -> Path:
    folder = runs / f"{PRESET}-generation{number}"
    if not (folder / "evaluation.json").exists():
        train(config, folder, overrides=["evaluation.games=0"], resume=folder.exists())
    return folder


def _exploiter(agent: Path, start: Path) -> Path:
    """It trains at a table of two, where there is most to gain, and goes on from the last one to grow strong."""
    out = agent.with_name(f"{agent.name}-exploiter")
    if not (out / "evaluation.json").exists():
        found = exploit(
            agent,
            "records",
            2,
            steps=_EXPLOITER_STEPS,
            games=4000,
            seed=50,
            overrides=[*FROM_ITSELF, f"init='{start}'"],
            out=out,
            resume=out.exists(),
            short_run=False,
        )
        print(f"{out} gains {100 * found.gain:+.1f} points", flush=True)
    return out
