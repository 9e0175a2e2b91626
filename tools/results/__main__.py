"""Each job prints Markdown tables for the manual, but `tune` finds the scenarios' best constant rules."""

import argparse
from pathlib import Path

from tools.results.endgames import endgames
from tools.results.exploits import exploits
from tools.results.ladders import records, wild_guess
from tools.results.specialists import specialists
from tools.results.tuning import tune

JOBS = {job.__name__: job for job in (records, wild_guess, specialists, exploits, endgames, tune)}

parser = argparse.ArgumentParser(prog="python -m tools.results", description=__doc__)
parser.add_argument("job", choices=JOBS)
parser.add_argument("only", nargs="*", help="endgames, exploits: these agents; specialists, tune: these scenarios")
parser.add_argument("--runs", type=Path, default=Path("runs/results"), help="runs found here are not trained again")
arguments = parser.parse_args()
JOBS[arguments.job](arguments.runs, arguments.only)
