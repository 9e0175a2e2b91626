"""What sweeps of training runs and of tournaments share: the grid of settings, the folder, and the table of results."""

import contextlib
import csv
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.files.atomic import open_atomic, read_versioned, write_versioned
from guesszoo.files.changes import refuse_changes
from guesszoo.files.outputs import claimed, report_file
from guesszoo.messages import plain, quoted, spreadsheet_text
from guesszoo_evaluation.games import BEHAVIOURS

PLAN, RESULTS = "sweep.json", "results.csv"
MAX_RUNS = 10_000
_VERSION = 2  # from which configs are stored with their defaults and versioned names
_ADVICE = "Only --seeds may change; another config or grid needs another --out"


def read_grid(grid: Sequence[str], seeds: int) -> list[dict[str, str]]:
    """Every combination of the `KEY=A,B` in `grid`."""
    axes: dict[str, list[str]] = {}
    for axis in [grid] if isinstance(grid, str) else grid:
        key, _, text = (part.strip() for part in axis.partition("="))
        values, depth = [""], 0
        for token in re.findall(r""""[^"]*"|'[^']*'|.""", text):
            depth += (token in ("[", "{")) - (token in ("]", "}"))
            if token == "," and not depth:
                values.append("")
            else:
                values[-1] += token
        values = [value.strip() for value in values]
        if not key or not all(values):
            raise InputError(f"--grid {quoted(axis)}: write KEY=A,B, such as sb3.gamma=0.9,0.99")
        if key == "seed":
            raise InputError("--grid seed: seeds are set by --seeds, counting up from the config's")
        if key in axes or len(set(values)) < len(values):
            raise InputError(f"--grid {quoted(axis)}: give each key once, and each of its values once")
        axes[key] = values
    if (count := math.prod(map(len, axes.values())) * seeds) > MAX_RUNS:
        raise InputError(f"this sweep has {count:,} runs; the limit is {MAX_RUNS:,}")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def run_name(setting: int, seed: int) -> str:
    return f"setting{setting}-seed{seed}"


class StoredSweep(NamedTuple):
    version: int
    configs: list[dict[str, Any]]  # one for each setting
    inputs: dict[str, str] | None  # fingerprints


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """What is asked of a sweep, besides its config."""

    folder: Path
    settings: list[dict[str, str]]  # the points of the grid
    seeds: int
    overrides: Sequence[str]
    workers: int
    ray: str | None
    resume: bool
    progress: bool

    @property
    def changes(self) -> list[list[str]]:
        """The overrides of each setting."""
        return [[*self.overrides, *(f"{key}={value}" for key, value in each.items())] for each in self.settings]

    def stored(self, of_tournaments: bool) -> StoredSweep | None:
        """The sweep in the folder, if there is one. It must be of this kind and size."""
        if not (self.folder / PLAN).exists():
            return None
        saved = read_versioned(self.folder / PLAN, "sweep", _VERSION)
        configs = saved.get("configs")
        if not (configs and isinstance(configs, list) and all(isinstance(c, dict) and "env" in c for c in configs)):
            raise InputError(f"{plain(self.folder / PLAN)} is damaged: it has no list of configs")
        if len(configs) != len(self.settings) or any(("entrants" in each) != of_tournaments for each in configs):
            raise InputError(f"{plain(self.folder)} holds a sweep of other settings. {_ADVICE}")
        return StoredSweep(saved["version"], configs, saved.get("inputs"))

    @contextlib.contextmanager
    def held(
        self,
        before: Sequence[Mapping[str, Any]],
        configs: Sequence[Mapping[str, Any]],
        inputs: Mapping[str, str],
        other_inputs: Mapping[str, str] = {},
    ) -> Iterator[None]:
        """Hold the folder. A new sweep stores its configs and fingerprints; one that goes on must still have them.

        `before` are the stored configs, in today's form. Release 0.2.0 stored the `other_inputs` here too.
        """
        with claimed(self.folder, "sweep", [PLAN], self.resume):
            if stored := self.stored("entrants" in configs[0]):
                for both in zip(before, configs, strict=True):
                    refuse_changes(self.folder, both, advice=_ADVICE)
                refuse_changes(self.folder, files=(stored.inputs, {**other_inputs, **inputs}))
            else:
                write_versioned(self.folder / PLAN, "sweep", _VERSION, {"configs": configs, "inputs": inputs})
            yield


def interval_columns(
    key: str, value: float | None, ci95: Sequence[float] | None, prefix: str | None = None
) -> dict[str, float | None]:
    """A figure and the ends of its interval, whose columns begin with its own name unless there is a `prefix`."""
    prefix, (low, high) = f"{key}_" if prefix is None else prefix, ci95 or (None, None)
    return {key: value, f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def behaviour_columns(game: str, behaviour: Mapping[str, Any]) -> dict[str, float | None]:
    """Empty for a measure without cases, or one that came after the games were played."""
    columns: dict[str, float | None] = {}
    for measure in BEHAVIOURS[game].measures:
        found = behaviour.get(measure.key, {})
        columns |= interval_columns(measure.key, found.get("value"), found.get("ci95"))
    return columns


def write_results(folder: Path, rows: Sequence[Mapping[str, Any]], final: bool = True) -> None:
    """Until the `final` one, a failed write is only warned of: the file may just be open in a spreadsheet."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    try:
        with report_file(folder / RESULTS), open_atomic(folder / RESULTS, text=True) as file:
            lines: list[list[Any]] = [columns, *([row.get(key) for key in columns] for row in rows)]
            csv.writer(file, lineterminator="\n").writerows(map(_as_cell, line) for line in lines)
    except InputError as error:
        if final:
            raise InputError(f"{error}. Every run is saved, so --resume will only write this table") from None
        warnings.warn(f"{error}. The sweep goes on", stacklevel=1)


def _as_cell(value: Any) -> Any:
    is_text = isinstance(value, str) and not re.fullmatch(r"-?[\d.]+(e-?\d+)?", value)
    return spreadsheet_text(value) if is_text else value
