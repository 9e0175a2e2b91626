"""`python -m tools.selfplay pretrain|ladder|curves|exploits|habits`. See docs/selfplay.md."""

import argparse
from pathlib import Path

from tools.selfplay.curves import curves
from tools.selfplay.exploits import exploits
from tools.selfplay.habits import habits
from tools.selfplay.ladder import ladder, pretrain

JOBS = {job.__name__: job for job in (pretrain, ladder, curves, exploits, habits)}

parser = argparse.ArgumentParser(prog="python -m tools.selfplay", description=__doc__)
parser.add_argument("job", choices=JOBS)
parser.add_argument("only", nargs="*", help="pretrain: these player counts; exploits: these agents")
parser.add_argument("--runs", type=Path, default=Path("runs/selfplay"), help="runs found here are not trained again")
arguments = parser.parse_args()
JOBS[arguments.job](arguments.runs, arguments.only)
