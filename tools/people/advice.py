"""Summarises real people's weight on advice, by the advice's distance and by the adviser's record."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from tools.people.measures import others, resampled
from tools.people.trust import Trials

from guesszoo.compiled.jit import Array
from guesszoo.files.tabular.table import read_table
from guesszoo_evaluation.humans.advice import Band

__all__: list[str] = []

_DISTANCES = (1.1, 1.5, 2, 3, 10, math.inf)
_RECORDS = (0, 0.25, 0.5, 0.8, 1.2, 2, math.inf)
_LEAST_SHOWN = 3  # answers, for an adviser to have a record
_DRAWS = 2000


def _bands(edges: Sequence[float], factor: Array, weight: Array, counts: Array, *clusters: Array) -> list[Band]:
    """Each decision counts `counts` times. Intervals resample the clusters, such as questions."""
    bands = []
    for low, high in pairwise(edges):
        inside = (low <= factor) & (factor < high)
        if not inside.any():
            continue
        draws = resampled([cluster[inside] for cluster in clusters], _DRAWS) * counts[inside]
        draws = draws[draws.any(axis=1)]
        lower, upper = np.quantile(draws @ weight[inside] / draws.sum(axis=1), (0.025, 0.975)).round(3).tolist()
        mean = round(float(np.average(weight[inside], weights=counts[inside])), 3)
        bands.append(Band(low, high, mean, (lower, upper), int(inside.sum())))
    return bands


def _heard(path: Path) -> tuple[Array, Array, Array]:
    """The log10 of advice over first estimate, that of second over first, and the question, for all who were advised.

    The advice is the mean that a person was shown, or else the median of the rest of the group.
    """
    numbers = ("first", "second", "advice", "social")
    rows = read_table(path, ("group", "question", *numbers[:2]), numbers[2:], numbers=numbers)
    first, second, advice, social = (rows.numbers(name, blank=True) for name in numbers)
    question, group = (np.unique(rows.text(name), return_inverse=True)[1] for name in ("question", "group"))
    spoke, table = (first > 0) & (social != 0), question * (group.max() + 1) + group
    for label in np.unique(table[spoke]):
        members = np.flatnonzero(spoke & (table == label))
        if len(members) > 1 and np.isnan(advice[members]).all():
            advice[members] = 10 ** np.median(others(np.log10(first[members])[None])[0], axis=1)
    kept = spoke & (second > 0) & (advice > 0) & ~np.isclose(advice, first, atol=0)
    return np.log10(advice[kept] / first[kept]), np.log10(second[kept] / first[kept]), question[kept]


def by_distance(paths: Sequence[Path]) -> list[Band]:
    """The weight is taken in logs. Every study counts the same."""
    parts, questions = [], 0
    for gap, moved, question in map(_heard, paths):
        weight = np.clip(moved / gap, 0, 1)
        parts.append((10 ** abs(gap), weight, np.full(len(gap), 1 / len(gap)), questions + question))
        questions += question.max() + 1
    return _bands(_DISTANCES, *map(np.concatenate, zip(*parts, strict=True)))


def by_record(trials: Trials) -> list[Band]:
    known = trials.shown >= _LEAST_SHOWN
    columns = (trials.ratio, trials.weight, np.ones(len(known)), trials.question, trials.person)
    return _bands(_RECORDS, *(column[known] for column in columns))
