"""Each job prints Markdown tables for the manual, but `tune` finds the scenarios' best constant rules."""

import argparse
from pathlib import Path

from tools.results.endgames import endgames
from tools.results.exploits import exploits
from tools.results.ladders import records, wild_guess
from tools.results.presets import presets
from tools.results.suites import suites
from tools.results.trust import trust
from tools.results.tuning import tune

JOBS = {job.__name__: job for job in (suites, records, wild_guess, presets, trust, exploits, endgames, tune)}

parser = argparse.ArgumentParser(prog="python -m tools.results", description=__doc__)
parser.add_argument("job", choices=JOBS)
parser.add_argument(
    "only", nargs="*", help="endgames, exploits, suites: these agents; presets: these presets; tune: these scenarios"
)
parser.add_argument("--runs", type=Path, default=Path("runs/results"), help="runs found here are not trained again")
arguments = parser.parse_args()
JOBS[arguments.job](arguments.runs, arguments.only)
