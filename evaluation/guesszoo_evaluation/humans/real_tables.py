"""Reads real people's first and second estimates, and seats them at tables."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.tabular.table import Table, read_table
from guesszoo.messages import plain, quoted
from guesszoo.options import whole
from guesszoo.records.state import LARGEST, MAX_PLAYERS, SMALLEST

_NUMBERS = ("truth", "first", "second")


@dataclass(frozen=True)
class Seating:
    """Each table holds people of one group who answered one question."""

    first: Array  # (tables, players)
    second: Array  # (tables, players)
    truth: Array  # (tables,)
    question: Array  # (tables,) places in `questions`
    questions: list[tuple[str, str]]  # study and question, as the file names them
    left_out: dict[str, int]  # rows, each under the first reason that applies
    notes: list[str]  # what the reader skipped or assumed
    people: Array  # (tables, players) the seats that are scored; in a saved game, agents sat in the others
    spreads: Array | None = None  # (tables,) of their questions; only saved games have them


def seat_people(path: str | os.PathLike[str], players: int) -> Seating:
    """Fill tables in file order with the usable rows of each group and question."""
    players = whole("players", players, 2, MAX_PLAYERS)
    rows = read_table(Path(path), ("group", "question", *_NUMBERS), ("social", "study"), numbers=(*_NUMBERS, "social"))
    numbers = np.stack([rows.numbers(column, blank=True) for column in _NUMBERS])
    usable, left_out = sift(numbers, rows.numbers("social", blank=True))
    labels = list(zip(rows.names("study"), rows.names("question", blank=False), strict=True))
    groups = rows.names("group", blank=False)
    gathered: dict[tuple[str, tuple[str, str]], list[int]] = {}
    for row in np.flatnonzero(usable).tolist():
        gathered.setdefault((groups[row], labels[row]), []).append(row)
    seated: list[int] = []
    for people in gathered.values():
        _require_one_truth(rows, people, numbers[0], labels[people[0]][1])
        seated += people[: len(people) - len(people) % players]
    left_out["leftover"] = int(usable.sum()) - len(seated)
    if not seated:
        reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items() if count)
        raise InputError(
            f"{plain(path)}: no group has {players} usable rows on one question, so no table of {players} players "
            f"fills (rows left out: {reasons})"
        )
    places: dict[tuple[str, str], int] = {}
    question = np.array([places.setdefault(labels[row], len(places)) for row in seated[::players]])
    truth, first, second = numbers.take(seated, axis=1).reshape(3, -1, players)
    notes = rows.notes + _notes_on_order([people for people in gathered.values() if len(people) > players], numbers)
    return Seating(
        first, second, truth[:, 0].copy(), question, list(places), left_out, notes, np.ones(first.shape, bool)
    )


def _notes_on_order(large_groups: Sequence[Sequence[int]], numbers: Array) -> list[str]:
    """In a group too large for one table, the order of the rows decides who sits together."""
    notes = []
    for column, values in zip(_NUMBERS[1:], numbers[1:], strict=True):
        steps = np.concatenate([[], *(np.diff(values[people]) for people in large_groups)])
        if np.count_nonzero(steps) >= 8 and (steps.min() >= 0 or steps.max() <= 0):  # too many for chance
            notes.append(f'the rows are sorted by "{column}", so people with like estimates share a table; unsort them')
    return notes


def sift(numbers: Array, social: Array) -> tuple[Array, dict[str, int]]:
    """Which people's truth, first and second estimate can be used, and how many cannot, by reason."""
    faults = {
        "control": social == 0,
        "blank": np.isnan(numbers).any(axis=0),
        "zero": (numbers == 0).any(axis=0),
        "negative": (numbers < 0).any(axis=0),
        "extreme": ((numbers < SMALLEST) | (numbers > LARGEST)).any(axis=0),
    }
    usable, counts = np.ones(len(social), bool), {}
    for reason, faulty in faults.items():
        counts[reason] = int((usable & faulty).sum())
        usable &= ~faulty
    return usable, counts


def _require_one_truth(rows: Table, people: Sequence[int], truth: Array, question: str) -> None:
    for row in people:
        if truth[row] != truth[people[0]]:
            raise InputError(
                f"{rows.where(row)}: the truth of question {quoted(question)} is {truth[row]:.15g}, but at "
                f"{rows.where(people[0])} it is {truth[people[0]]:.15g} for the same group; "
                "correct it, or tell different studies apart in a column named study"
            )
