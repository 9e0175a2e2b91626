"""A grid of settings, each trained or played from several seeds, with one table of results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.outputs import check_folder
from guesszoo.options import whole
from guesszoo_evaluation import grids
from guesszoo_evaluation.tournaments.sweeps import is_tournament, sweep_tournaments
from guesszoo_evaluation.workers.jobs import MAX_WORKERS
from guesszoo_training.config import ConfigLike
from guesszoo_training.sweeps.many_runs import HookFor
from guesszoo_training.sweeps.training import sweep_training

_TRAINING_SEEDS = 3


def sweep(
    config: ConfigLike,
    out: str | Path,
    seeds: int | None = None,
    grid: Sequence[str] = (),
    *,
    overrides: Sequence[str] = (),
    workers: int = 1,
    ray: str | None = None,
    resume: bool = False,
    progress: bool = False,
    hook_for: HookFor | None = None,
) -> list[dict[str, Any]]:
    """Train, or hold a tournament, for every combination of the `KEY=A,B` in `grid`.

    Each starts from the config's seed and those after it: by default 3 seeds for training, and 1 for tournaments.
    Returns the rows of `results.csv`. A training run that fails, by diverging for example, has an `error` in its row.
    `hook_for(run)` gives the `progress` hook of `train` for each run, in the process that trains it.
    """
    tournament = is_tournament(config, [*overrides, *grid])
    if tournament and hook_for:
        raise InputError("hook_for receives the figures of training, and a tournament has none")
    seeds = whole("seeds", (1 if tournament else _TRAINING_SEEDS) if seeds is None else seeds, 1, grids.MAX_RUNS)
    asked = grids.Sweep(
        folder=check_folder(out, "sweep", [grids.PLAN], resume).absolute(),
        settings=grids.read_grid(grid, seeds),
        seeds=seeds,
        overrides=overrides,
        workers=whole("workers", workers, 1, MAX_WORKERS),
        ray=ray,
        resume=resume,
        progress=progress,
    )
    return sweep_tournaments(config, asked) if tournament else sweep_training(config, asked, hook_for)
