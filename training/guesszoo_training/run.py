"""A run folder: what it holds, and how a trainer writes to it."""

import contextlib
import platform
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.files.arrays import read_arrays, write_arrays
from guesszoo.files.atomic import read_versioned, write_atomic, write_versioned
from guesszoo.files.changes import refuse_changes
from guesszoo.files.config import dump_config
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo.seeds import hashed
from guesszoo_baselines.networks.checkpoint import FILE_NAME, Checkpoint, describe_fit, save_checkpoint
from guesszoo_baselines.networks.onnx_file import labelled_graph
from guesszoo_baselines.networks.policy import Policy
from guesszoo_training.config import TrainConfig
from guesszoo_training.games import NETWORKS
from guesszoo_training.inputs import run_fingerprints, updated_fingerprints
from guesszoo_training.migration import as_hashed
from guesszoo_training.starting_point import StartingPoint
from guesszoo_training.unused import Unused

if TYPE_CHECKING:
    from torch import Tensor, nn
    from torch.optim import Optimizer

    from guesszoo_training.nn.actor import Actor
    from guesszoo_training.nn.own_network import OwnNetwork


VERSION = 1  # of run.json, evaluation.json and the state file
CONFIG, ABOUT, STATE, EVALUATION = "config.toml", "run.json", "state.safetensors", "evaluation.json"
GRAPH = "policy.onnx"  # a copy of the checkpoint's graph, if it has one
_PACKAGES = ("guesszoo", "numpy", "numba", "gymnasium", "pettingzoo", "torch", "stable-baselines3", "sb3-contrib")
LOGS = "tensorboard"
_GENERATOR = "torch_generator"  # among a state's arrays

Progress = Callable[[int, Mapping[str, float]], None]  # takes the steps done and the latest figures


class State(NamedTuple):
    """What a trainer needs to go on."""

    steps: int
    arrays: dict[str, Array]
    extra: dict[str, Any]


