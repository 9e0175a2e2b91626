"""Scores an agent in the real people's seats, beside other agents on the same questions."""

import csv
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tools.people.studies import ADVISERS, PLAYERS, study_files

from guesszoo.compiled.jit import Array
from guesszoo.files.tabular.table import read_table
from guesszoo_evaluation import against_humans
from guesszoo_evaluation.humans.margin import t_interval


def group_margins(folder: Path, agents: Sequence[str]) -> Array:
    """A row for each agent, and a column for each question of the group studies."""
    return np.hstack([_margins(path, agents) for path in study_files(folder)])


def quiz_margins(folder: Path, agents: Sequence[str]) -> Array:
    """The same for the date quiz, whose people sat alone. Those of one experiment are seated together."""
    columns = ("experiment", "question", "truth", "first", "second")
    rows = read_table(folder / ADVISERS, columns)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "years.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("group", *columns[1:]), *zip(*map(rows.text, columns), strict=True)])
        return _margins(path, agents)


def seats_table(folder: Path, agent: str, others: Sequence[str]) -> str:
    lines = [f"| Questions | Margin | {' | '.join(f'Lead on `{other}`' for other in others)} |"]
    lines.append("|---" * (2 + len(others)) + "|")
    for name, measure in (("Group studies", group_margins), ("Date quiz", quiz_margins)):
        own, *theirs = measure(folder, [agent, *others])
        lines.append(f"| {name} | {' | '.join(map(_shown, [own, *(own - each for each in theirs)]))} |")
    return "\n".join(lines)


def _margins(path: Path, agents: Sequence[str]) -> Array:
    results = (against_humans(agent, path, PLAYERS) for agent in agents)
    return np.array([[question["margin"] for question in result.by_question] for result in results])


def _shown(margins: Array) -> str:
    low, high = t_interval(margins)
    return f"{margins.mean():+.2f} ({low:+.2f}, {high:+.2f})"
