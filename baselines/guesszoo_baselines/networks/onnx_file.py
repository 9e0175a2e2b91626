"""A bare `.onnx` file as a checkpoint."""

import json
from pathlib import Path

import numpy as np

from guesszoo.errors import InputError
from guesszoo.files.atomic import check_version
from guesszoo.files.text import read_bytes
from guesszoo.game import Game
from guesszoo.messages import plain
from guesszoo_baselines.networks.checkpoint import VERSION, Checkpoint, infer_fit
from guesszoo_baselines.networks.onnx_layer import Layer

LABEL = "guesszoo"  # the key, in a graph's metadata, under which a run says what table its policy is for


def read_onnx(path: Path, setting: Game) -> Checkpoint:
    """Without a label, its sizes tell the view, and a continuous action is played with no noise."""
    where, graph = plain(path), np.frombuffer(read_bytes(path), np.uint8)
    try:
        layer = Layer({"graph": graph})
        outputs = layer(np.zeros((1, layer.size)), np.zeros((1, layer.memory_size)), lambda values: values).shape[1]
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if (text := layer.session.get_modelmeta().custom_metadata_map.get(LABEL)) is None:
        fit = infer_fit(setting, layer.size, outputs, where)
        return Checkpoint(setting.name, {}, fit | {"deterministic": outputs == 1}, ["onnx"], {"0.graph": graph})
    try:
        label = check_version(json.loads(text), "checkpoint", VERSION, where)
        noise = {"log_std": np.array([label["log_std"]], np.float32)} if "log_std" in label else {}
        return Checkpoint(
            label["game"], dict(label["options"]), dict(label["fit"]), ["onnx"], {"0.graph": graph} | noise
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{where} is damaged: its label cannot be read ({plain(error)})") from None
