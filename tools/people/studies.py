"""The studies: one table of estimates each, in one folder."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.tabular.table import read_table
from guesszoo_evaluation.humans.real_tables import Seating, seat_people

PLAYERS = 5
ADVISERS = "jaquiery2021.csv"  # the one file in which people sat alone with advisers, and not in groups


@dataclass(frozen=True)
class Study:
    """Every positive first estimate, those of controls too, and the tables of five."""

    name: str
    first: Array
    truth: Array
    question: Array  # numbered from 0, like `person`
    person: Array
    tables: Seating

    @property
    def errors(self) -> Array:
        errors: Array = np.log10(self.first / self.truth)
        return errors


def read_study(path: Path) -> Study:
    rows = read_table(path, ("group", "subject", "question", "truth", "first"), numbers=("truth", "first"))
    first, truth = rows.numbers("first", blank=True), rows.numbers("truth", blank=True)
    usable = (first > 0) & (truth > 0)
    people = [f"{group} {subject}" for group, subject in zip(rows.text("group"), rows.text("subject"), strict=True)]
    question, person = (
        np.unique(np.array(labels)[usable], return_inverse=True)[1] for labels in (rows.text("question"), people)
    )
    return Study(path.stem, first[usable], truth[usable], question, person, seat_people(path, PLAYERS))


def study_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.csv")) if path.name != ADVISERS]


def read_studies(folder: Path, without: Collection[str] = ()) -> list[Study]:
    paths = {path.stem: path for path in study_files(folder)}
    if unknown := set(without) - set(paths):
        raise InputError(f"{folder} has no study {', '.join(sorted(unknown))}; it has: {', '.join(paths) or 'none'}")
    if len(paths) - len(set(without)) < 2:
        raise InputError(f"{folder}: the range of biases needs at least two studies, each in a .csv file")
    return [read_study(path) for name, path in paths.items() if name not in without]
