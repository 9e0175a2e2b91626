"""How fast decisions are written, and whether memory stays flat meanwhile. Needs Linux or macOS.

Run as `python -m benchmarks.decisions`. Each row is a fresh process, timed by its processor time after a warm-up.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tables import print_table

AGENTS = {"records": ("median", "human"), "wild_guess": ("forgetful", "counter")}


def measure(game: str, source: str, suffix: str, wanted: int) -> None:
    """Prints the decisions, their seconds, the file's bytes and the peak of memory."""
    from guesszoo_evaluation import evaluate, run_tournament

    agent, rival = AGENTS[game]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"decisions{suffix}") if suffix else None
        games = wanted * 2000 // evaluate(agent, game, against=rival, games=2000, decisions=file).decisions
        config = {"game": game, "entrants": [agent, rival], "replay_deals": False}
        if source == "tournament":
            run_tournament(config | {"games": 100}, decisions=file)
        start = time.process_time()
        if source == "tournament":
            run_tournament(config | {"games": games}, decisions=file)
        else:
            count = evaluate(agent, game, against=rival, games=games, decisions=file).decisions
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        if file and suffix == ".parquet":
            import pyarrow.parquet

            count = pyarrow.parquet.read_metadata(file).num_rows
        print(json.dumps([count, seconds, file.stat().st_size if file else 0, peak]))


def row(game: str, source: str, suffix: str, wanted: int) -> list[str]:
    script = f"from benchmarks.decisions import measure; measure{game, source, suffix, wanted}"
    count, seconds, size, peak = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    rate, sizes = f"{count / seconds / 1e6:.1f} million", [f"{size / count:.0f}", f"{peak / 1e6:.0f} MB"]
    return [game, source, suffix or "none", f"{count / 1e6:.1f} million", rate, *sizes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, nargs="+", default=[2_000_000, 10_000_000])
    sizes = parser.parse_args().decisions
    cases = [("evaluate", ""), ("evaluate", ".parquet"), ("evaluate", ".csv"), ("tournament", ".parquet")]
    rows = (
        row(game, *case, size) for game in AGENTS for case in cases for size in sizes if case[1] or size == sizes[-1]
    )
    print_table(["Game", "From", "File", "Decisions", "A second", "Bytes each", "Peak memory"], rows)


if __name__ == "__main__":
    main()
