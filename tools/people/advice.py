"""Summarises real people's weight on advice, by the advice's distance and by the adviser's record."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tools.people.measures import others, resampled
from tools.people.trust import Trials

from guesszoo.compiled.jit import Array
from guesszoo.files.tabular.table import read_table
from guesszoo_evaluation.humans.advice import FURTHEST, Band
from guesszoo_evaluation.intervals import slope

__all__: list[str] = []

_DISTANCES = (1.1, 1.5, 2, 3, 10, math.inf)
_RECORDS = (0, 0.25, 0.5, 0.8, 1.2, 2, math.inf)
_LEAST_SHOWN = 3  # answers, for an adviser to have a record
_DRAWS = 2000


class _Decisions(NamedTuple):
    factor: Array  # that puts each in its band
    gap: Array  # from the first estimate to the advice
    move: Array  # and to the second estimate
    near: Array  # whether it counts in the slope
    counts: Array  # how much each counts


def _bands(edges: Sequence[float], decisions: _Decisions, *clusters: Array) -> list[Band]:
    """Intervals resample the clusters, such as questions."""
    bands = []
    for low, high in pairwise(edges):
        inside = (low <= decisions.factor) & (decisions.factor < high)
        if not inside.any():
            continue
        draws = resampled([cluster[inside] for cluster in clusters], _DRAWS)
        _, x, y, near, counts = (column[inside] for column in decisions)
        draws = np.vstack([np.ones(len(x)), draws[draws.any(axis=1)]]) * counts  # the first is the data as they are
        slopes = slope((draws * near) @ np.stack([x, x, y, x * x, x * y], axis=1), draws @ near)
        clipped = draws @ np.clip(y / x, 0, 1) / draws.sum(axis=1)
        bands.append(Band(low, high, *_with_interval(slopes), len(x), *_with_interval(clipped)))
    return bands


def _with_interval(figures: Array) -> tuple[float, tuple[float, float]]:
    lower, upper = np.nanquantile(figures[1:], (0.025, 0.975)).round(3).tolist()
    return round(float(figures[0]), 3), (lower, upper)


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
        factor = 10 ** abs(gap)
        parts.append((factor, gap, moved, factor <= FURTHEST, np.full(len(gap), 1 / len(gap)), questions + question))
        questions += question.max() + 1
    *columns, question = map(np.concatenate, zip(*parts, strict=True))
    return _bands(_DISTANCES, _Decisions(*columns), question)


def by_record(trials: Trials) -> list[Band]:
    """The weight is taken in years."""
    ratio, ones = np.where(trials.shown >= _LEAST_SHOWN, trials.ratio, np.nan), np.ones(len(trials.ratio))
    return _bands(_RECORDS, _Decisions(ratio, trials.gap, trials.move, ones, ones), trials.question, trials.person)
