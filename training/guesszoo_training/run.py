"""A run folder: what it holds, and how a trainer writes to it."""

import contextlib
import json
import platform
import time
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.files.atomic import check_version, read_versioned, write_atomic, write_versioned
from guesszoo.files.config import dump_config, read_config, validate
from guesszoo.messages import plain, quoted
from guesszoo.registry import game_class
from guesszoo.seeds import hashed
from guesszoo_baselines.networks.checkpoint import FILE_NAME, Checkpoint, describe_fit, save_checkpoint
from guesszoo_training.config import TrainConfig

VERSION = 1  # of run.json, evaluation.json and the state file
CONFIG, ABOUT, STATE, EVALUATION = "config.toml", "run.json", "state.safetensors", "evaluation.json"
_PACKAGES = ("guesszoo", "numpy", "numba", "gymnasium", "pettingzoo", "torch", "stable-baselines3", "sb3-contrib")
_MAY_CHANGE: dict[str, Any] = {"steps": True, "evaluation": True, "selfplay": {"device"}}  # on resuming

Progress = Callable[[int, Mapping[str, float]], None]  # takes the steps done and the latest figures


class State(NamedTuple):
    """What a trainer needs to go on."""

    steps: int
    arrays: dict[str, Array]
    extra: dict[str, Any]


class Run:
    """A trainer's `learn(run)` starts from `restore()`, calls `log` as it goes, and calls `save` now and then."""

    def __init__(self, config: TrainConfig, folder: Path, progress: Progress | None = None) -> None:
        self.config, self.folder = config, folder
        self.setting = game_class(config.game)(**config.env)  # layouts and spaces, but no game in play
        self.view = self.setting.views[0]
        self.steps = 0  # as of the last save
        self.seconds = 0.0  # of training up to the last save, over all sittings
        self._progress = progress
        self._writer: Any = None
        self._clock = time.perf_counter()

    def stream(self, *purpose: str | int) -> int:
        """A 64-bit seed for one purpose. It is hashed, so no seed given to `evaluate` deals a training game."""
        return hashed("guesszoo training", self.config.seed, *purpose)

    def begin(self) -> None:
        """Write the config and versions; in a folder that has them, check that this is the same run."""
        if (self.folder / CONFIG).exists():
            before = validate(TrainConfig, read_config(self.folder / CONFIG), self.folder / CONFIG)
            old, new = (each.model_dump(exclude=_MAY_CHANGE) for each in (before, self.config))
            if changes := list(_changes(old, new)):
                raise InputError(
                    f"{plain(self.folder)} was started with other settings: {'; '.join(changes)}. Only "
                    f"steps, evaluation and device may change; its own are in {plain(self.folder / CONFIG)}"
                )
        if (self.folder / ABOUT).exists():
            read_versioned(self.folder / ABOUT, "run", VERSION)
        self.restore()
        write_atomic(self.folder / CONFIG, dump_config(self.config))
        if not (self.folder / ABOUT).exists():
            write_versioned(self.folder / ABOUT, "run", VERSION, {"seed": self.config.seed, "versions": _versions()})
        for draft in self.folder.glob(".*.tmp"):  # left by a kill in the middle of a write
            draft.unlink()

    def restore(self) -> State | None:
        """What was last saved, if anything. The file is arrays and JSON, so reading it runs no code."""
        path = self.folder / STATE
        if not path.exists():
            if (self.folder / FILE_NAME).exists() and (self.folder / EVALUATION).exists():
                raise InputError(f"{plain(path)} is missing, and starting again would overwrite the trained agent")
            return None
        try:
            with safetensors.safe_open(path, "numpy") as file:
                document = check_version(json.loads(file.metadata()["guesszoo"]), "training-state", VERSION, path)
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            self.steps, self.seconds = int(document["steps"]), float(document["seconds"])
            return State(self.steps, arrays, dict(document["extra"]))
        except InputError:
            raise
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{plain(path)} is damaged, so the run cannot go on ({plain(error)})") from None

    def checkpoint(self, layers: list[str], weights: dict[str, Array], steps: int) -> Checkpoint:
        """A network, labelled with this run's table."""
        options = {**self.config.env, "num_players": self.setting.num_players, self.setting.view_option: self.view}
        notes = {"algorithm": self.config.algorithm, "seed": self.config.seed, "steps": steps}
        return Checkpoint(self.config.game, options, describe_fit(self.setting, self.view), layers, weights, notes)

    def save(
        self, state: State, layers: list[str], weights: dict[str, Array], files: Mapping[str, bytes] | None = None
    ) -> None:
        """Write the playable checkpoint, any further files, and last the state, each whole or not at all."""
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise diverged(state.steps)
        now = time.perf_counter()
        self.steps, self.seconds, self._clock = state.steps, self.seconds + now - self._clock, now
        (self.folder / EVALUATION).unlink(missing_ok=True)  # it was of the older weights
        save_checkpoint(self.folder / FILE_NAME, self.checkpoint(layers, weights, state.steps))
        for name, content in (files or {}).items():
            write_atomic(self.folder / name, content)
        document = {"format": "guesszoo-training-state", "version": VERSION, "steps": state.steps}
        header = json.dumps({**document, "seconds": self.seconds, "extra": state.extra})
        arrays = {name: np.require(array, requirements="C") for name, array in state.arrays.items()}
        write_atomic(self.folder / STATE, safetensors.numpy.save(arrays, {"guesszoo": header}))
        if self._writer:
            self._writer.flush()

    def log(self, steps: int, figures: Mapping[str, float]) -> None:
        """Send figures to TensorBoard and the progress bar, which shows `rollout/win_rate` if it is there."""
        if self._writer is None:
            writer = require("torch.utils.tensorboard", "train").SummaryWriter
            # The purge hides what an interrupted sitting logged after its last save.
            self._writer = writer(str(self.folder / "tensorboard"), purge_step=self.steps + 1)
        for name, value in figures.items():
            self._writer.add_scalar(name, value, steps)
        if self._progress:
            self._progress(steps, figures)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def diverged(steps: int) -> InputError:
    return InputError(f"training diverged by step {steps:,}; try a lower learning rate")


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], above: str = "") -> Iterator[str]:
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if isinstance(was, Mapping) and isinstance(now, Mapping):
            yield from _changes(was, now, f"{above}{key}.")
        elif was != now:
            yield f"{plain(above + key)} was {quoted(was)}, not {quoted(now)}"


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
