"""Damage that leaves a file's form whole, other libraries' files, and bare ONNX graphs."""

import dataclasses
import json
import shutil
import struct
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from guesszoo import InputError, game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint, save_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_evaluation import evaluate, run_tournament
from guesszoo_training import train
from training.tiny import tiny_config

STORED = Path(__file__).parents[1] / "stored"
SIZES = {
    game: game_class(game)().layouts[view].size for game, view in (("wild_guess", "table"), ("records", "continuous"))
}


def zero_the_end(path):
    whole = path.read_bytes()
    path.write_bytes(whole[: -len(whole) // 10].ljust(len(whole), b"\0"))


def test_zeroed_weights_and_a_changed_header_are_noticed(tmp_path):
    folder = train(tiny_config(tmp_path), tmp_path / "run", overrides=["steps=1"]).folder
    copy = Path(shutil.copy(folder / "checkpoint.safetensors", tmp_path))
    copy.write_bytes(copy.read_bytes().replace(b'hand_size\\": 4', b'hand_size\\": 5'))
    zero_the_end(folder / "checkpoint.safetensors")
    zero_the_end(folder / "state.safetensors")
    for agent in (folder, copy):
        with pytest.raises(InputError, match=r"checkpoint\.safetensors is damaged.*checksum"):
            make_agent(agent, "wild_guess")
    with pytest.raises(InputError, match=r"state\.safetensors is damaged.*checksum"):
        train(folder / "config.toml", folder, overrides=["steps=512"], resume=True)


def test_odd_files_are_called_what_they_are(tmp_path):
    with pytest.raises(InputError, match=r"is a Stable-Baselines3 model.*export_sb3"):
        make_agent(STORED / "release_0.1.0" / "sb3_records" / "model.zip", "records")
    document = json.dumps({"format": "guesszoo-checkpoint", "version": 1})
    header = json.dumps(
        {"__metadata__": {"guesszoo": document}, "0.bias": {"dtype": "F8_E4M3", "shape": [1], "data_offsets": [0, 1]}}
    )
    (path := tmp_path / "odd.safetensors").write_bytes(struct.pack("<Q", len(header)) + header.encode() + b"1")
    with pytest.raises(InputError, match="F8_E4M3; save them as float32"):
        make_agent(path, "records")
    save_checkpoint(path, dataclasses.replace(load_checkpoint(STORED / "run_v1"), options={"honest": True}))
    with pytest.raises(InputError, match="its header has an unknown option 'honest'"):
        make_agent(path, "wild_guess")


def constant_graph(path, inputs, outputs, rows="rows", **saving):
    weights = [np.zeros((inputs, len(outputs)), np.float32), np.float32(outputs)]
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["seen", "weight", "bias"], ["out"])],
        "policy",
        [helper.make_tensor_value_info("seen", TensorProto.FLOAT, [rows, inputs])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [rows, len(outputs)])],
        [numpy_helper.from_array(array, name) for array, name in zip(weights, ("weight", "bias"), strict=True)],
    )
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path, **saving)
    return path


@pytest.mark.parametrize("rows", ["rows", 1, 5])
def test_a_bare_graph_plays_the_view_that_its_sizes_tell(tmp_path, rows):
    keeping = constant_graph(tmp_path / "keeping.onnx", SIZES["records"], [0], rows)
    assert evaluate(keeping, "records", games=28).win_rate == evaluate("stubborn", "records", games=28).win_rate


@pytest.mark.parametrize("outputs", [7, 4])
def test_a_bare_graph_enters_a_tournament_with_or_without_masks(tmp_path, outputs):
    path = constant_graph(tmp_path / "any.onnx", SIZES["wild_guess"], [0] * outputs)
    assert make_agent(path, "wild_guess").needs == {"view": "table"}
    found = run_tournament({"game": "wild_guess", "deals": 20, "entrants": {"graph": str(path), "bot": "counter"}})
    assert (found.standings["illegal"], found.standings["standings"][1]["name"]) == (0, "graph")


def test_a_graph_that_does_not_fit_or_names_other_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outside = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    Path("cut.onnx").write_bytes(b"no graph")
    for path, message in [
        (constant_graph("small.onnx", 3, [0]), "3 inputs and 1 outputs, which fit no action_mode"),
        (constant_graph("split.onnx", SIZES["records"], [0], **outside), "keeps weights in other files"),
        ("cut.onnx", "damaged"),
    ]:
        with pytest.raises(InputError, match=f"{path}.*{message}"):
            make_agent(path, "records")
    with pytest.raises(InputError, match="not finite"):
        evaluate(constant_graph("nan.onnx", SIZES["records"], [np.nan]), "records", games=4)


def test_a_stored_checkpoint_with_a_graph_plays_and_gives_its_outputs():
    checkpoint = load_checkpoint(path := STORED / "checkpoint_v1_onnx.safetensors")
    outputs = Network(checkpoint.layers, checkpoint.weights)(
        np.array(checkpoint.notes["observations"]), np.zeros((2, 0))
    )
    np.testing.assert_allclose(outputs, checkpoint.notes["outputs"], atol=1e-4)
    assert evaluate(path, "wild_guess", games=4).illegal == 0
