"""The league behind Records' `pretrained:v1`: each generation also meets the exploiters of those before it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from guesszoo_training import TrainConfig, exploit, load_config, train

FROM_ITSELF = ("selfplay.ent_coef=0.01", "selfplay.learning_rate=0.003")  # suits an exploiter that starts trained
_EXPLOITERS = {"name": "exploiters", "weight": 12}  # beside the preset's weights


class _Generation(NamedTuple):
    steps: int
    changes: Sequence[str] = ()  # to the preset
    exploiter_steps: int = 0  # against the generation before
    weights: Mapping[str, float] = {}  # by table, in place of the usual ones
    newest_counts: float = 1  # each exploiter is met this many times as often as the one before it


def _generations(players: int) -> list[_Generation]:
    going_on = ("selfplay.ent_coef=0.008", "selfplay.final_ent_coef=0.003")
    first = [
        _Generation(4_000_000),
        _Generation(3_000_000, (*going_on, "selfplay.learning_rate=0.003"), 1_000_000),
        _Generation(5_000_000, (*going_on, "selfplay.learning_rate=0.002"), 1_000_000),
    ]
    # An exploiter spends all its steps at a table of the agent, so the last generations spend most of theirs there.
    weights = {"itself": 240 / players, "exploiters": 60 / (players - 1), "tight": 30}
    late = ("selfplay.ent_coef=0.004", "selfplay.final_ent_coef=0.001", "selfplay.learning_rate=0.002")
    # At a small table one lie moves a rival far. With less secrecy the agent tries such lies on itself.
    lying = (*late, "selfplay.secrecy=0.02")
    settling = ("selfplay.ent_coef=0.004", "selfplay.final_ent_coef=0.002", "selfplay.learning_rate=0.0015")
    hunted = weights | {"itself": 180 / players, "exploiters": 130 / (players - 1)}
    closing = _Generation(6_000_000, (*settling, "selfplay.secrecy=0.06"), 10_000_000, hunted, newest_counts=1.5)
    last = {
        2: [
            _Generation(10_000_000, late, 10_000_000, weights, 3),
            _Generation(8_000_000, lying, 10_000_000, weights, 3),
            closing,
        ],
        3: [_Generation(10_000_000, lying, 3_000_000, weights, 3), closing],
        4: [_Generation(10_000_000, late, 2_000_000, weights, 3)],
    }
    return first + last.get(players, [_Generation(6_000_000, late, 2_000_000, weights, 3)])


def league(runs: Path, players: int) -> Path:
    """The run folder of the last generation."""
    latest, exploiters = Path(), []
    for number, (steps, changes, exploiter_steps, weights, growth) in enumerate(_generations(players)):
        overrides = [*changes, f"steps={steps}", f"env.num_players={players}", "evaluation.games=0"]
        config = load_config("records_league", overrides, seed=number).model_dump(exclude_none=True)
        if exploiter_steps:
            exploiters.append(str(_exploiter(latest, players, exploiter_steps, seed=100 + number)))
            # About one exploiter at a table of the agent, as when it is measured.
            opponents = {name: growth**age for age, name in enumerate(exploiters)}
            table = _EXPLOITERS | {"opponents": opponents, "current": 1 - 1 / (players - 1)}
            config |= {"init": str(latest), "scenarios": [*config["scenarios"], table]}
        for table in config["scenarios"]:
            table["weight"] = weights.get(str(table["name"]), table["weight"])
        latest = runs / f"records_league-{players}players-generation{number}"
        if not _finished(latest):
            train(TrainConfig(**config), latest, resume=latest.exists())
    return latest


def _finished(folder: Path) -> bool:
    return (folder / "evaluation.json").exists()


def _exploiter(agent: Path, players: int, steps: int, seed: int) -> Path:
    out = agent.with_name(f"{agent.name}-exploiter")
    if not _finished(out):
        found = exploit(
            agent, "records", players, steps=steps, games=4000, seed=seed,
            overrides=[*FROM_ITSELF, f"init='{agent}'"], out=out, resume=out.exists(), short_run=False,
        )  # fmt: skip
        print(f"{out} gains {100 * found.gain:+.1f} points", flush=True)
    return out