class Run:
    """A trainer starts from `resume`, calls `log` as it goes, and saves whenever that is `due`.

    `restore` and `save` do the same as `resume` and `save_policy`, on plain arrays in place of torch's objects.
    """

    def __init__(self, config: TrainConfig, folder: Path, progress: Progress | None = None) -> None:
        self.config, self.folder = config, folder
        settings = [game_class(config.game)(**table.env) for table in config.tables]
        self.setting = max(settings, key=lambda each: each.num_players)  # layouts and spaces, but no game in play
        self.view = self.setting.views[0]
        self.steps = 0  # as of the last save
        self.seconds = 0.0  # of training up to the last save, over all sittings
        self.acting: dict[str, bool] = {}  # for the checkpoints' fit: "masks" and "deterministic"
        self.start = StartingPoint(config, self.view, self.setting.view_option) if config.init else None
        self.unused = Unused(config.optional_keys())
        self._as_given = config  # `config` may be replaced by a copy that notes which settings are read
        self._about: dict[str, Any] = {}  # the contents of run.json
        self._progress = progress
        self._writer: Any = None
        self._clock = time.perf_counter()

    def stream(self, *purpose: str | int) -> int:
        """A 64-bit seed for one purpose. It is hashed, so no seed given to `evaluate` deals a training game."""
        return hashed("guesszoo training", self.config.seed, *map(as_hashed, purpose))

    def begin(self, before: TrainConfig | None = None) -> None:
        """Write the config and versions. With the folder's config from `before`, check that it is the same run."""
        inputs, about = run_fingerprints(self.config), None
        if (self.folder / ABOUT).exists():
            about = read_versioned(self.folder / ABOUT, "run", VERSION)
        if before is not None:
            old, new = (_fixed_settings(each) for each in (before, self.config))
            advice = (
                f"Only steps, evaluation and device may change; its own settings are in {plain(self.folder / CONFIG)}"
            )
            refuse_changes(self.folder, (old, new), ((about or {}).get("inputs"), inputs), advice)
        self.restore()
        self.unused.watching = not self.steps
        self._about = about or {"seed": self.config.seed, "versions": installed_versions(), "inputs": inputs}
        if about is None:
            write_versioned(self.folder / ABOUT, "run", VERSION, self._about)
        write_atomic(self.folder / CONFIG, dump_config(self.config))

    def abandon(self) -> None:
        """Take back what `begin` and `log` wrote, if nothing was saved, so that a mended config can start here."""
        if not (self.folder / FILE_NAME).exists():
            self.close()
            shutil.rmtree(self.folder / LOGS, ignore_errors=True)
            for name in (CONFIG, ABOUT):
                (self.folder / name).unlink()

    def next_save(self, least: int = 0) -> int:
        """The step at which to save next: `checkpoint_every` after the last save, but at least `least`; or the end."""
        return min(self.steps + max(self.config.checkpoint_every, least), self.config.steps)

    def due(self, steps: int) -> bool:
        return steps >= self.next_save()

    def vec_env(self, games: int, masks: bool = True) -> Any:
        """The learner's seat in this many games at the config's tables, as a Stable-Baselines3 `VecEnv`."""
        from guesszoo_training.vec_envs import training_env

        self.unused.used("scenarios", "learner")
        if not masks and self.setting.mask_size(self.view):
            self.acting["masks"] = False
        env = training_env(self.config, games, masks)
        env.seed(self.stream("deals", self.steps))
        return env

    def sample_observations(self) -> Array:
        """From aimless play at the config's tables, to set the scale of a network's inputs."""
        from guesszoo_training.vec_envs import sample_observations

        return sample_observations(self.config, self.stream("scaling"))

    def scaling(self) -> "nn.Module":
        """A layer that standardises raw observations, to put first in a network."""
        from guesszoo_training.nn.scaling import Scaling

        scaling = Scaling(self.setting.layouts[self.view].size)
        scaling.fit(self.sample_observations())
        return scaling

    def own_network(self) -> "OwnNetwork | None":
        """The config's `network`, freshly built, behind a scaling of its inputs."""
        from guesszoo_training.nn.own_network import build_own

        self.unused.used("network")
        name, layout = self.config.network_class, self.setting.layouts[self.view]
        return build_own(name, self.config.network_options or {}, layout) if name else None

    def starting_checkpoint(self) -> Checkpoint | None:
        """The config's `init`, for a trainer that builds its network from the layers and weights."""
        self.unused.used("init")
        return self.start.checkpoint if self.start else None

    def starting_network(self) -> "Actor | None":
        """The config's `init` as a torch module, which `save_policy` takes too."""
        from guesszoo_training.nn.actor import load_actor

        if self.start is None:
            return None
        self.start.require_sampling()
        self.unused.used("init")
        rows = np.arange(4)
        game = type(self.setting)(len(rows), **self.setting.options)
        game.kernels.start(game.games, game.rules, game.deck, rows, rows.astype(np.uint64))
        probe = game.observe(rows, rows % game.num_players, self.view)[0]
        return load_actor(self.start.checkpoint, self.own_network(), probe, self.start.who)

    def restore(self) -> State | None:
        """What was last saved, if anything. The file is arrays and JSON, so reading it runs no code."""
        path = self.folder / STATE
        if not path.exists():
            if (self.folder / FILE_NAME).exists() and (self.folder / EVALUATION).exists():
                raise InputError(f"{plain(path)} is missing, and starting again would overwrite the trained agent")
            return None
        state, self.seconds = _read_state(path)
        self.steps = state.steps
        return state if state.steps or state.arrays else None

    def resume(self, network: "nn.Module", optimizer: "Optimizer", *more: "Optimizer") -> State | None:
        """Load what was last saved into these. A new run loads the weights of its `init`, unless it has taken them."""
        import torch

        from guesszoo_training.nn.saved_state import unpack

        if state := self.restore():
            unpack(state.arrays, network, optimizer, *more)
            if _GENERATOR in state.arrays:
                torch.set_rng_state(torch.tensor(state.arrays[_GENERATOR]))
        elif self.start and "init" in self.unused:
            state = State(0, _read_state(self.start.twin_folder / STATE)[0].arrays, {})
            unpack(
                {key: array for key, array in state.arrays.items() if key.startswith("network.")}, network, optimizer
            )
            self.unused.used("init")
        return state

    def state(
        self, steps: int, network: "nn.Module", *optimizers: "Optimizer", extra: Mapping[str, Any] | None = None
    ) -> State:
        """What `resume` loads: these, and where torch's random numbers stand."""
        import torch

        from guesszoo_training.nn.saved_state import pack

        if not optimizers:
            raise InputError("give the network and then its optimizer, as run.resume takes them")
        return State(steps, pack(network, *optimizers) | {_GENERATOR: torch.get_rng_state().numpy()}, dict(extra or {}))

    def _checkpoint(self, layers: list[str], weights: dict[str, Array], steps: int) -> Checkpoint:
        """A network, labelled with this run's table."""
        scenarios = list(self.start.trained_on) if self.start else []
        scenarios += [table.scenario.name for table in self.config.tables if table.scenario and steps]
        notes = {
            "algorithm": self.config.algorithm,
            "seed": self.config.seed,
            "steps": steps,
            "planned_steps": self.config.steps,
            "scenarios": list(dict.fromkeys(scenarios)),
        }
        if self.config.network in NETWORKS[self.config.game]:  # so that `init` alone can build it again
            notes |= {"network": self.config.network, "network_options": self.config.network_options or {}}
        if self.start and not steps:  # it has met no table but its source's
            return replace(self.start.checkpoint, layers=layers, weights=weights, notes=notes)
        options = {
            **self.config.shared_env,
            "num_players": self.setting.num_players,
            self.setting.view_option: self.view,
        }
        fit = describe_fit(self.setting, self.view) | self.acting
        return Checkpoint(self.config.game, options, fit, layers, weights, notes)

    def save_policy(
        self,
        steps: int,
        policy: "nn.Module | Sequence[nn.Module]",
        network: "nn.Module",
        *optimizers: "Optimizer",
        log_std: "Tensor | None" = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        """Save `policy` to be played, and what `resume` takes to go on from.

        `policy` goes from raw observations to a logit for each action, or to the mean of a continuous one.
        """
        from guesszoo_training.nn.actor import export_policy

        state = self.state(steps, network, *optimizers, extra=extra)
        if log_std is None and not self.setting.mask_size(self.view):
            self.acting["deterministic"] = True
        modules = policy if isinstance(policy, Sequence) else [policy]
        self.save(state, *export_policy(modules, self.setting.layouts[self.view].size, log_std))

    def save(
        self, state: State, layers: list[str], weights: dict[str, Array], files: Mapping[str, bytes] | None = None
    ) -> None:
        """Write the playable checkpoint, any further files, and last the state, each whole or not at all."""
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise diverged(state.steps)
        if state.steps:
            self.unused.refuse()
        checkpoint = self._checkpoint(layers, weights, int(state.steps))
        Policy(self.setting, 0, checkpoint)  # one that cannot play must not replace one that can
        now = time.perf_counter()
        self.steps, self.seconds, self._clock = int(state.steps), self.seconds + now - self._clock, now
        self._note_inputs()
        self.write_checkpoint(checkpoint)
        for name, content in (files or {}).items():
            write_atomic(self.folder / name, content)
        header = {"steps": self.steps, "seconds": self.seconds, "extra": state.extra}
        write_arrays(self.folder / STATE, "training-state", VERSION, header, state.arrays)
        if self._writer:
            self._writer.flush()

    def _note_inputs(self) -> None:
        """The user's code may have read further files since the run began, or written some that it had read."""
        stored = self._about.get("inputs")
        if stored and (inputs := updated_fingerprints(self._as_given, stored, self.folder)) != stored:
            self._about["inputs"] = inputs
            write_versioned(self.folder / ABOUT, "run", VERSION, self._about)

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        (self.folder / EVALUATION).unlink(missing_ok=True)  # it was of the one before
        if checkpoint.layers[0] == "onnx":
            write_atomic(self.folder / GRAPH, labelled_graph(checkpoint))
        save_checkpoint(self.folder / FILE_NAME, checkpoint)

    def log(self, steps: int, figures: Mapping[str, float]) -> None:
        """Send figures to TensorBoard and the progress bar, which shows `rollout/win_rate` if it is there."""
        if self._writer is None:
            writer = require("torch.utils.tensorboard", "train").SummaryWriter
            # The purge hides what an interrupted sitting logged after its last save.
            self._writer = writer(str(self.folder / LOGS), purge_step=self.steps + 1)
        for name, value in figures.items():
            self._writer.add_scalar(name, value, steps)
        if self._progress:
            self._progress(steps, figures)

    @property
    def has_logged(self) -> bool:
        return (self.folder / LOGS).exists()

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def diverged(steps: int) -> InputError:
    return InputError(f"training diverged by step {steps:,}; try a lower learning rate")


def _fixed_settings(config: TrainConfig) -> dict[str, Any]:
    """All but those that may change when a run resumes."""
    data = config.pinned().as_data()
    if config.section_name != "settings":
        data[config.section_name].pop("device", None)
    return {key: value for key, value in data.items() if key not in ("steps", "evaluation", "began_with")}


def _read_state(path: Path) -> tuple[State, float]:
    """It, and the seconds that it took."""
    document, arrays = read_arrays(path, "training-state", VERSION)
    try:
        return State(int(document["steps"]), arrays, dict(document["extra"])), float(document["seconds"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{plain(path)} is damaged, so the run cannot go on ({plain(error)})") from None


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
