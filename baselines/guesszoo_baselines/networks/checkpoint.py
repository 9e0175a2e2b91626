"""Checkpoints: one safetensors file with a network's weights, and JSON in its header that describes them."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.arrays import read_arrays, write_arrays
from guesszoo.game import Game
from guesszoo.messages import plain

FILE_NAME = "checkpoint.safetensors"  # in a run folder
VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    game: str
    options: dict[str, Any]  # the env options of the seat that it was trained in
    fit: dict[str, Any]  # see `describe_fit`; "masks" is false if it acts without, "deterministic" true if it must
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
    header = dict(vars(checkpoint))
    write_arrays(Path(path), "checkpoint", VERSION, header, header.pop("weights"))


def load_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """Read a checkpoint, or that of a run folder."""
    path = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    where = plain(path)
    if not path.is_file():
        raise InputError(f"{where} does not exist, so there is no trained agent to load")
    document, weights = read_arrays(path, "checkpoint", VERSION)
    kinds = {"game": str, "options": dict, "fit": dict, "layers": list, "notes": dict}
    for key, kind in kinds.items():
        if not isinstance(document.get(key), kind):
            raise InputError(f"{where} is damaged: its header has no proper {key!r}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{where} is damaged: some weights are not finite")
    return Checkpoint(weights=weights, **{key: document[key] for key in kinds})


def infer_fit(setting: Game, inputs: int, outputs: int, where: str) -> dict[str, Any]:
    """The fit of somebody else's network, told from its sizes. The table's own view comes first."""
    views = [view for view in dict.fromkeys((*setting.views, *setting.all_views)) if view not in setting.question_views]
    for view in views:
        if setting.layouts[view].size == inputs and outputs in (
            setting.mask_size(view) or 1,
            setting.maskless_size(view),
        ):
            maskless = outputs != (setting.mask_size(view) or 1)
            return describe_fit(setting, view) | ({"masks": False} if maskless else {})
    fitting = ", ".join(f"{view} has {setting.layouts[view].size} and {setting.mask_size(view) or 1}" for view in views)
    raise InputError(
        f"{where} has {inputs} inputs and {outputs} outputs, which fit no {setting.view_option} of {setting.name} "
        f"with {setting.num_players} players: {fitting}"
    )
