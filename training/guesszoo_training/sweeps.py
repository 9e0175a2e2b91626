"""A grid of settings, each trained from several seeds, in local processes or on Ray."""

import contextlib
import json
import statistics
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from scipy.special import stdtrit

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_versioned
from guesszoo.files.config import dump_config, validate
from guesszoo.files.outputs import check_folder
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_evaluation import grids
from guesszoo_evaluation.grids import MAX_RUNS as MAX_RUNS
from guesszoo_evaluation.grids import PLAN as PLAN
from guesszoo_evaluation.grids import RESULTS as RESULTS
from guesszoo_evaluation.inputs import fingerprints
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.tournaments.sweeps import is_tournament, sweep_tournaments
from guesszoo_evaluation.workers.file_bundle import FileBundle, locate, read_folder, write_folder
from guesszoo_evaluation.workers.jobs import MAX_WORKERS, run_jobs
from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.final_evaluation import rivals_of
from guesszoo_training.inputs import packed_config, run_fingerprints
from guesszoo_training.run import ABOUT, CONFIG, EVALUATION, STATE, VERSION
from guesszoo_training.trainer import check_config, train

_TRAINING_SEEDS = 3
_PLACE = ""  # among the files that come home: where the worker had the bundle
_FIGURES = ("steps_trained", "against", "games", "truncated", "win_rate", "ci95_low", "ci95_high")
_OVER_SEEDS = ("seeds", "mean_win_rate", "mean_ci95_low", "mean_ci95_high")


class _Cell(NamedTuple):
    """One run of the sweep."""

    name: str  # of its folder
    setting: dict[str, str]
    config: TrainConfig


