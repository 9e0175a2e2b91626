"""How much faster `llm` plays with 16 requests in flight than with one, when a reply takes 0.2 s.

The server is the tests' stand-in, on loopback. Run as `python -m benchmarks.concurrency`.
"""

import argparse
import contextlib
import tempfile
import time

from tests.llm.fake_server import MODEL, FakeServer

from benchmarks.tables import print_table
from guesszoo.registry import GAMES
from guesszoo_evaluation import evaluate

REPLY_SECONDS = 0.2


def measure(game: str, games: int, concurrency: int, delay: float = REPLY_SECONDS) -> tuple[int, float]:
    """The requests and seconds of an evaluation that starts with an empty cache."""
    with tempfile.TemporaryDirectory() as cache, contextlib.closing(FakeServer()) as server:
        server.delay, began = delay, time.perf_counter()
        evaluate(f"llm:model={MODEL},base_url={server.url},cache={cache},concurrency={concurrency}", game, games=games)
        return len(server.requests), time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=32)
    games, rows = parser.parse_args().games, []
    for game in GAMES:
        measure(game, 1, 1, delay=0)  # imports and compiles
        (requests, alone), (_, together) = (measure(game, games, concurrency) for concurrency in (1, 16))
        rows.append([game, f"{requests:,}", f"{alone:.1f} s", f"{together:.1f} s", f"{alone / together:.1f}"])
    print_table(["Game", "Requests", "One at a time", "16 at a time", "Ratio"], rows)


if __name__ == "__main__":
    main()
