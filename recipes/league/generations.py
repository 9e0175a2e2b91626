"""The league behind Records' `pretrained:v1`: each generation also meets the exploiters of those before it."""

from pathlib import Path
from typing import NamedTuple

from guesszoo_training import exploit, load_config, train
from recipes.general.generations import FROM_ITSELF

_AS_RELEASED = (  # where the preset of exploiters has changed since
    "env.questions=v0",
    "selfplay.records_network=trust",
    "selfplay.n_steps=8",
    "selfplay.batch_size=2048",
    "evaluation.play=sampled",
)
_CONFIG = Path(__file__).with_name("records_league.toml")
_SETTINGS = ("learning_rate", "ent_coef", "final_ent_coef", "secrecy")  # of `[selfplay]`


class _Generation(NamedTuple):
    steps: int  # in millions
    exploiter_steps: int  # likewise, against the generation before
    learning_rate: float
    ent_coef: float
    final_ent_coef: float
    secrecy: float
    itself: float = 0  # the weight of that table times the number of players; 0 keeps the preset's weights
    exploiters: float = 0  # the weight of that table times the number of rivals
    growth: float = 1  # each exploiter is met this many times as often as the one before it


_FIRST = (
    _Generation(4, 0, 0.004, 0.025, 0.004, 0.08),
    _Generation(3, 1, 0.003, 0.008, 0.003, 0.08),
    _Generation(5, 1, 0.002, 0.008, 0.003, 0.08),
)
# An exploiter spends all its steps at a table of the agent, so the last generations spend most of theirs there.
# Small tables need more of them, because one lie there moves a rival far. Their exploiters must be long too: a short
# one does not find the lie that switches between two factors.
_LAST = {
    2: (
        _Generation(10, 10, 0.002, 0.004, 0.001, 0.08, 240, 60, 3),
        _Generation(8, 10, 0.002, 0.004, 0.001, 0.02, 240, 60, 3),
        _Generation(6, 10, 0.0015, 0.004, 0.002, 0.06, 180, 130, 1.5),
    ),
    3: (
        _Generation(10, 3, 0.002, 0.004, 0.001, 0.02, 240, 60, 3),
        *[_Generation(10, 10, 0.002, 0.005, 0.002, 0.08, 500, 500, 1.3)] * 5,
    ),
    4: (
        _Generation(10, 2, 0.002, 0.004, 0.001, 0.08, 240, 60, 3),
        *[_Generation(10, 10, 0.002, 0.005, 0.002, 0.08, 300, 300, 1.3)] * 2,
    ),
    5: (_Generation(6, 2, 0.002, 0.004, 0.001, 0.08, 240, 60, 3),),
    6: (_Generation(6, 2, 0.002, 0.004, 0.001, 0.08, 240, 60, 3),),
}


def league(runs: Path, players: int) -> Path:
    """The run folder of the last generation."""
    latest, exploiters = Path(), []
    for number, generation in enumerate((*_FIRST, *_LAST[players])):
        overrides = [f"steps={generation.steps * 10**6}", f"env.num_players={players}", "evaluation.games=0"]
        overrides += [f"selfplay.{key}={getattr(generation, key)}" for key in _SETTINGS]
        config = load_config(_CONFIG, overrides, seed=number).as_data()
        if number:
            exploiters.append(str(_exploiter(latest, players, generation.exploiter_steps * 10**6, seed=100 + number)))
            opponents = {name: generation.growth**place for place, name in enumerate(exploiters)}
            # About one exploiter at a table of the agent, as when it is measured.
            table = {"name": "exploiters", "weight": 12, "opponents": opponents, "current": 1 - 1 / (players - 1)}
            config |= {"init": str(latest), "scenarios": [*config["scenarios"], table]}
        if generation.itself:
            weights = {"itself": generation.itself / players, "exploiters": generation.exploiters / (players - 1)}
            for table in config["scenarios"]:
                table["weight"] = (weights | {"tight": 30}).get(str(table["name"]), table["weight"])
        latest = runs / f"records_league-{players}players-generation{number}"
        if not _finished(latest):
            train(config, latest, resume=latest.exists())
    return latest


def _finished(folder: Path) -> bool:
    return (folder / "evaluation.json").exists()


def _exploiter(agent: Path, players: int, steps: int, seed: int) -> Path:
    out = agent.with_name(f"{agent.name}-exploiter")
    if not _finished(out):
        found = exploit(
            agent,
            "records",
            players,
            steps=steps,
            games=4000,
            seed=seed,
            overrides=[*FROM_ITSELF, *_AS_RELEASED, f"init='{agent}'"],
            out=out,
            resume=out.exists(),
            short_run=False,
        )
        print(f"{out} gains {100 * found.gain:+.1f} points", flush=True)
    return out
