"""Makes the figures of docs/people.md from a folder with one CSV file for each study.

Each group study, of which there must be three or more, has the columns group, subject, question, truth, first and
second. It may have social, which is 0 for controls who heard nobody, and advice, the mean that was shown.

The date quiz is jaquiery2021.csv, with experiment, subject, trial, question, truth, first, advice, second, adviser,
and feedback, which is 1 if the answer was shown.
"""

import argparse
import sys
from pathlib import Path

import tomli_w
from tools.people.advice import by_distance, by_record
from tools.people.compare import plot, samples, table
from tools.people.fit import ASSUMED, Figures, fit_bot, fit_knowledge
from tools.people.seats import seats_table
from tools.people.studies import ADVISERS, read_studies, study_files
from tools.people.trust import fit_trust, read_trials, trust_table

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic

ROOT = Path(__file__).parents[2]
KNOWLEDGE = ROOT / "envs/guesszoo/records/data/knowledge.toml"
BOT = ROOT / "baselines/guesszoo_baselines/records/human.toml"
WARY = BOT.with_name("wary.toml")
ADVICE = ROOT / "evaluation/guesszoo_evaluation/humans/advice.toml"
ADVICE_CREDIT = """\
# Made by `python -m tools.people advice`. By distance: Lorenz, Rauhut, Schweitzer and Helbing (2011); Gürçay, Mellers
# and Baron (2015); Becker, Brackbill and Centola (2017); and Navajas et al. (2018). By record: the date quiz in Matt
# Jaquiery's Exploring Social Metacognition data (CC BY 4.0). See docs/people.md.
"""
TRUST_CREDIT = """\
# Fitted by `python -m tools.people trust` to the date quiz in Matt Jaquiery's Exploring Social Metacognition data
# (CC BY 4.0). See docs/people.md.
"""
CREDIT = """\
# Fitted by `python -m tools.people fit` to the estimates of Lorenz, Rauhut, Schweitzer and Helbing (2011); Gürçay,
# Mellers and Baron (2015); Becker, Brackbill and Centola (2017); and Navajas et al. (2018). See docs/people.md.
"""


def _toml(figures: Figures) -> str:
    return tomli_w.dumps({name: round(value, 3) for name, value in figures.items()})


def fit(arguments: argparse.Namespace) -> None:
    studies = read_studies(arguments.folder, arguments.without)
    knowledge, bot = _toml(fit_knowledge(studies)), _toml(fit_bot(studies))
    print(f"# {', '.join(study.name for study in studies)}\n[knowledge]\n{knowledge}\n[bot]\n{bot}", end="")
    if arguments.write:
        other_models = KNOWLEDGE.read_text("utf-8").partition("[human]")[0]
        assumed = f"# Assumed, since no study asked how sure people were: {', '.join(ASSUMED)}.\n"
        write_atomic(KNOWLEDGE, f"{other_models}[human]\n{CREDIT}{assumed}{knowledge}".encode())
        write_atomic(BOT, f"# The defaults of the `human` bot.\n{CREDIT}{bot}".encode())


def trust(arguments: argparse.Namespace) -> None:
    trials = read_trials(arguments.folder / ADVISERS)
    fitted = _toml(fit_trust(trials))
    print(f"{fitted}\n{trust_table(trials, draws=200)}")
    if arguments.write:
        write_atomic(WARY, f"# The defaults of the `wary` bot.\n{TRUST_CREDIT}{fitted}".encode())


def advice(arguments: argparse.Namespace) -> None:
    trials = read_trials(arguments.folder / ADVISERS)
    cuts = {"distance": by_distance(study_files(arguments.folder)), "record": by_record(trials)}
    figures = tomli_w.dumps({name: [vars(band) for band in bands] for name, bands in cuts.items()})
    print(figures, end="")
    if arguments.write:
        write_atomic(ADVICE, f"{ADVICE_CREDIT}{figures}".encode())


def compare(arguments: argparse.Namespace) -> None:
    named = samples(read_studies(arguments.folder))
    print(table(named))
    if arguments.plot:
        plot(named, arguments.plot)


def seats(arguments: argparse.Namespace) -> None:
    print(seats_table(arguments.folder, "pretrained", ["median", "pretrained:people_v1"]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.people", description=__doc__)
    commands = parser.add_subparsers(required=True)
    fitting = commands.add_parser("fit", help="fit the knowledge model and the bot, and print their figures")
    either = fitting.add_mutually_exclusive_group()
    either.add_argument("--without", action="append", default=[], metavar="STUDY", help="leave this study out")
    trusting = commands.add_parser("trust", help="fit how trust follows an adviser's record, and print the figures")
    advising = commands.add_parser("advice", help="print the weight on advice by distance and by the adviser's record")
    for writing in (either, trusting, advising):
        writing.add_argument("--write", action="store_true", help="replace the figures that the package ships")
    comparing = commands.add_parser("compare", help="print the shipped model's figures beside the real ones")
    comparing.add_argument("--plot", type=Path, metavar="FILE", help="also draw them")
    seating = commands.add_parser("seats", help="score the newest network in the real people's seats")
    runs = {fitting: fit, trusting: trust, advising: advice, comparing: compare, seating: seats}
    for command, run in runs.items():
        command.add_argument("folder", type=Path)
        command.set_defaults(run=run)
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
