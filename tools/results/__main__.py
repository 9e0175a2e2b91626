"""Each job prints Markdown tables for the docs, but `pretrain` makes agents, and `tune` constant rules."""

import argparse
from pathlib import Path

from tools.results.curves import curves
from tools.results.endgames import endgames
from tools.results.exploits import exploits
from tools.results.habits import habits
from tools.results.ladders import records, wild_guess
from tools.results.planning import planning
from tools.results.presets import memory, presets
from tools.results.pretrain import pretrain
from tools.results.suites import suites
from tools.results.trust import trust
from tools.results.tuning import tune

JOBS = {
    job.__name__: job
    for job in (
        *(pretrain, presets, records, wild_guess, curves, memory, exploits, habits, suites, trust, tune),
        *(endgames, planning),
    )
}

parser = argparse.ArgumentParser(prog="python -m tools.results", description=__doc__)
parser.add_argument("job", choices=JOBS)
parser.add_argument(
    "only",
    nargs="*",
    help="pretrain: these files, such as records_4; endgames, exploits, suites: these agents; tune: these scenarios",
)
parser.add_argument("--runs", type=Path, default=Path("runs/results"), help="runs found here are not trained again")
arguments = parser.parse_args()
JOBS[arguments.job](arguments.runs, arguments.only)
