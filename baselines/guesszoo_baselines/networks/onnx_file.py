"""An `.onnx` file as a checkpoint: one that a run wrote with a label, or one from elsewhere, which is tried out."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, require
from guesszoo.files.atomic import check_version
from guesszoo.files.text import read_bytes
from guesszoo.game import Game
from guesszoo.messages import plain
from guesszoo_baselines.networks.checkpoint import VERSION, Checkpoint, infer_fit, load_checkpoint, refuse_blank_pages
from guesszoo_baselines.networks.onnx_layer import Layer
from guesszoo_baselines.networks.probe import real_observations
from guesszoo_baselines.networks.run_notes import run_folder_of

LABEL = "guesszoo"  # the key, in a graph's metadata, under which a run says what table its policy is for
_NO_CHECKSUM = "-" * 64  # what stands in the checksum's place while that is worked out
_RULED_OUT = -1e6  # a logit below this stands for a masked action
_GIVE_LOGITS = (
    "Export a graph whose first output is a logit for each action, or a continuous action from -1 to 1. For a "
    "Stable-Baselines3 model, use guesszoo_training.export_sb3"
)


def labelled_graph(checkpoint: Checkpoint) -> bytes:
    """A checkpoint's graph as a file of its own, which says what table it is for and holds its own checksum."""
    onnx = require("onnx", "train")
    label: dict[str, Any] = {"format": "guesszoo-checkpoint", "version": VERSION, "sha256": _NO_CHECKSUM}
    label |= {key: getattr(checkpoint, key) for key in ("game", "options", "fit", "notes")}
    if "log_std" in checkpoint.weights:
        label["log_std"] = checkpoint.weights["log_std"].item()
    model = onnx.load_from_string(checkpoint.weights["0.graph"].tobytes())
    onnx.helper.set_model_props(model, {LABEL: json.dumps(label, default=str)})
    content = bytes(model.SerializeToString())
    return content.replace(_NO_CHECKSUM.encode(), hashlib.sha256(content).hexdigest().encode())


def read_onnx(path: Path, setting: Game) -> Checkpoint:
    where, content = plain(path), read_bytes(path)
    weights = {"0.graph": np.frombuffer(content, np.uint8)}
    try:
        layer = Layer({"graph": weights["0.graph"]})
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if (text := layer.session.get_modelmeta().custom_metadata_map.get(LABEL)) is None:
        refuse_blank_pages(content, where)
        try:
            return Checkpoint(setting.name, {}, _fit_by_trial(layer, setting), ["onnx"], weights)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    try:
        label = check_version(json.loads(text), "checkpoint", VERSION, where)
        if "sha256" in label:
            _check_sum(content, label["sha256"], where)
        else:  # release 0.2.0 wrote neither a checksum nor notes here, but both into the checkpoint beside it
            refuse_blank_pages(content, where)
            if folder := run_folder_of(path):
                return load_checkpoint(folder)
        if "log_std" in label:
            weights["log_std"] = np.array([label["log_std"]], np.float32)
        options, fit, notes = dict(label["options"]), dict(label["fit"]), dict(label.get("notes", {}))
        return Checkpoint(label["game"], options, fit, ["onnx"], weights, notes)
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{where} is damaged: its label cannot be read ({plain(error)})") from None


def _check_sum(content: bytes, checksum: str, where: str) -> None:
    if hashlib.sha256(content.replace(checksum.encode(), _NO_CHECKSUM.encode())).hexdigest() != checksum:
        raise InputError(
            f"{where} is damaged: its contents do not match its checksum. Restore it from a copy; or, if you changed "
            f"the graph on purpose, delete its metadata entry {LABEL!r}"
        )


def _fit_by_trial(layer: Layer, setting: Game) -> dict[str, Any]:
    """A graph does not say what its numbers mean. Its sizes tell the view, and real observations tell the rest."""
    first, *later = layer.session.get_outputs()
    if not re.search("float|double", first.type):
        raise InputError(f"its first output is of the type {plain(first.type)}, like an action's index. {_GIVE_LOGITS}")
    width = _outputs(layer, np.zeros((1, layer.size)), np.ones((1, layer.mask_size))).shape[1]
    fit = infer_fit(setting, layer.size, width, "it")
    if layer.mask_size not in (0, width) or (layer.mask_size and width == 1):
        raise InputError(f"it takes a mask of {layer.mask_size} actions, but has {width} outputs. {_GIVE_LOGITS}")
    if layer.memory_size == width > 1 and not re.search("mem|state|hid|^h", layer.memory_name, re.IGNORECASE):
        raise InputError(f"its input {plain(layer.memory_name)} could be a memory or an action_mask; name it as such")
    observations, masks = (np.concatenate(steps) for steps in real_observations(setting, fit["view"]))
    if fit.get("masks") is False:
        masks = np.ones((len(observations), width), np.int8)
    outputs = _outputs(layer, observations, masks)
    if not np.array_equal(outputs, _outputs(layer, observations, masks), equal_nan=True):
        raise InputError(f"it draws random numbers of its own, which no seed can repeat. {_GIVE_LOGITS}")
    if width > 1:
        return fit | {"takes_mask": layer.mask_size > 0, "gives_chances": _are_chances(outputs, masks)}
    choices = {setting.mask_size(view) for view in setting.all_views} - {0}
    if any(each.shape[-1:] and each.shape[-1] in choices for each in later[bool(layer.memory_size) :]):
        raise InputError(f"its first output is one number, and a later one looks like logits. {_GIVE_LOGITS}")
    if (outputs == outputs.round()).all() and np.abs(outputs).max() > 1:
        raise InputError(
            f"it gives whole numbers such as {outputs.flat[np.abs(outputs).argmax()]:g}, like an action's index or "
            f"an estimate. {_GIVE_LOGITS}"
        )
    return fit | {"deterministic": True, "unbounded": True}


def _outputs(layer: Layer, observations: Array, masks: Array) -> Array:
    """Each row is played as the first move of a game."""
    inputs = np.hstack([observations, masks]) if layer.mask_size else observations
    return layer(inputs, np.zeros((len(inputs), layer.memory_size), np.float32), lambda values: values)


def _are_chances(outputs: Array, masks: Array) -> bool:
    """Whether these come from a softmax. A log-softmax needs no such care, since it gives logits."""
    in_range = ((outputs >= 0) & (outputs <= 1)).all()
    chances = bool(in_range and np.allclose(outputs.sum(axis=1), 1, atol=0.01))
    if in_range and not chances and np.ptp(outputs, axis=0).any():
        raise InputError(f"its outputs lie from 0 to 1 like chances, but do not add up to 1. {_GIVE_LOGITS}")
    ruled_out = outputs == 0 if chances else outputs < _RULED_OUT
    if np.array_equal(ruled_out, masks != 0):
        raise InputError("it rules out just the legal actions; in its action_mask, 1 must mean that an action is legal")
    return chances
