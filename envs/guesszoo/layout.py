"""What each place in an observation or state array means. Spaces and the docs' tables both come from here."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces


class Segment(NamedTuple):
    name: str
    size: int
    low: Any  # one bound, or one for each value
    high: Any
    meaning: str


def each_seat(num_players: int, segments: list[Segment]) -> list[Segment]:
    """The same segments once for every seat, as `seat0_...`, `seat1_...` and so on."""
    return [s._replace(name=f"seat{seat}_{s.name}") for seat in range(num_players) for s in segments]


class Layout:
    def __init__(self, dtype: type[np.number[Any]], segments: Iterable[Segment]) -> None:
        self.dtype = np.dtype(dtype)
        self.segments = tuple(segments)
        self.slices: dict[str, slice] = {}
        self.size = 0
        for segment in self.segments:
            self.slices[segment.name] = slice(self.size, self.size + segment.size)
            self.size += segment.size
        self.low = np.concatenate([np.full(s.size, s.low, dtype) for s in self.segments])
        self.high = np.concatenate([np.full(s.size, s.high, dtype) for s in self.segments])

    def space(self) -> spaces.Box:
        return spaces.Box(self.low, self.high, dtype=self.dtype.type)

    def __str__(self) -> str:
        """A Markdown table with a row for each segment. Those that repeat from seat to seat are listed once."""
        rows: dict[str, list[str]] = {}
        for segment in self.segments:
            name, start = re.sub(r"^seat\d_", "seat{k}_", segment.name), str(self.slices[segment.name].start)
            bounds = f"{np.min(segment.low):.3g} to {np.max(segment.high):.3g}"
            if name in rows:
                rows[name][1] += f", {start}"
            else:
                rows[name] = [f"`{name}`", start, str(segment.size), bounds, segment.meaning]
        lines = [f"| {' | '.join(row)} |" for row in (["Segment", "Start", "Size", "Range", "Meaning"], *rows.values())]
        return "\n".join([lines[0], "|---" * 5 + "|", *lines[1:]])
