"""Records' `pretrained:v2`: the preset `records_general`, and then more of it beside the exploiters found so far."""

from pathlib import Path
from typing import Any, NamedTuple

from guesszoo_training import exploit, load_config, train

PRESET = "records_general"
FROM_ITSELF = ("selfplay.ent_coef=0.01", "selfplay.learning_rate=0.003")  # suits an exploiter that starts trained
_EXPLOITER_STEPS = 1_500_000
_SETTINGS = ("learning_rate", "ent_coef", "final_ent_coef", "secrecy")  # of `[selfplay]`


class _Generation(NamedTuple):
    steps: int
    exploited: tuple[int, ...]  # the table sizes at which the generation before gets an exploiter
    learning_rate: float
    ent_coef: float
    final_ent_coef: float
    secrecy: float
    weights: dict[str, float]  # of the tables, where they differ from the preset's


_LATER = (
    _Generation(14_000_000, (2, 4), 0.003, 0.01, 0.001, 0.07, {"tight": 14}),
    *[_Generation(4_000_000, (2,), 0.0015, 0.004, 0.001, 0.15, {"itself, few": 24, "exploiter": 20})] * 4,
)


def general(runs: Path) -> Path:
    """The run folder of the last generation. What is finished in `runs` is kept."""
    latest = _trained(load_config(PRESET), runs, 0)
    exploiters: dict[str, float] = {}
    for number, generation in enumerate(_LATER, 1):
        # An exploiter plays every size too. Those of each generation are met as often as those of any other.
        exploiters |= {str(_exploiter(latest, size)): 1 / len(generation.exploited) for size in generation.exploited}
        changes = [f"selfplay.{key}={getattr(generation, key)}" for key in _SETTINGS]
        config = load_config(PRESET, [f"steps={generation.steps}", *changes], seed=number).as_data()
        config["scenarios"] += [
            {"name": "exploiter", "opponents": exploiters, "env": {"num_players": 2}, "weight": 12},
            {"name": "exploiters", "opponents": exploiters, "env": {"num_players": 4}, "current": 0.6, "weight": 3},
        ]
        for table in config["scenarios"]:
            table["weight"] = generation.weights.get(table["name"], table["weight"])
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
