"""Checkpoints: one safetensors file with a network's weights, and JSON in its header that describes them."""

import hashlib
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.arrays import read_arrays, write_arrays
from guesszoo.game import Game
from guesszoo.messages import plain

FILE_NAME = "checkpoint.safetensors"  # in a run folder
VERSION = 1
_PAGE = 4096  # bytes; disks lose data in such blocks


@dataclass(frozen=True)
class Checkpoint:
    game: str
    options: dict[str, Any]  # the env options of the seat that it was trained in
    # The table that it fits (see `describe_fit`), and how it acts there:
    #   "masks"          false if it takes the game's maskless actions
    #   "deterministic"  true if it plays its likeliest action by default; it then cannot sample, unless
    #   "can_sample"     is true
    #   "takes_mask", "gives_chances", "unbounded"   only for a graph from elsewhere; see `onnx_file.py`
    fit: dict[str, Any]
    layers: list[str]  # see `network.py`
    weights: dict[str, Array]
    notes: dict[str, Any] = field(default_factory=dict)  # such as "seed", "steps", "planned_steps" and "scenarios"

    @property
    def can_sample(self) -> bool:
        """False for a network that gives no distribution over actions, such as DQN's."""
        return self.fit.get("deterministic") is not True or self.fit.get("can_sample") is True

    def played(self, greedy: bool) -> Self:
        """The same network, which plays greedily or by sampling unless its name says otherwise."""
        if not (greedy or self.can_sample):
            raise InputError("this network gives no chances for its actions, so it can only play greedily")
        return replace(self, fit=self.fit | {"deterministic": greedy, "can_sample": self.can_sample})


def describe_fit(setting: Game, view: str) -> dict[str, Any]:
    """What a table must share with the one a network was trained at."""
    layout = setting.layouts[view]
    segments = repr([(segment.name, segment.size) for segment in layout.segments]).encode()
    return {
        "env": f"{setting.name}_v0",
        "num_players": None if view in setting.any_size_views else setting.num_players,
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
    if b'"_sha256"' not in (content := path.read_bytes()):  # the first release wrote no checksum
        refuse_blank_pages(content, where)
    kinds = {"game": str, "options": dict, "fit": dict, "layers": list, "notes": dict}
    for key, kind in kinds.items():
        if not isinstance(document.get(key), kind):
            raise InputError(f"{where} is damaged: its header has no proper {key!r}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{where} is damaged: some weights are not finite")
    return Checkpoint(weights=weights, **{key: document[key] for key in kinds})


def refuse_blank_pages(content: bytes, where: str) -> None:
    """For a file without a checksum: refuse the zeros that a crash or a broken copy leaves.

    Those start and end at the edges of pages, which weights that happen to be zero do not.
    """
    for zeros in re.finditer(rb"\0{%d,}" % _PAGE, content):
        # The numbers on either side may begin or end with up to three zero bytes of their own.
        if -zeros.start() % _PAGE < 4 and (zeros.end() % _PAGE < 4 or zeros.end() == len(content)):
            raise InputError(f"{where} is damaged: {len(zeros[0]):,} bytes of it are blank. Restore it from a copy")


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
