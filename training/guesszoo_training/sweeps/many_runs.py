"""Many training runs into one folder, in this process, local workers or a Ray cluster."""

import contextlib
import gc
import json
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_atomic, write_versioned
from guesszoo.files.changes import refuse_changes
from guesszoo.files.config import dump_config
from guesszoo.files.outputs import claimed
from guesszoo.messages import plain
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_evaluation.workers.file_bundle import FileBundle, locate, map_texts
from guesszoo_evaluation.workers.jobs import run_jobs
from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.final_evaluation import rivals_of
from guesszoo_training.inputs import packed_config, packed_fingerprints, run_fingerprints
from guesszoo_training.run import ABOUT, CONFIG, EVALUATION, STATE, VERSION, Progress
from guesszoo_training.trainer import stored_config, train

HookFor = Callable[[str], Progress | None]  # from the name of a run, its hook for `train`


class Outcome(NamedTuple):
    """How one run ended."""

    name: str  # of its folder
    steps: int | None
    evaluation: dict[str, dict[str, Any]]  # by opponent, as in evaluation.json
    error: str = ""  # if it failed, by diverging for example
    reused: bool = False  # it was finished already
    marks: Sequence[str] = ()  # of its training; each result of its evaluation has them too


class _RemoteJob(NamedTuple):
    name: str
    config: dict[str, Any]  # with names in the bundle for its files
    paths: dict[str, str]  # by such a name, the driver's path
    folder: str  # the run's, on the driver
    saved: dict[str, bytes]  # what the run has saved so far


def train_runs(
    configs: Mapping[str, TrainConfig],
    folder: Path,
    workers: int = 1,
    ray: str | None = None,
    hook_for: HookFor | None = None,
) -> Generator[Outcome, None, None]:
    """Train each config into the subfolder of its name, and yield each run as it ends. A failure stops no other run.

    Finished runs come first, and are not trained again. Those that were begun go on. Before anything trains, a run
    that began with another config or other files is refused. The configs must have passed `check_config`.
    """
    folder, configs = folder.absolute(), {name: config.pinned() for name, config in configs.items()}
    inputs = {name: run_fingerprints(config) for name, config in configs.items()}
    for name, config in configs.items():
        _refuse_other_run(config, inputs[name], folder / name)
    waiting = []
    for name in configs:
        if outcome := _finished(folder, name, inputs[name], reused=True):
            yield outcome
        else:
            waiting.append(name)
    if ray is None:
        results = run_jobs(
            partial(_train_here, hook_for), [(name, configs[name], folder / name) for name in waiting], workers
        )
    else:
        bundle = FileBundle()
        jobs = [_remote_job(name, configs[name], folder / name, bundle) for name in waiting]
        on_gpu = [index for index, name in enumerate(waiting) if _needs_gpu(configs[name])]
        results = run_jobs(partial(_train_elsewhere, hook_for, bundle), jobs, workers, ray, on_gpu=on_gpu)
    with contextlib.closing(results):
        for index, (error, files) in results:
            name = waiting[index]
            if files:
                _bring_home(files, configs[name], folder / name)
            yield (not error and _finished(folder, name, inputs[name])) or Outcome(name, None, {}, error)


def _refuse_other_run(config: TrainConfig, inputs: Mapping[str, str], folder: Path) -> None:
    if (stored := stored_config(folder)) and (folder / ABOUT).exists():
        settings = (load_config({}, stored=stored).pinned().as_data(), config.as_data())
        refuse_changes(folder, settings, (_stored_inputs(folder), inputs))


def _stored_inputs(folder: Path) -> Any:
    return read_versioned(folder / ABOUT, "run", VERSION).get("inputs") or {}


