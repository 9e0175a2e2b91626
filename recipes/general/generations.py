"""Records' `pretrained:v2`: the preset `records_general`, and then more of it beside the exploiters found so far."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from guesszoo_training import exploit, load_config, train

PRESET = "records_general"
FROM_ITSELF = ("selfplay.ent_coef=0.01", "selfplay.learning_rate=0.003")  # suits an exploiter that starts trained
# The presets judge a move by its own card alone, so they cannot learn to earn trust and spend it later.
FAR_SIGHTED = (
    "selfplay.hindsight=false",
    "selfplay.card_gamma=0.9",
    "selfplay.gae_lambda=0.7",
    "selfplay.learning_rate=0.001",
    "selfplay.ent_coef=0.005",
    "selfplay.batch_size=4096",
)
_FAR_SIGHTED_RUNS = ((10_000_000, 2), (10_000_000, 51), (4_000_000, 56), (4_000_000, 57))  # steps and seed
_LATER = (
    "steps=4000000",
    "selfplay.ent_coef=0.004",
    "selfplay.final_ent_coef=0.001",
    "selfplay.secrecy=0.15",
)


def general(runs: Path) -> Path:
    """The run folder of the last generation. What is finished in `runs` is kept."""
    latest = _trained(load_config(PRESET), runs, 0)
    exploiters: list[Path] = []
    for number in range(1, 5):  # each of these exploiters goes on from the last one, to grow strong
        exploiters.append(_exploiter(latest, (exploiters or [latest])[-1], FROM_ITSELF, 1_500_000, 50))
        met = {str(path): weight for weight, path in enumerate(exploiters, 1)}
        latest = _trained(_beside(met, 30, latest, 0.0015, number), runs, number)
    exploiters = []
    for number, (steps, seed) in enumerate(_FAR_SIGHTED_RUNS, 5):  # these start afresh, to find different tricks
        exploiters.append(_exploiter(latest, latest, FAR_SIGHTED, steps, seed))
        if len(exploiters) == 1:
            met, weight = {str(exploiters[0]): 1}, 30
        else:
            met, weight = {f"{path}:deterministic=false": 1 for path in exploiters}, 45
        latest = _trained(_beside(met, weight, latest, 0.001, number), runs, number)
    return latest


def _beside(exploiters: dict[str, int], weight: int, start: Path, learning_rate: float, seed: int) -> dict[str, Any]:
    config = load_config(PRESET, [*_LATER, f"selfplay.learning_rate={learning_rate}"], seed=seed).as_data()
    config["scenarios"] += [
        {"name": "exploiter", "opponents": exploiters, "env": {"num_players": 2}, "weight": weight},
        {"name": "exploiters", "opponents": exploiters, "env": {"num_players": 4}, "current": 0.6, "weight": 3},
    ]
    return config | {"init": str(start)}


def _trained(config: Any, runs: Path, number: int) -> Path:
    folder = runs / f"{PRESET}-generation{number}"
    if not (folder / "evaluation.json").exists():
        train(config, folder, overrides=["evaluation.games=0"], resume=folder.exists())
    return folder


def _exploiter(agent: Path, start: Path, changes: Sequence[str], steps: int, seed: int) -> Path:
    """It trains at a table of two, where there is most to gain."""
    out = agent.with_name(f"{agent.name}-exploiter")
    if not (out / "evaluation.json").exists():
        found = exploit(
            agent,
            "records",
            2,
            steps=steps,
            games=4000,
            seed=seed,
            overrides=[*changes, f"init='{start}'"],
            out=out,
            resume=out.exists(),
            short_run=False,
        )
        print(f"{out} gains {100 * found.gain:+.1f} points", flush=True)
    return out
