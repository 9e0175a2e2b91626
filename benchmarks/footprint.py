"""Start-up times and memory. Each is measured in a fresh process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.one_seat import env_id
from benchmarks.tables import Table
from guesszoo.registry import GAMES, game_class, game_title

_FIRST_STEP = """
import gymnasium
env = gymnasium.make("{name}")
info = env.reset(seed=0)[1]
env.step(env.action_space.sample(*[info["action_mask"]] if "action_mask" in info else []))
"""
_WARM_STARTS = 5
# Not the peak, which a process inherits from its larger parent. Only Linux tells the present size.
_MEMORY = """
import os
from benchmarks import contestants, one_seat
from benchmarks.tournaments import resident
from guesszoo.modules import game_module
game = "{game}"
play, steps, marks = {contestant}.play, 0, []
for goal in (0.1 * {steps}, 1.1 * {steps}):
    while steps < goal:
        steps += play()
    marks.append(resident(os.getpid()))
print((marks[1] - marks[0]) / 1e6 if marks[0] else 'nan')
"""
_WATCHED = {
    "env()": ("contestants.aec('', game_module(game).env())", 2_000_000),
    "gymnasium.make": ("one_seat.single(one_seat.env_id(game))", 1_000_000),
    "batch(4096)": ("contestants.batch(game, 4096)", 10_000_000),
    "make_vec(..., 4096)": ("one_seat.vector(one_seat.env_id(game), 4096)", 10_000_000),
}


def _seconds(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def start_up() -> Table:
    cold, warm = [], []
    for game in GAMES:
        with tempfile.TemporaryDirectory() as cache:
            start = partial(_seconds, "-c", _FIRST_STEP.format(name=env_id(game)), NUMBA_CACHE_DIR=cache)
            cold.append(start())
            warm.append(statistics.median(start() for _ in range(_WARM_STARTS)))
    return [
        ["From starting Python to a first Gymnasium step", *map(game_title, GAMES)],
        ["The first time, which compiles", *(f"{each:.1f} s" for each in cold)],
        ["From then on", *(f"{each:.2f} s" for each in warm)],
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
