"""From a config to a finished run folder, whatever the algorithm."""

import contextlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.files.atomic import write_versioned
from guesszoo.files.config import read_config
from guesszoo.files.outputs import check_folder, claimed
from guesszoo.messages import plain, quoted
from guesszoo.registry import game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.config import ConfigLike, TrainConfig, load_config
from guesszoo_training.final_evaluation import evaluate_run, finish_checkpoint, rivals_of
from guesszoo_training.learner import Learner
from guesszoo_training.request import find_pinned
from guesszoo_training.run import ABOUT, CONFIG, EVALUATION, STATE, VERSION, Progress, Run, State
from guesszoo_training.unused import UnusedSettingError


class _ByOpponent(dict[str, dict[str, Any]]):
    """Its keys are versioned names, and a bare `pretrained` finds the one that played."""

    def __missing__(self, name: str) -> dict[str, Any]:
        return dict(self)[find_pinned(name, self)]


@dataclass(frozen=True)
class Trained:
    folder: Path  # names the agent wherever one is asked for
    steps: int
    seconds: float  # of training, over all sittings
    evaluation: dict[str, dict[str, Any]]  # by opponent: win_rate, ci95, games and more


def train(
    config: ConfigLike,
    out: str | Path,
    *,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Trained:
    """Train into the folder `out`, which must be new or empty unless `resume` goes on with the run in it."""
    folder = check_folder(out, "run", [ABOUT, STATE], resume)
    config = load_config(config, overrides, seed, stored=stored_config(folder)).pinned()
    require("torch", "train")
    check_config(config)
    if tests := [table.name for table in config.tables if table.scenario and table.scenario.test]:
        message = f"this run trains on test scenarios, so its scores there are marked as no test: {', '.join(tests)}"
        warnings.warn(message, stacklevel=2)
    learner = Learner(config)
    with (
        claimed(folder, "run", [ABOUT, STATE], resume),
        contextlib.closing(Run(learner.config, folder, progress)) as run,
    ):
        run.begin(_as_stored(folder, config.algorithm))
        if run.steps < config.steps:
            _learn(learner, run)
        elif run.start and not (folder / STATE).exists():
            run.save(State(0, {}, {}), run.start.checkpoint.layers, run.start.checkpoint.weights)
        finish_checkpoint(run)
        results = evaluate_run(config, folder)
        write_versioned(folder / EVALUATION, "run-evaluation", VERSION, {"steps": run.steps, "against": results})
        return Trained(folder, run.steps, run.seconds, _ByOpponent(results))


def stored_config(folder: Path) -> dict[str, Any] | None:
    """That of the run in this folder, if there is one."""
    if not (file := folder.expanduser() / CONFIG).is_file():
        return None
    return load_config(file, stored=read_config(file)).as_data()


def _as_stored(folder: Path, algorithm: str) -> TrainConfig | None:
    """With the defaults of its algorithm filled in, if that is the one which has been imported."""
    if (stored := stored_config(folder)) is None:
        return None
    config = load_config({}, stored=stored)
    return Learner(config).config if config.algorithm == algorithm else config


def check_config(config: TrainConfig, run_code: bool = True) -> None:
    """Refuse now what would fail later. Nothing is written, and without `run_code` none of the user's code runs."""
    _check_agents(config, run_code)
    for table in config.tables:
        setting = game_class(config.game)(**table.env)
        setting.refuse_endless()
        setting.refuse_uneven_seats()
    run, settings = Run(config, Path(os.devnull)), config.section
    if run_code:
        require("torch", "train")
        learner = Learner(config)
        settings = learner.settings
    if isinstance(settings, AlgorithmSettings):
        settings.check_machine(run.setting)
    if run_code:
        learner.rehearse(run)


def _check_agents(config: TrainConfig, run_code: bool) -> None:
    """Refuse a wrong name now, rather than after the training."""
    tables = [(table.agents, table.options) for table in config.tables]
    for names, options in [*tables, (list(rivals_of(config)), config.table_options)]:
        for name in names:
            if run_code or not name.startswith("python:"):
                make_agent(name, config.game, seed=0, **options)


def _learn(learner: Learner, run: Run) -> None:
    from guesszoo_training.nn.optimising import seeded

    config, torch = run.config, require("torch", "train")
    threads = torch.get_num_threads()
    torch.set_num_threads(config.threads)
    try:
        with seeded(run.stream("torch", run.steps)):
            learner.learn(run)
    except MemoryError as error:
        raise InputError(f"training ran out of memory ({plain(error)}); play fewer games at once") from None
    except InputError as error:
        if isinstance(error, UnusedSettingError) or not run.has_logged:
            run.abandon()
        raise
    finally:
        torch.set_num_threads(threads)
    if not (run.folder / FILE_NAME).exists():
        raise InputError(f"algorithm {quoted(config.algorithm)} returned without calling run.save_policy or run.save")
    run.unused.refuse(finished=True)
