"""Training runs and evaluations, kept in a folder so that an interrupted figure goes on where it stopped."""

import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from guesszoo_baselines.checkpoint import FILE_NAME, load_checkpoint
from guesszoo_evaluation import Evaluation, evaluate
from guesszoo_training import load_config, train

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"
SEEDS = (0, 1, 2)
GAMES = 20_000
TEST_SEED = 2024  # of the deals behind every figure; settings were chosen on seed 0


def trained(runs: Path, game: str, players: int, seed: int) -> Path:
    """The run folder of the preset `<game>_selfplay`. Each checkpoint on the way is kept in it as `at-<steps>`."""
    folder = runs / f"{game}_{players}-seed{seed}"
    config = load_config(f"{game}_selfplay", [f"env.num_players={players}", "evaluation.games=0"], seed)
    seen = 0

    def keep(steps: int, figures: Mapping[str, float]) -> None:
        nonlocal seen
        latest = folder / FILE_NAME
        if latest.exists() and seen != (seen := latest.stat().st_mtime_ns):
            shutil.copyfile(latest, folder / f"at-{load_checkpoint(latest).notes['steps']:09}.safetensors")

    start = time.process_time()
    keep(train(config, folder, resume=folder.exists(), progress=keep).steps, {})
    print(f"{folder}: {time.process_time() - start:.0f} s of processor time", file=sys.stderr)
    return folder


def tested(agent: str | Path, game: str, players: int, against: str | Path) -> Evaluation:
    return evaluate(agent, game, players, against, GAMES, TEST_SEED)


def percent(value: float, interval: tuple[float, float], sign: str = "") -> str:
    return f"{100 * value:{sign}.1f} ± {50 * (interval[1] - interval[0]):.1f}"


def print_row(*cells: object, header: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")
