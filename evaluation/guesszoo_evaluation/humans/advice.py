"""Weights on advice in bands, and those of real people, which `python -m tools.people advice` sums up."""

import math
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guesszoo.options import choice
from guesszoo_evaluation.intervals import Interval
from guesszoo_evaluation.results import Result

FURTHEST = 100  # Advice beyond this factor stays out of slopes: it would decide them, and no action reaches that far.


@dataclass(frozen=True)
class Band(Result):
    """The weight on advice where some factor lies from `low` up to `high`.

    `weight` is the slope of the revision on the way to the advice, which is 0 for somebody who ignores it.
    `clipped_weight` is the literature's measure: each revision's share of that way, cut to 0 and 1, and averaged.
    """

    low: float
    high: float
    weight: float
    ci95: Interval
    decisions: int
    clipped_weight: float
    clipped_ci95: Interval

    def to_dict(self) -> dict[str, Any]:
        """JSON has no infinity, so the last band's `high` is null."""
        return super().to_dict() | {"high": None if math.isinf(self.high) else self.high}


def real_weights(by: str) -> list[Band]:
    """By `"distance"`, the factor between first estimate and advice, or by `"record"`, the adviser's mean error so far
    as a multiple of the person's own. docs/people.md gives the sources and their limits.
    """
    figures = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    bands = figures[choice("by", by, tuple(figures))]
    return [Band(**band | {key: tuple(band[key]) for key in ("ci95", "clipped_ci95")}) for band in bands]
