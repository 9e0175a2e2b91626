"""Start-up times and memory. Each is measured in a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.tables import Table
from guesszoo.registry import GAMES, game_class, game_title

_FIRST_STEP = "from guesszoo import {game}_v0 as m; env = m.env(); env.reset(seed=0); env.last(); env.step(0)"
_FIRST_BATCH = """
from guesszoo import {game}_v0 as m
games = m.batch(8, seed=0); step = games.reset()
games.step(step.to_move if step.action_mask is not None else step.rewards)
"""
# Not the peak, which a process inherits from its larger parent. Only Linux tells the present size.
_MEMORY = """
import os
from benchmarks import contestants, one_seat
from benchmarks.tournaments import resident
from guesszoo import {game}_v0 as m
game = "{game}"
play, steps, marks = {contestant}.play, 0, []
for goal in (0.1 * {steps}, 1.1 * {steps}):
    while steps < goal:
        steps += play()
    marks.append(resident(os.getpid()))
print((marks[1] - marks[0]) / 1e6 if marks[0] else 'nan')
"""
_WATCHED = {
    "env()": ("contestants.aec('', m.env())", 2_000_000),
    "gymnasium.make": ("one_seat.single(one_seat.env_id(game))", 1_000_000),
    "batch(4096)": ("contestants.batch(game, 4096)", 10_000_000),
    "make_vec(..., 4096)": ("one_seat.vector(one_seat.env_id(game), 4096)", 10_000_000),
}


def _seconds(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def start_up(repeats: int) -> Table:
    cold, warm = [], []
    for game in GAMES:
        first_step, first_batch = _FIRST_STEP.format(game=game), _FIRST_BATCH.format(game=game)
        with tempfile.TemporaryDirectory() as cache:
            cold.append(_seconds("-c", first_step + first_batch, NUMBA_CACHE_DIR=cache))
            warm.append(statistics.median(_seconds("-c", first_step, NUMBA_CACHE_DIR=cache) for _ in range(repeats)))
    asking = statistics.median(_seconds("-m", "guesszoo_cli", "--help") for _ in range(repeats))
    return [
        ["From starting Python", *map(game_title, GAMES)],
        ["To the first step of an env and of a batch, compiling both", *(f"{each:.1f} s" for each in cold)],
        ["To an env's first step, from a warm cache", *(f"{each:.2f} s" for each in warm)],
        ["To the end of `guesszoo --help`", *(f"{asking:.2f} s" for _ in GAMES)],
    ]


def _growth(contestant: str, steps: int, game: str) -> str:
    script = _MEMORY.format(game=game, contestant=contestant, steps=steps)
    return f"{float(subprocess.run([sys.executable, '-c', script], check=True, stdout=subprocess.PIPE).stdout):z.1f} MB"


def memory() -> Table:
    rows = [["What", *map(game_title, GAMES)]]
    rows.append(["The state of one game", *(f"{game_class(game).record.itemsize} bytes" for game in GAMES)])
    with ThreadPoolExecutor() as pool:
        for name, (contestant, steps) in _WATCHED.items():
            growths = pool.map(partial(_growth, contestant, steps), GAMES)
            rows.append([f"Growth of `{name}` over {steps:,} steps", *growths])
    return rows
