"""From a config to a finished run folder, whatever the algorithm."""

import contextlib
import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.files.atomic import write_versioned
from guesszoo.files.lock import LOCK, locked
from guesszoo.messages import plain
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate
from guesszoo_training.config import TRAINERS, TrainConfig, load_config
from guesszoo_training.run import CONFIG, EVALUATION, VERSION, Progress, Run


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
    folder = Path(out).expanduser()
    _check_folder(folder, resume)
    check_agents(config)
    torch = require("torch", "train")
    trainer = importlib.import_module(TRAINERS[config.algorithm])
    if hasattr(trainer, "check"):
        trainer.check(config)
    threads = torch.get_num_threads()
    with locked(folder), contextlib.closing(Run(config, folder, progress)) as run:
        _check_folder(folder, resume)  # again, now that nobody else can start here
        run.begin()
        if run.steps < config.steps:
            torch.set_num_threads(config.threads)
            try:
                trainer.learn(run)
            finally:
                torch.set_num_threads(threads)
        return Trained(folder, run.steps, run.seconds, _evaluate(run))


def rivals_of(config: TrainConfig) -> Sequence[str]:
    """The opponents of the final evaluation."""
    against = config.evaluation.against
    return () if not config.evaluation.games else list(config.opponents) if against is None else against


def check_agents(config: TrainConfig) -> None:
    """Refuse a wrong name now, rather than after the training."""
    for name in dict.fromkeys([*config.opponents, *rivals_of(config)]):
        make_agent(name, config.game, seed=0, **config.table_options)


def _check_folder(folder: Path, resume: bool) -> None:
    where = plain(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{where} is a file; a run needs a folder")
    if (folder / CONFIG).is_file():
        if not resume:
            raise InputError(f"{where} already holds a run: go on with it with --resume, or choose another --out")
    elif any(path.name != LOCK and not path.match(f".{CONFIG}.*.tmp") for path in folder.glob("*")):
        raise InputError(f"{where} is not empty and holds no run; choose another --out")
    elif resume and not folder.exists():
        raise InputError(f"{where} holds no run to resume; leave out --resume to start one")


def _evaluate(run: Run) -> dict[str, dict[str, Any]]:
    config = run.config
    options = {"games": config.evaluation.games, "seed": config.evaluation.seed, **config.table_options}
    results = {
        rival: evaluate(run.folder, config.game, against=rival, **options).to_dict() for rival in rivals_of(config)
    }
    write_versioned(run.folder / EVALUATION, "run-evaluation", VERSION, {"steps": run.steps, "against": results})
    return results
