"""Checkpoints: one safetensors file with a network's weights, and JSON in its header that describes them."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.atomic import check_version, write_atomic
from guesszoo.game import Game
from guesszoo.messages import plain

FILE_NAME = "checkpoint.safetensors"  # in a run folder
VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    game: str
    options: dict[str, Any]  # the env options of the seat that it was trained in
    fit: dict[str, Any]  # see `describe_fit`
    layers: list[str]  # see `network.py`
    weights: dict[str, Array]
    notes: dict[str, Any] = field(default_factory=dict)  # such as the preset, seed and steps


def describe_fit(setting: Game, view: str) -> dict[str, Any]:
    """What a table must share with the one a network was trained at."""
    layout = setting.layouts[view]
    segments = repr([(segment.name, segment.size) for segment in layout.segments]).encode()
    return {
        "env": f"{setting.name}_v0",
        "num_players": setting.num_players,
        "view": view,
        "observation_size": layout.size,
        "layout": hashlib.sha256(segments).hexdigest()[:12],
    }


def save_checkpoint(path: str | os.PathLike[str], checkpoint: Checkpoint) -> None:
    """Write the whole file or, if interrupted, leave the old one."""
    document = {"format": "guesszoo-checkpoint", "version": VERSION, **vars(checkpoint)}
    weights = {name: np.ascontiguousarray(array) for name, array in document.pop("weights").items()}
    header = {"guesszoo": json.dumps(document, default=os.fspath)}
    write_atomic(Path(path), safetensors.numpy.save(weights, header))


def load_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """Read a checkpoint, or that of a run folder."""
    path = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    where = plain(path)
    if not path.is_file():
        raise InputError(f"{where} does not exist, so there is no trained agent to load")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            document = json.loads(file.metadata()["guesszoo"])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{where} is damaged or is not a guesszoo checkpoint ({plain(error)})") from None
    check_version(document, "checkpoint", VERSION, where)
    kinds = {"game": str, "options": dict, "fit": dict, "layers": list, "notes": dict}
    for key, kind in kinds.items():
        if not isinstance(document.get(key), kind):
            raise InputError(f"{where} is damaged: its header has no proper {key!r}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{where} is damaged: some weights are not finite")
    return Checkpoint(weights=weights, **{key: document[key] for key in kinds})