def _finished(above: Path, name: str, inputs: Mapping[str, str], reused: bool = False) -> Outcome | None:
    """An evaluation by release 0.2.0 or earlier does not count: it is played again, to have today's measures."""
    folder = above / name
    if not (folder / EVALUATION).exists():
        return None
    document = read_versioned(folder / EVALUATION, "run-evaluation", VERSION)
    results = document.get("against")
    if not ("steps" in document and isinstance(results, dict) and all(isinstance(r, dict) for r in results.values())):
        raise InputError(f"{plain(folder / EVALUATION)} is damaged; delete it, and the run is evaluated again")
    if not all("marks" in result for result in results.values()):
        return None
    changed = [label for label, digest in _stored_inputs(folder).items() if inputs.get(label, digest) != digest]
    marks = [f"{label} had changed since the first run" for label in changed]
    for result in results.values():
        result["marks"] += marks
    return Outcome(name, document["steps"], results, reused=reused, marks=marks)


def _needs_gpu(config: TrainConfig) -> bool:
    return str(dict(config.section).get("device")).startswith("cuda")


def _train_here(hook_for: HookFor | None, job: tuple[str, TrainConfig, Path]) -> tuple[str, dict[str, bytes]]:
    """The error, if any; and no files, since they are in their place already."""
    name, config, folder = job
    try:
        train(config, folder, resume=folder.exists(), progress=hook_for(name) if hook_for else None)
    except InputError as error:
        return str(error), {}
    except (ArithmeticError, RuntimeError, ValueError) as error:
        # A user's own algorithm diverges like this, since torch refuses to sample from numbers that are not finite.
        if not re.search(r"\bnan\b", str(error), re.IGNORECASE):
            raise
        return f"training diverged: {str(error).splitlines()[0]}", {}
    finally:
        gc.collect()  # a model's buffers lie in reference cycles, and would pile up over many runs
    return "", {}


def _remote_job(run: str, config: TrainConfig, folder: Path, bundle: FileBundle) -> _RemoteJob:
    """The checkpoint goes along with the state, since a run that lacks only its evaluation will not write another."""
    data, paths = packed_config(config, rivals_of(config), bundle)
    saved = {name: (folder / name).read_bytes() for name in (FILE_NAME, STATE) if (folder / STATE).exists()}
    return _RemoteJob(run, data, paths, str(folder), saved)


def _train_elsewhere(hook_for: HookFor | None, bundle: FileBundle, job: _RemoteJob) -> tuple[str, dict[str, bytes]]:
    """On a worker that may share no disk with the driver. Returns the error, or else the files of the run's folder."""
    with bundle.unpacked() as place:
        data, folder = locate(job.config, place), place / "run"
        config = load_config({}, stored=data)
        for name, content in job.saved.items():
            write_atomic(folder / name, content)
        if error := _train_here(hook_for, (job.name, config, folder))[0]:
            return error, {}
        paths = {locate(name, place): path for name, path in job.paths.items()} | {str(folder): job.folder}

        def as_on_the_driver(text: str) -> str:
            for here, there in paths.items():
                text = text.replace(here, there)
            return text

        found = (file for file in folder.rglob("*") if file.is_file() and not file.name.startswith("."))
        files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}
        files[EVALUATION] = json.dumps(map_texts(json.loads(files[EVALUATION]), as_on_the_driver)).encode()
        about = json.loads(files[ABOUT])
        about["inputs"] = {label: digest for label, digest in about["inputs"].items() if place.name not in label}
        return "", files | {ABOUT: json.dumps(about).encode()}


def _bring_home(files: dict[str, bytes], config: TrainConfig, folder: Path) -> None:
    """In the order of a local run, so that a kill leaves a folder that resumes: the evaluation marks it finished."""
    about, evaluation = json.loads(files.pop(ABOUT)), json.loads(files.pop(EVALUATION))
    about["inputs"] |= packed_fingerprints(config)
    files[CONFIG] = dump_config(config).encode()
    with claimed(folder, "run", [ABOUT, STATE], resume=True, may_start=True):
        write_versioned(folder / ABOUT, "run", VERSION, about)
        for name in sorted(files, key=lambda name: name == STATE):
            write_atomic(folder / name, files[name])
        write_versioned(folder / EVALUATION, "run-evaluation", VERSION, evaluation)
