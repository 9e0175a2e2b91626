"""Self-play training in this tree beside the same in an earlier commit, each in a process of its own."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import platformdirs

from benchmarks.timing import Contestant

RELEASE = "c9f163c"
STEPS = {"records": 500_000, "wild_guess": 750_000}
ROOT = Path(__file__).parents[1]
_FOLDERS = ("envs", "baselines", "evaluation", "training", "cli")
# Trains for each number of steps that it reads, and answers with the steps made and its processor time so far.
_TRAINER = """
import contextlib, sys, tempfile, time
from pathlib import Path
import guesszoo_training
assert Path(guesszoo_training.__file__).is_relative_to(sys.argv[2]), guesszoo_training.__file__
for steps in sys.stdin:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        overrides = [f"steps={steps.strip()}", "evaluation.games=24"]
        run = guesszoo_training.train(sys.argv[1], Path(folder) / "run", overrides=overrides)
    print(run.steps, time.process_time(), flush=True)
"""


def checkout(commit: str) -> Path:
    """That commit's files. They stay in the user's cache folder, so that their kernels are compiled only once."""
    folder = platformdirs.user_cache_path("guesszoo") / "benchmark" / commit
    if not folder.exists():
        archive = subprocess.run(["git", "archive", commit, "configs", *_FOLDERS], cwd=ROOT, capture_output=True)
        if archive.returncode:
            sys.exit(f"the selfplay part needs a clone with commit {commit}: {archive.stderr.decode().strip()}")
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(draft, filter="data")
        draft.rename(folder)
    return folder


def selfplay(game: str, released: bool, steps: int | None) -> Contestant:
    """A whole `train` under the release's preset, whichever code runs it, with a token final evaluation."""
    tree = checkout(RELEASE) if released else ROOT
    config = checkout(RELEASE) / "configs" / f"{game}_selfplay.toml"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(str(tree / folder) for folder in _FOLDERS)}
    command = [sys.executable, "-c", _TRAINER, str(config), str(tree)]
    trainer = subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    # The round that is not counted only has to compile and import, so it is a short one.
    sizes, seconds = [50_000], 0.0

    def play() -> int:
        nonlocal seconds
        print(sizes.pop() if sizes else steps or STEPS[game], file=trainer.stdin, flush=True)
        if not (answer := trainer.stdout.readline().split()):
            sys.exit(f"training in {tree} failed")
        seconds = float(answer[1])
        return int(answer[0])

    name = f"`{game}_selfplay`, {f'commit {RELEASE}' if released else 'today'}"
    return Contestant(name, "", play, processor_time=lambda: seconds)
