"""How fast `guesszoo serve` answers a move at many tables, and whether its memory stays flat.

Run as `python -m benchmarks.serve`. It starts a server of its own on loopback, with the default agents and no pauses.
Each table has one scripted person. Half play Records at four seats, and half Wild Guess at two.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
from websockets.asyncio.client import connect

TABLES = (("records", 4), ("wild_guess", 2))
QUICKEST = 0.04  # seconds between two messages, which keeps within the server's limit


@contextlib.contextmanager
def server() -> Iterator[tuple[str, psutil.Process]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "from guesszoo_cli.main import main; main()", "serve"]
        command += ["--port", "0", "--pause", "0", "--save", folder]
        private = {"HOME": folder, "XDG_DATA_HOME": folder}  # not the real high score list
        with subprocess.Popen(command, env=os.environ | private, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = next(line.split()[1] for line in process.stdout or () if line.startswith("Open"))
                yield f"{address.replace('http', 'ws')}/socket", psutil.Process(process.pid)
            finally:
                process.send_signal(signal.SIGINT)


def choose(view: dict[str, Any]) -> str:
    if view["game"] == "records":
        return str(random.randint(1, 5000))
    return random.choice(["red", "black"] if view["scene"]["open"]["ask"] == "color" else ["hearts", "spades"])


async def play(address: str, table: int, thinking: float, waits: list[float]) -> None:
    """One game. A move counts as answered when the next scene arrives, which in Records takes the agents' moves too."""
    game, players = TABLES[table % len(TABLES)]
    async with connect(address, proxy=None, open_timeout=60) as socket:

        async def say(kind: str, **fields: Any) -> None:
            await socket.send(json.dumps({"type": kind, **fields}))

        await say("open", game=game, players=players, name="Bench", visitor=f"{table:016}")
        await say("start")
        sent: tuple[float, Any] | None = None  # when the latest move went out, and on which scene
        async for text in socket:
            view = json.loads(text)
            if view["type"] == "error" or view.get("phase") == "broken":
                raise RuntimeError(view)
            if view["type"] == "comparison":
                return
            if "stage" not in view:
                continue
            if sent and view["scene"] != sent[1]:
                waits.append(time.perf_counter() - sent[0])
                sent = None
            stage = view["stage"]
            if view["phase"] == "over":
                await say("compare")
            elif stage["yours"]:
                await asyncio.sleep(max(random.uniform(0.5, 1.5) * thinking, QUICKEST))
                sent = time.perf_counter(), view["scene"]
                await say("move", stage=stage["number"], move=choose(view), seconds=thinking)
            elif stage["wants_ready"] and view["scene"]["open"].get("turns") == 0:
                await say("ready", stage=stage["number"])


async def measure_waits(address: str, tables: int, thinking: float, seconds: float) -> list[float]:
    waits: list[float] = []

    async def keep_playing(table: int) -> None:
        await asyncio.sleep(random.uniform(0, thinking))
        while True:
            await play(address, table, thinking, waits)

    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
            for table in range(tables):
                group.create_task(keep_playing(table))
    return waits


async def measure_memory(address: str, process: psutil.Process, tables: int, games: int) -> None:
    """The server keeps up to 200 finished tables for their replays, so its memory may rise over the first 200 games."""
    waiting, played = iter(range(games)), 0

    async def keep_playing() -> None:
        nonlocal played
        for game in waiting:
            await play(address, game, 0, [])
            played += 1
            if played % max(games // 10, 1) == 0:
                print(f"after {played:5,} games: {process.memory_info().rss / 2**20:.0f} MiB", flush=True)

    await asyncio.gather(*(keep_playing() for _ in range(tables)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50, help="in play at once")
    parser.add_argument("--thinking", type=float, default=1.0, help="a person's mean seconds for a move")
    parser.add_argument("--seconds", type=float, default=90, help="for which moves are timed")
    parser.add_argument("--games", type=int, default=1000, help="over which memory is watched, with no thinking")
    given = parser.parse_args()
    with server() as (address, process):
        if waits := asyncio.run(measure_waits(address, given.tables, given.thinking, given.seconds)):
            median, high, worst = 1000 * np.percentile(waits, [50, 95, 100])
            print(f"{given.tables} tables, {len(waits):,} moves: ", end="")
            print(f"median {median:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms", flush=True)
        asyncio.run(measure_memory(address, process, given.tables, given.games))


if __name__ == "__main__":
    main()
