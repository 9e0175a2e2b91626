"""The demo's work: for each game, a policy from its preset and then a tournament, the two games side by side."""

import contextlib
import importlib.util
import itertools
import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from guesszoo.errors import require
from guesszoo.files.config import preset_names
from guesszoo.files.outputs import check_folder
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo.registry import GAMES
from guesszoo_evaluation import Tournament, run_tournament
from guesszoo_evaluation.workers.jobs import run_jobs
from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.progress import training_bars
from guesszoo_training.run import Progress
from guesszoo_training.trainer import Trained, train

_QUICK_TRAINING = ("steps=4096", "{algorithm}.n_envs=64", "{algorithm}.n_steps=32", "evaluation.games=200")
_QUICK_TOURNAMENT = ("deals=10",)


class Shown(NamedTuple):
    preset: str
    trained: Trained
    tournament: Tournament


class _Job(NamedTuple):
    preset: str
    config: TrainConfig
    folder: Path
    quick: bool
    news: Path  # where the worker notes its progress


def run_demo(out: Path | None = None, seed: int = 0, quick: bool = False, workers: int | None = None) -> list[Shown]:
    """Without `out`, each demo takes a new folder under `runs`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores if workers is None else whole("workers", workers, 1, 1024), len(GAMES))
    configs = dict(_preset(game, seed, quick) for game in GAMES)
    for package in ("torch", "sb3_contrib", "tensorboard"):
        if not importlib.util.find_spec(package):  # importing them here would cost seconds
            require(package, "train")
    folder = _new_folder(out)
    print(f"Training {' and '.join(configs)} into {plain(folder)}", file=sys.stderr)
    with (
        tempfile.TemporaryDirectory() as scratch,
        training_bars({preset: config.steps for preset, config in configs.items()}) as bars,
    ):
        jobs = [_Job(preset, config, folder, quick, Path(scratch, preset)) for preset, config in configs.items()]
        with (
            _relayed(list(zip(jobs, bars, strict=True))),
            contextlib.closing(run_jobs(_show, jobs, workers)) as results,
        ):
            return [shown for _, shown in sorted(results)]


def _preset(game: str, seed: int, quick: bool) -> tuple[str, TrainConfig]:
    preset = f"{game}_demo" if f"{game}_demo" in preset_names() else f"{game}_ppo"
    changes = [change.format(algorithm=load_config(preset).algorithm) for change in _QUICK_TRAINING if quick]
    return preset, load_config(preset, changes, seed)


def _new_folder(out: Path | None) -> Path:
    if out is not None:
        return check_folder(out, "demo")
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            folder = Path("runs", f"demo-{number}")
            folder.mkdir(parents=True)
            break
    return folder


def _show(job: _Job) -> Shown:
    def note(steps: int, figures: Mapping[str, float]) -> None:
        with job.news.open("a") as file:
            file.write(json.dumps([steps, {name: float(value) for name, value in figures.items()}]) + "\n")

    trained = train(job.config, job.folder / job.preset, progress=note)
    preset = f"{job.config.game}_tournament"
    overrides = [f"seed={job.config.seed}", *(_QUICK_TOURNAMENT if job.quick else ())]
    entrants = {rival: rival for rival in trained.evaluation} | {job.preset: str(trained.folder)}
    return Shown(
        job.preset, trained, run_tournament(preset, job.folder / preset, overrides=overrides, entrants=entrants)
    )


@contextlib.contextmanager
def _relayed(pairs: list[tuple[_Job, Progress]]) -> Iterator[None]:
    """Meanwhile, pass what the workers note on to their bars."""
    over = threading.Event()

    def relay() -> None:
        shown, last_look = [0] * len(pairs), False
        while not last_look:
            last_look = over.wait(0.25)
            for index, (job, bar) in enumerate(pairs):
                lines = job.news.read_text().split("\n")[:-1] if job.news.exists() else []
                for steps, figures in map(json.loads, lines[shown[index] :]):
                    bar(steps, figures)
                    if steps >= job.config.steps:
                        print(f"{job.preset} is trained, and now plays the baselines", file=sys.stderr)
                shown[index] = len(lines)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
