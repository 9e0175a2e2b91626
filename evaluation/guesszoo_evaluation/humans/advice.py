"""Real people's weight on advice, as summary figures that `python -m tools.people advice` makes.

The weight on advice is the share of the way from one's first estimate to the advice that one's second estimate goes,
clipped to 0 and 1.
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from guesszoo.options import choice


@dataclass(frozen=True)
class Band:
    """The mean weight on advice where some factor lies from `low` up to `high`."""

    low: float
    high: float
    weight: float
    ci95: tuple[float, float]
    decisions: int


def real_weights(by: str) -> list[Band]:
    """By `"distance"`, the factor between first estimate and advice, or by `"record"`, the adviser's mean error so far
    as a multiple of the person's own. docs/people.md gives the sources and their limits.
    """
    figures = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Band(**band | {"ci95": tuple(band["ci95"])}) for band in figures[choice("by", by, tuple(figures))]]