def sweep(
    config: str | Path | Mapping[str, Any],
    out: str | Path,
    seeds: int | None = None,
    grid: Sequence[str] = (),
    *,
    overrides: Sequence[str] = (),
    workers: int = 1,
    ray: str | None = None,
    resume: bool = False,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Train, or hold a tournament, for every combination of the `KEY=A,B` in `grid`.

    Each starts from the config's seed and those after it: by default 3 seeds for training, and 1 for tournaments.
    Returns the rows of `results.csv`. A training run that fails, by diverging for example, has an `error` in its row.
    """
    tournament = is_tournament(config, [*overrides, *grid])
    seeds = whole("seeds", (1 if tournament else _TRAINING_SEEDS) if seeds is None else seeds, 1, MAX_RUNS)
    workers, settings = whole("workers", workers, 1, MAX_WORKERS), grids.read_grid(grid, seeds)
    folder = check_folder(out, "sweep", [PLAN], resume).absolute()
    if tournament:
        return sweep_tournaments(config, folder, settings, seeds, overrides, resume, progress, workers=workers, ray=ray)
    if isinstance(config, Mapping):
        raise InputError("a sweep takes a training config as a file or preset; only a tournament's may be a dict")
    overrides = [*_as_begun(config, folder), *overrides]
    configs = [load_config(config, [*overrides, *grids.as_overrides(setting)]) for setting in settings]
    inputs: dict[str, str] = {}
    for each in configs:
        check_config(each)
        inputs |= run_fingerprints(each) | fingerprints(each.game, {}, rivals_of(each))
    cells = [
        _Cell(grids.run_name(number, seed), settings[number], each.model_copy(update={"seed": seed}))
        for number, each in enumerate(configs)
        for seed in range(each.seed, each.seed + seeds)
    ]
    with grids.sweep_folder(folder, configs, inputs, resume):
        return _train_all(cells, folder, workers, ray, progress)


def _as_begun(config: str | Path, folder: Path) -> list[str]:
    """A preset that was begun when every preset replayed its deals goes on that way."""
    if Path(config).expanduser().is_file() or not (folder / PLAN).exists():
        return []
    evaluation = grids.saved_plan(folder)["configs"][0].get("evaluation")
    fresh = isinstance(evaluation, dict) and evaluation.get("replay_deals") is False
    return [] if fresh else ["evaluation.replay_deals=true"]


def _train_all(cells: list[_Cell], folder: Path, workers: int, ray: str | None, progress: bool) -> list[dict[str, Any]]:
    done = {cell.name: _rows_of(cell, folder) for cell in cells if (folder / cell.name / EVALUATION).exists()}
    waiting, bundle = [cell for cell in cells if cell.name not in done], FileBundle()
    if ray is None:
        results = run_jobs(_train_here, [(cell.config, folder / cell.name) for cell in waiting], workers)
    else:
        bundle.pack_games()
        jobs = [(_packed(cell.config, bundle), _saved_state(folder / cell.name)) for cell in waiting]
        on_gpu = [index for index, cell in enumerate(waiting) if _needs_gpu(cell.config)]
        results = run_jobs(partial(_train_elsewhere, bundle), jobs, workers, ray, on_gpu=on_gpu)
    with contextlib.closing(results), progress_bar("runs", len(cells), progress, len(done)) as advance:
        for index, (error, files) in results:
            cell = waiting[index]
            if files:
                _bring_home(files, cell.config, bundle, folder / cell.name)
            done[cell.name] = _rows_of(cell, folder, error)
            grids.write_results(folder, _table(cells, done), final=False)
            advance(1)
    grids.write_results(folder, rows := _table(cells, done))
    return rows


def _needs_gpu(config: TrainConfig) -> bool:
    return str(dict(config.section).get("device")).startswith("cuda")


def _train_here(job: tuple[TrainConfig, Path]) -> tuple[str, dict[str, bytes]]:
    config, folder = job
    try:
        train(config, folder, resume=folder.exists())
    except InputError as error:
        return str(error), {}
    return "", {}


def _packed(config: TrainConfig, bundle: FileBundle) -> dict[str, Any]:
    data = packed_config(config, bundle)
    if rivals := rivals_of(config):
        data["evaluation"]["against"] = [bundle.pack_agent(name, config.game) for name in rivals]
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
        return error, {} if error else {**read_folder(folder), _PLACE: str(place).encode()}


def _bring_home(files: dict[str, bytes], config: TrainConfig, bundle: FileBundle, folder: Path) -> None:
    """Write a remote run's folder, with the driver's paths in it. The evaluation marks it finished, so it is last."""
    about, evaluation = json.loads(files.pop(ABOUT)), json.loads(files.pop(EVALUATION))
    place, results = Path(files.pop(_PLACE).decode()), evaluation["against"]
    rivals = rivals_of(config) or [name for table in config.tables for name in table.opponents]
    there = {name: locate(bundle.pack_agent(name, config.game), place) for name in rivals}
    if rivals_of(config):
        evaluation["against"] = {name: results[there[name]] for name in rivals}
    else:
        here = {f"{table.name}: {there[n]}": f"{table.name}: {n}" for table in config.tables for n in table.opponents}
        evaluation["against"] = {here.get(match, match): result for match, result in results.items()}
    write_versioned(folder / ABOUT, "run", VERSION, about | {"inputs": run_fingerprints(config)})
    state = files.pop(STATE, None)  # a user's own algorithm need not save one
    write_folder(folder, files | {CONFIG: dump_config(config).encode()} | ({STATE: state} if state else {}))
    write_versioned(folder / EVALUATION, "run-evaluation", VERSION, evaluation)


def _rows_of(cell: _Cell, folder: Path, error: str = "") -> list[dict[str, Any]]:
    """One for each opponent of a run's evaluation."""
    row = {
        **cell.setting,
        "seed": cell.config.seed,
        **dict.fromkeys(_FIGURES + _OVER_SEEDS),
        "run": cell.name,
        "error": error,
        **grids.behaviour_columns(cell.config.game, {}),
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
        behaviours = [each.get("behaviour", {}) for each in document["against"].values()]
        return [
            row | dict(zip(_FIGURES, own, strict=True)) | grids.behaviour_columns(cell.config.game, behaviour)
            for own, behaviour in zip(figures, behaviours, strict=True)
        ] or [row]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{plain(path)} is damaged; delete it, and the run is evaluated again") from None


def _table(cells: Sequence[_Cell], done: Mapping[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    rows = [row for cell in cells for row in done.get(cell.name, ())]
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        if row["win_rate"] is not None:
            groups.setdefault((*(row[key] for key in cells[0].setting), row["against"]), []).append(row)
    for group in groups.values():
        summary = _over_seeds([row["win_rate"] for row in group])
        for row in group:
            row.update(zip(_OVER_SEEDS, summary, strict=True))
    return rows


def _over_seeds(rates: Sequence[float]) -> tuple[int, float, float | None, float | None]:
    """Their count, mean and t interval. One seed says nothing of the spread between seeds."""
    count, mean = len(rates), statistics.fmean(rates)
    if count == 1:
        return count, mean, None, None
    reach = float(stdtrit(count - 1, 0.975)) * statistics.stdev(rates) / count**0.5
    return count, mean, max(mean - reach, 0.0), min(mean + reach, 1.0)
