"""Training runs and evaluations, kept in a folder so that an interrupted figure goes on where it stopped."""

import functools
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo_baselines.networks.checkpoint import FILE_NAME, load_checkpoint
from guesszoo_evaluation import Evaluation, evaluate
from guesszoo_training import Trained, load_config, train

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"
SEEDS = (0, 1, 2)
GAMES = 20_000
TEST_SEED = 2024  # of the deals behind every figure; settings were chosen on seed 0
_FACTORS = (1.0, 1.1, 1.2, 1.25, 1.3, 1.4, 1.5, 1.6, 1.7)


def trained(runs: Path, preset: str, players: int, seed: int, changes: Sequence[str] = ()) -> Trained:
    """A run of a preset. Each checkpoint on the way is kept in its folder as `at-<steps>`."""
    folder = runs / "-".join([preset, *changes, f"{players}players", f"seed{seed}"])
    config = load_config(preset, [*changes, f"env.num_players={players}", "evaluation.games=0"], seed)
    seen = 0

    def keep(steps: int, figures: Mapping[str, float]) -> None:
        nonlocal seen
        latest = folder / FILE_NAME
        if latest.exists() and seen != (seen := latest.stat().st_mtime_ns):
            shutil.copyfile(latest, folder / f"at-{load_checkpoint(latest).notes['steps']:09}.safetensors")

    run = train(config, folder, resume=folder.exists(), progress=keep)
    keep(run.steps, {})
    print(f"{folder}: {run.seconds:.0f} s of training", file=sys.stderr)
    return run


def tested(agent: str | Path, game: str, players: int, against: str | Path, **options: Any) -> Evaluation:
    return evaluate(agent, game, players, against, GAMES, TEST_SEED, **options)


@functools.cache
def tuned_median(players: int) -> str:
    """The factor is chosen on other deals than those of the figures."""
    names = [f"median:factor={factor}" for factor in _FACTORS]
    return max(names, key=lambda name: evaluate(name, "records", players, "human", GAMES).win_rate)


def wins(result: Evaluation) -> str:
    return percent(result.win_rate, result.ci95)


def percent(value: float, interval: tuple[float, float], sign: str = "") -> str:
    return f"{100 * value:{sign}.1f} ± {50 * (interval[1] - interval[0]):.1f}"


def print_row(*cells: object, header: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")
