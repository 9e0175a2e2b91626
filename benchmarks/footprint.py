"""Start-up times and memory. Each is measured in a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from guesszoo.registry import GAMES, game_class

_FIRST_STEP = "from guesszoo import {game}_v0 as m; env = m.env(); env.reset(seed=0); env.last(); env.step(0)"
_FIRST_BATCH = """
from guesszoo import {game}_v0 as m
games = m.batch(8, seed=0); step = games.reset()
games.step(step.to_move if step.action_mask is not None else step.rewards)
"""
_MEMORY = """
import resource, sys
from benchmarks import contestants
from guesszoo import {game}_v0 as m
play, steps, marks = contestants.{contestant}.play, 0, []
for goal in (10**6, 11 * 10**6):
    while steps < goal:
        steps += play()
    marks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print((marks[1] - marks[0]) / (2**20 if sys.platform == "darwin" else 2**10))
"""


def _seconds(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def start_up(repeats: int) -> list[tuple[str, str]]:
    rows = []
    for game in GAMES:
        first_step, first_batch = _FIRST_STEP.format(game=game), _FIRST_BATCH.format(game=game)
        with tempfile.TemporaryDirectory() as cache:
            cold = _seconds("-c", first_step + first_batch, NUMBA_CACHE_DIR=cache)
            warm = statistics.median(_seconds("-c", first_step, NUMBA_CACHE_DIR=cache) for _ in range(repeats))
        rows.append((f"{game}: first compilation, env and batch", f"{cold:.1f} s"))
        rows.append((f"{game}: starting Python to first step, warm cache", f"{warm:.2f} s"))
    asking = statistics.median(_seconds("-m", "guesszoo_cli", "--help") for _ in range(repeats))
    return [*rows, ("guesszoo --help", f"{asking:.2f} s")]


def memory() -> list[tuple[str, str]]:
    rows = []
    for game in GAMES:
        rows.append((f"{game}: state of one game", f"{game_class(game).record.itemsize} bytes"))
        for path, contestant in (("env()", "aec('', m.env())"), ("batch(4096)", f"batch({game!r}, 4096)")):
            script = _MEMORY.format(game=game, contestant=contestant)
            growth = float(subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout)
            rows.append((f"{game} {path}: growth of peak memory over ten million steps", f"{growth:.1f} MB"))
    return rows
