"""What sweeps of training runs and of tournaments share: the grid of settings, the folder, and the table of results."""

import contextlib
import csv
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.atomic import open_atomic, read_versioned, write_versioned
from guesszoo.files.changes import refuse_changes
from guesszoo.files.config import Config, validate
from guesszoo.files.outputs import claimed
from guesszoo.messages import plain, quoted, spreadsheet_text
from guesszoo_evaluation.games import BEHAVIOURS

PLAN, RESULTS = "sweep.json", "results.csv"
MAX_RUNS = 10_000
_VERSION = 1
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


def as_overrides(setting: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in setting.items()]


def run_name(setting: int, seed: int) -> str:
    return f"setting{setting}-seed{seed}"


def saved_plan(folder: Path) -> dict[str, Any]:
    saved = read_versioned(folder / PLAN, "sweep", _VERSION)
    configs = saved.get("configs")
    if not (configs and isinstance(configs, list) and all(isinstance(each, dict) for each in configs)):
        raise InputError(f"{plain(folder / PLAN)} is damaged: it has no list of configs")
    return saved


@contextlib.contextmanager
def sweep_folder(folder: Path, configs: Sequence[Config], inputs: Mapping[str, str], resume: bool) -> Iterator[None]:
    """Hold the folder, once it is clear that any sweep in it has these configs, one a setting, and these files."""
    new = [config.model_dump(mode="json", exclude_none=True) for config in configs]
    with claimed(folder, "sweep", [PLAN], resume):
        if (folder / PLAN).exists():
            before = (saved := saved_plan(folder))["configs"]
            if len(before) != len(new) or any(("entrants" in each) != ("entrants" in new[0]) for each in before):
                raise InputError(f"{plain(folder)} holds a sweep of other settings. {_ADVICE}")
            for both in zip(before, new, strict=True):
                was, now = (validate(type(configs[0]), each, folder / PLAN).model_dump(mode="json") for each in both)
                refuse_changes(folder, (was, now), advice=_ADVICE)
            refuse_changes(folder, files=(saved.get("inputs"), inputs))
        write_versioned(folder / PLAN, "sweep", _VERSION, {"configs": new, "inputs": inputs})
        yield


def behaviour_columns(game: str, behaviour: Mapping[str, Any]) -> dict[str, float | None]:
    """Empty for a measure without cases, or one that came after the games were played."""
    columns: dict[str, float | None] = {}
    for key in (measure.key for measure in BEHAVIOURS[game].measures):
        found = behaviour.get(key, {})
        low, high = found.get("ci95") or (None, None)
        columns |= {key: found.get("value"), f"{key}_ci95_low": low, f"{key}_ci95_high": high}
    return columns


def write_results(folder: Path, rows: Sequence[Mapping[str, Any]], final: bool = True) -> None:
    """Until the `final` one, a failed write is only warned of: the file may just be open in a spreadsheet."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    try:
        with open_atomic(folder / RESULTS, text=True) as file:
            lines: list[list[Any]] = [columns, *([row.get(key) for key in columns] for row in rows)]
            csv.writer(file, lineterminator="\n").writerows(map(_as_cell, line) for line in lines)
    except InputError as error:
        if final:
            raise InputError(f"{error}. Every run is saved, so --resume will only write this table") from None
        warnings.warn(f"{error}. The sweep goes on", stacklevel=1)


def _as_cell(value: Any) -> Any:
    is_text = isinstance(value, str) and not re.fullmatch(r"-?[\d.]+(e-?\d+)?", value)
    return spreadsheet_text(value) if is_text else value
