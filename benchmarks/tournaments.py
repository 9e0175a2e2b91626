"""Time and memory of whole tournaments, from the command's start to its report. Needs Linux.

Run as `python -m benchmarks.tournaments`.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tables import show
from guesszoo.registry import game_title

FIELDS = {
    "wild_guess": ["random", "forgetful", "forgetful:recall=0.8", "counter"],
    "records": ["random", "stubborn", "mean", "median", "human"],
}


def resident(pid: int) -> int:
    """The bytes that a process and its children have in memory now."""
    with contextlib.suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(resident(int(child)) for child in children)
    return 0


def measure(game: str, games: int, workers: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.toml")
        config.write_text(f"game = {game!r}\ngames = {games}\nentrants = {FIELDS[game]!r}\n")
        command = ["guesszoo_cli", "tournament", str(config), "--out", f"{folder}/out", "--workers", str(workers)]
        before, peak = os.times(), 0
        with subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, resident(process.pid))
                time.sleep(0.05)
        after = os.times()
    if process.returncode:
        sys.exit(process.returncode)
    return f"{after.elapsed - before.elapsed:.0f} s, {peak / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    table = [["Time and memory", *(f"{games:,} games" for games in arguments.games)]]
    for game, field in FIELDS.items():
        figures = [measure(game, games, arguments.workers) for games in arguments.games]
        table.append([f"{game_title(game)}, {len(field)} entrants", *figures])
    show("Tournaments", table)


if __name__ == "__main__":
    main()
