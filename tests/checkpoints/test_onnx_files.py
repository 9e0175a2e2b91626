"""An ONNX file plays as it did at home, or is refused with what to change."""

import dataclasses
import pickle
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from guesszoo import InputError, game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import shipped_networks
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.networks.checkpoint import save_checkpoint
from guesszoo_baselines.networks.onnx_file import labelled_graph
from guesszoo_baselines.networks.probe import real_observations
from guesszoo_evaluation import evaluate

STORED = Path(__file__).parents[1] / "stored"
VIEWS = {"records": "discrete", "wild_guess": "recall"}
FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
PAGE = 4096


def node(kind, *inputs, to="out", **attributes):
    return helper.make_node(kind, inputs, [to], **attributes)


def graph(path, game, ending, *, width=None, inputs=(), outputs=(("out", FLOAT),), gain=0.2, bias=0.0):
    """One linear layer, whose result is called `logits`, and then the nodes of `ending`."""
    setting = game_class(game)()
    size, width = setting.layouts[VIEWS[game]].size, width or setting.mask_size(VIEWS[game])
    weight = np.random.default_rng(0).normal(0, gain if game == "records" else gain / 20, (size, width))
    constants = {"weight": weight, "bias": np.full(width, bias), "never": np.array(-1e9)}
    given = [helper.make_tensor_value_info(name, kind, ["rows", width]) for name, kind in inputs]
    made = helper.make_graph(
        [node("Gemm", "seen", "weight", "bias", to="logits"), *ending],
        "policy",
        sorted([helper.make_tensor_value_info("seen", FLOAT, ["rows", size]), *given], key=lambda each: each.name),
        [helper.make_tensor_value_info(name, kind, None) for name, kind in outputs],
        [numpy_helper.from_array(np.float32(array), name) for name, array in constants.items()],
    )
    onnx.save(helper.make_model(made, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def moves(agent, game):
    observations, masks = map(np.concatenate, real_observations(game_class(game)(), VIEWS[game]))
    agent.reset_batch(ids := np.arange(len(masks)))
    return agent.act_batch({"observation": observations, "action_mask": masks}, ids)


PLAIN = [node("Identity", "logits")]
MASKED = node("Where", "action_mask", "logits", "never", to="masked")
AS_BOOL = helper.make_node("Cast", ["Masks"], ["action_mask"], to=BOOL)
SAME_POLICY = {
    "softmax": ([node("Softmax", "logits")], {}),
    "log-softmax": ([node("LogSoftmax", "logits")], {}),
    "mask": ([MASKED, node("Identity", "masked")], {"inputs": [("action_mask", BOOL)]}),
    "mask, softmax and a value": (
        [AS_BOOL, MASKED, node("Softmax", "masked"), node("Neg", "logits", to="v")],
        {"inputs": [("Masks", FLOAT)], "outputs": [("out", FLOAT), ("v", FLOAT)]},
    ),
}


@pytest.mark.parametrize("game", VIEWS)
@pytest.mark.parametrize("kind", SAME_POLICY)
def test_other_forms_of_one_policy_make_the_same_moves(tmp_path, game, kind):
    ending, more = SAME_POLICY[kind]
    paths = graph(tmp_path / "plain.onnx", game, PLAIN), graph(tmp_path / "other.onnx", game, ending, **more)
    plain, other = (moves(make_agent(path, game, seed=0), game) for path in paths)
    assert len(set(plain)) > 3
    np.testing.assert_equal(other, plain)


INDEX = node("ArgMax", "logits", to="index", axis=1)
AS_FLOAT = helper.make_node("Cast", ["index"], ["out"], to=FLOAT)
TWO_OUTPUTS = [("out", FLOAT), ("logits", FLOAT)]


@pytest.mark.parametrize(
    ("ending", "more", "message"),
    [
        ([node("ArgMax", "logits", axis=1, keepdims=0)], {"outputs": [("out", INT64)]}, "index.*export_sb3"),
        ([INDEX, AS_FLOAT], {}, "whole numbers.*index"),
        (PLAIN, {"width": 1, "gain": 0, "bias": 8848}, "such as 8848"),
        ([node("Sigmoid", "logits")], {}, "do not add up to 1"),
        ([node("RandomNormalLike", "logits")], {"width": 1}, "random numbers"),
        ([node("ReduceMean", "logits", axes=[1])], {"outputs": TWO_OUTPUTS}, "a later one looks like logits"),
        ([node("Add", "logits", "x")], {"inputs": [("x", FLOAT)], "outputs": TWO_OUTPUTS}, "memory or an action_mask"),
        ([node("Where", "mask", "never", "logits")], {"inputs": [("mask", BOOL)]}, "1 must mean"),
    ],
)
def test_a_graph_that_would_play_as_another_agent_is_refused(tmp_path, ending, more, message):
    with pytest.raises(InputError, match=rf"mine\.onnx.*{message}"):
        make_agent(graph(tmp_path / "mine.onnx", "records", ending, **more), "records")


@pytest.mark.filterwarnings("ignore:.*clipped")
def test_continuous_actions_outside_the_space_are_counted(tmp_path):
    inside, outside = (
        evaluate(graph(tmp_path / "mine.onnx", "records", PLAIN, width=1, gain=0, bias=bias), "records", games=4)
        for bias in (1, 1.5)
    )
    assert (inside.clipped, inside.win_rate) == (0, outside.win_rate)
    assert outside.clipped > 0


def test_an_agent_and_an_env_that_seats_it_can_be_pickled(tmp_path):
    path = graph(tmp_path / "mine.onnx", "records", PLAIN)
    agent, env = make_agent(path, "records", seed=0), gymnasium.make("guesszoo/Records-v0", opponents=path)
    env.reset(seed=0)
    path.unlink()
    agent_copy, env_copy = pickle.loads(pickle.dumps((agent, env)))
    np.testing.assert_equal(moves(agent_copy, "records"), moves(agent, "records"))
    np.testing.assert_equal(env_copy.step(np.float32([0])), env.step(np.float32([0])))


def blank(path, start, size):
    content = bytearray(path.read_bytes())
    content[start : start + size] = bytes(size)
    path.write_bytes(content)


def test_the_graph_of_a_run_keeps_its_notes_and_shows_any_damage(tmp_path):
    bare = make_agent(graph(tmp_path / "bare.onnx", "records", PLAIN), "records", seed=0)
    checkpoint = dataclasses.replace(bare.checkpoint, notes={"steps": 1, "planned_steps": 2})
    (path := tmp_path / "policy.onnx").write_bytes(labelled_graph(checkpoint))
    labelled = make_agent(path, "records", seed=0)
    np.testing.assert_equal(moves(labelled, "records"), moves(bare, "records"))
    assert facts_of(labelled).unfinished
    blank(path, 1001, 7)
    with pytest.raises(InputError, match=r"policy\.onnx is damaged.*checksum"):
        make_agent(path, "records")


def test_the_graph_of_an_old_run_plays_as_the_checkpoint_beside_it(tmp_path):
    folder = Path(shutil.copytree(STORED / "release_0.2.0" / "run_selfplay_records", tmp_path / "run"))
    bare = make_agent(graph(path := folder / "policy.onnx", "records", PLAIN), "records", seed=0)
    save_checkpoint(folder / "checkpoint.safetensors", dataclasses.replace(bare.checkpoint, notes={"steps": 1}))
    path.write_bytes(labelled_graph(bare.checkpoint).replace(b'"sha256"', b'"unused"'))
    blank(path, 1001, 3000)
    old = make_agent(path, "records", seed=0)
    np.testing.assert_equal(moves(old, "records"), moves(bare, "records"))
    assert facts_of(old).unfinished


def test_blank_pages_show_in_files_without_a_checksum(tmp_path):
    bare = graph(tmp_path / "bare.onnx", "records", PLAIN)
    first_release = Path(shutil.copy(shipped_networks("records")["pretrained:v0"][4], tmp_path))
    for path in (bare, first_release):
        blank(path, PAGE, PAGE)
        with pytest.raises(InputError, match=r"is damaged: 4,\d+ bytes of it are blank"):
            make_agent(path, "records")
    assert make_agent(graph(tmp_path / "zeros.onnx", "records", PLAIN, gain=0), "records").view == "discrete"
