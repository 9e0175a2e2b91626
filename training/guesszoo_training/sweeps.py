"""A grid of settings, each trained from several seeds, in local processes or on Ray."""

import contextlib
import csv
import io
import itertools
import json
import math
import re
import statistics
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from scipy.special import stdtrit

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_atomic, write_versioned
from guesszoo.files.config import dump_config, validate
from guesszoo.files.lock import locked
from guesszoo.messages import plain, quoted, spreadsheet_text
from guesszoo.options import whole
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.workers.file_bundle import FileBundle, locate, read_folder, write_folder
from guesszoo_evaluation.workers.jobs import MAX_WORKERS, run_jobs
from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.run import CONFIG, EVALUATION, STATE, VERSION
from guesszoo_training.trainer import check_agents, rivals_of, train

PLAN, RESULTS = "sweep.json", "results.csv"
MAX_RUNS = 10_000
_FIGURES = ("steps_trained", "against", "games", "truncated", "win_rate", "ci95_low", "ci95_high")
_OVER_SEEDS = ("seeds", "mean_win_rate", "mean_ci95_low", "mean_ci95_high")


class _Cell(NamedTuple):
    """One run of the sweep."""

    name: str  # of its folder
    setting: dict[str, str]
    config: TrainConfig


def sweep(
    config: str | Path,
    out: str | Path,
    seeds: int,
    grid: Sequence[str] = (),
    *,
    overrides: Sequence[str] = (),
    workers: int = 1,
    ray: str | None = None,
    resume: bool = False,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Train every combination of the `KEY=A,B` in `grid`, from the config's seed and those after it.

    Returns the rows of `results.csv`. A run that fails, by diverging for example, has an `error` in its row.
    """
    folder, seeds = Path(out).expanduser().absolute(), whole("seeds", seeds, 1, MAX_RUNS)
    workers = whole("workers", workers, 1, MAX_WORKERS)
    cells = _lay_out(config, _read_grid(grid), seeds, overrides)
    plan = {"configs": [cell.config.model_dump(mode="json", exclude_none=True) for cell in cells[::seeds]]}
    _check_folder(folder, plan, resume)
    with locked(folder):
        _check_folder(folder, plan, resume)  # again, now that nobody else can start here
        write_versioned(folder / PLAN, "sweep", VERSION, plan)
        done = {cell.name: _rows_of(cell, folder) for cell in cells if (folder / cell.name / EVALUATION).exists()}
        waiting = [cell for cell in cells if cell.name not in done]
        if ray is None:
            results = run_jobs(_train_here, [(cell.config, folder / cell.name) for cell in waiting], workers)
        else:
            bundle = FileBundle()
            bundle.pack_games()
            jobs = [(_packed(cell.config, bundle), _saved_state(folder / cell.name)) for cell in waiting]
            results = run_jobs(partial(_train_elsewhere, bundle), jobs, workers, ray)
        with contextlib.closing(results), progress_bar("runs", len(cells), progress, len(done)) as advance:
            for index, (error, files) in results:
                cell = waiting[index]
                if files:
                    _bring_home(files, cell.config, jobs[index][0], folder / cell.name)
                done[cell.name] = _rows_of(cell, folder, error)
                _write_table(folder, cells, done)
                advance(1)
        return _write_table(folder, cells, done)


def _read_grid(grid: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in grid:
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
    return axes


def _lay_out(config: str | Path, axes: dict[str, list[str]], seeds: int, overrides: Sequence[str]) -> list[_Cell]:
    """Every run, checked before the first one starts."""
    if (count := math.prod(map(len, axes.values())) * seeds) > MAX_RUNS:
        raise InputError(f"this sweep has {count:,} runs; the limit is {MAX_RUNS:,}")
    cells = []
    for number, values in enumerate(itertools.product(*axes.values())):
        setting = dict(zip(axes, values, strict=True))
        first = load_config(config, [*overrides, *(f"{key}={value}" for key, value in setting.items())])
        check_agents(first)
        for seed in range(first.seed, first.seed + seeds):
            cells.append(_Cell(f"setting{number}-seed{seed}", setting, first.model_copy(update={"seed": seed})))
    return cells


def _check_folder(folder: Path, plan: Mapping[str, Any], resume: bool) -> None:
    where = plain(folder)
    if (folder / PLAN).is_file():
        if not resume:
            raise InputError(f"{where} already holds a sweep: go on with it with --resume, or choose another --out")
        before = read_versioned(folder / PLAN, "sweep", VERSION).get("configs")
        if not isinstance(before, list) or not all(isinstance(each, dict) for each in before):
            raise InputError(f"{plain(folder / PLAN)} is damaged: it has no list of configs")
        old, new = ([validate(TrainConfig, each, folder / PLAN) for each in side] for side in (before, plan["configs"]))
        if old != new:
            raise InputError(f"{where} was started with another config or grid; only --seeds may change")
    elif folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
        raise InputError(f"{where} is in use and holds no sweep; choose another --out")
    elif resume and not folder.exists():
        raise InputError(f"{where} holds no sweep to resume; leave out --resume to start one")


def _train_here(job: tuple[TrainConfig, Path]) -> tuple[str, dict[str, bytes]]:
    config, folder = job
    try:
        train(config, folder, resume=folder.exists())
    except InputError as error:
        return str(error), {}
    return "", {}


def _packed(config: TrainConfig, bundle: FileBundle) -> dict[str, Any]:
    data = config.model_dump(exclude_none=True)
    data["env"] = bundle.pack_options(config.env, config.game)
    data["opponents"] = {}
    for name, weight in config.opponents.items():
        packed = bundle.pack_agent(name, config.game)  # two copies of one file get one name
        data["opponents"][packed] = data["opponents"].get(packed, 0) + weight
    data["evaluation"]["against"] = [bundle.pack_agent(name, config.game) for name in rivals_of(config)]
    return data


def _saved_state(folder: Path) -> dict[str, bytes]:
    """The checkpoint goes along, since a run that lacks only its evaluation will not write another."""
    return {name: (folder / name).read_bytes() for name in (FILE_NAME, STATE) if (folder / name).exists()}


def _train_elsewhere(bundle: FileBundle, job: tuple[dict[str, Any], dict[str, bytes]]) -> tuple[str, dict[str, bytes]]:
    """On a worker that may share no disk with the driver."""
    data, state = job
    with bundle.unpacked() as place:
        config, folder = validate(TrainConfig, locate(data, place), "the sweep's config"), place / "run"
        if state:
            write_folder(folder, {CONFIG: dump_config(config).encode(), **state})
        error, _ = _train_here((config, folder))
        return error, {} if error else read_folder(folder)


def _bring_home(files: dict[str, bytes], config: TrainConfig, packed: Mapping[str, Any], folder: Path) -> None:
    """Write a remote run's folder, with the driver's paths in it. The evaluation marks it finished, so it is last."""
    evaluation = json.loads(files.pop(EVALUATION))
    results = dict(zip(dict.fromkeys(packed["evaluation"]["against"]), evaluation["against"].values(), strict=True))
    names = zip(rivals_of(config), packed["evaluation"]["against"], strict=True)
    evaluation["against"] = {name: results[travelled] for name, travelled in names}
    del files[CONFIG]
    state = files.pop(STATE)
    write_folder(folder, {CONFIG: dump_config(config).encode(), **files, STATE: state})
    write_versioned(folder / EVALUATION, "run-evaluation", VERSION, evaluation)


def _rows_of(cell: _Cell, folder: Path, error: str = "") -> list[dict[str, Any]]:
    """One for each opponent of a run's evaluation."""
    row = {
        **cell.setting,
        "seed": cell.config.seed,
        **dict.fromkeys(_FIGURES + _OVER_SEEDS),
        "run": cell.name,
        "error": error,
    }
    if error:
        return [row]
    path = folder / cell.name / EVALUATION
    document = read_versioned(path, "run-evaluation", VERSION)
    try:
        figures = [
            (document["steps"], rival, each["games"], each["truncated"], float(each["win_rate"]), *each["ci95"])
            for rival, each in document["against"].items()
        ]
        return [row | dict(zip(_FIGURES, each, strict=True)) for each in figures] or [row]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{plain(path)} is damaged; delete it, and the run is evaluated again") from None


def _write_table(
    folder: Path, cells: Sequence[_Cell], done: Mapping[str, list[dict[str, Any]]]
) -> list[dict[str, Any]]:
    rows = [row for cell in cells for row in done.get(cell.name, ())]
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        if row["win_rate"] is not None:
            groups.setdefault((*(row[key] for key in cells[0].setting), row["against"]), []).append(row)
    for group in groups.values():
        summary = _over_seeds([row["win_rate"] for row in group])
        for row in group:
            row.update(zip(_OVER_SEEDS, summary, strict=True))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_cell, line) for line in [rows[0], *map(dict.values, rows)])
    write_atomic(folder / RESULTS, text.getvalue())
    return rows


def _over_seeds(rates: Sequence[float]) -> tuple[int, float, float | None, float | None]:
    """Their count, mean and t interval. One seed says nothing of the spread between seeds."""
    count, mean = len(rates), statistics.fmean(rates)
    if count == 1:
        return count, mean, None, None
    reach = float(stdtrit(count - 1, 0.975)) * statistics.stdev(rates) / count**0.5
    return count, mean, max(mean - reach, 0.0), min(mean + reach, 1.0)


def _as_cell(value: Any) -> Any:
    is_text = isinstance(value, str) and not re.fullmatch(r"-?[\d.]+(e-?\d+)?", value)
    return spreadsheet_text(value) if is_text else value
