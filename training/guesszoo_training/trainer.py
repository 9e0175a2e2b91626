"""From a config to a finished run folder, whatever the algorithm."""

import contextlib
import importlib
import inspect
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.files.atomic import write_versioned
from guesszoo.files.outputs import check_folder, claimed
from guesszoo.messages import plain, quoted
from guesszoo.registry import game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_training.config import TRAINERS, TrainConfig, load_config
from guesszoo_training.final_evaluation import evaluate_run
from guesszoo_training.final_evaluation import rivals_of as rivals_of
from guesszoo_training.own_code import import_own
from guesszoo_training.run import ABOUT, EVALUATION, STATE, VERSION, Progress, Run, State


@dataclass(frozen=True)
class Trained:
    folder: Path  # names the agent wherever one is asked for
    steps: int
    seconds: float  # of training, over all sittings
    evaluation: dict[str, dict[str, Any]]  # by opponent: win_rate, ci95, games and more


def train(
    config: TrainConfig | str | Path,
    out: str | Path,
    *,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Trained:
    """Train into the folder `out`, which must be new or empty unless `resume` goes on with the run in it."""
    if not isinstance(config, TrainConfig):
        config = load_config(config, overrides, seed)
    elif overrides or seed is not None:
        raise InputError("overrides and seed apply to a config file or preset, not to a TrainConfig")
    folder = check_folder(out, "run", [ABOUT, STATE], resume)
    require("torch", "train")
    check_config(config)
    if tests := [table.name for table in config.tables if table.scenario and table.scenario.test]:
        warnings.warn(
            f"this run trains on test scenarios, so its score there will be no test: {', '.join(tests)}", stacklevel=2
        )
    with claimed(folder, "run", [ABOUT, STATE], resume), contextlib.closing(Run(config, folder, progress)) as run:
        run.begin()
        if run.steps < config.steps:
            _learn(run)
        elif run.start and not (folder / STATE).exists():
            run.save(State(0, {}, {}), run.start.checkpoint.layers, run.start.checkpoint.weights)
        results = evaluate_run(config, folder)
        write_versioned(folder / EVALUATION, "run-evaluation", VERSION, {"steps": run.steps, "against": results})
        return Trained(folder, run.steps, run.seconds, results)


def check_config(config: TrainConfig, run_code: bool = True) -> None:
    """Refuse now what would fail later. Nothing is written, and without `run_code` none of the user's code runs."""
    check_agents(config, run_code)
    for table in config.tables:
        game_class(config.game)(**table.env).refuse_endless()
    run = Run(config, Path(os.devnull))
    if config.algorithm in TRAINERS:
        if hasattr(config.section, "check_machine"):
            config.section.check_machine(run.setting)
        if not run_code:
            return
        require("torch", "train")
        trainer = importlib.import_module(TRAINERS[config.algorithm])
        if hasattr(trainer, "check"):
            trainer.check(config)
        if hasattr(trainer, "rehearse"):
            trainer.rehearse(run)
        elif run.start:
            run.start.twin_folder  # noqa: B018
    elif run_code:
        _own_algorithm(config.algorithm)


def check_agents(config: TrainConfig, run_code: bool = True) -> None:
    """Refuse a wrong name now, rather than after the training."""
    tables = [(table.agents, table.options) for table in config.tables]
    for names, options in [*tables, (list(rivals_of(config)), config.table_options)]:
        for name in names:
            if run_code or not name.startswith("python:"):
                make_agent(name, config.game, seed=0, **options)


def _own_algorithm(name: str) -> Callable[[Run], None]:
    function = import_own(name, "algorithm")
    for count in (2, 1):
        with contextlib.suppress(TypeError):
            inspect.signature(function).bind(*range(count))
            return lambda run: function(*(run, dict(run.config.section))[:count])
    raise InputError(f"algorithm {quoted(name)} must take the arguments (run, settings)")


def _learn(run: Run) -> None:
    from guesszoo_training.nn.optimising import seeded

    config, torch = run.config, require("torch", "train")
    built_in = config.algorithm in TRAINERS
    learn = importlib.import_module(TRAINERS[config.algorithm]).learn if built_in else _own_algorithm(config.algorithm)
    threads = torch.get_num_threads()
    torch.set_num_threads(config.threads)
    try:
        with seeded(run.stream("torch", run.steps)):
            learn(run)
    except MemoryError as error:
        raise InputError(f"training ran out of memory ({plain(error)}); play fewer games at once") from None
    finally:
        torch.set_num_threads(threads)
    if not (run.folder / FILE_NAME).exists():
        raise InputError(f"algorithm {quoted(config.algorithm)} returned without calling run.save_policy or run.save")
