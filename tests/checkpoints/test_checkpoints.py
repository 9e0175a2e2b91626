import dataclasses
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo.registry import game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import Checkpoint, describe_fit, load_checkpoint, save_checkpoint
from guesszoo_baselines.networks.network import Network

STORED = Path(__file__).parents[1] / "stored"


def constant(game, view, outputs, weights=None, **options):
    """A checkpoint whose network gives these outputs whatever it sees."""
    setting = game_class(game)(**options)
    layer = {"0.weight": np.zeros((len(outputs), setting.layouts[view].size), "f4"), "0.bias": np.float32(outputs)}
    return Checkpoint(game, options, describe_fit(setting, view), ["linear"], layer | (weights or {}))


def saved(folder, checkpoint):
    save_checkpoint(path := folder / "checkpoint.safetensors", checkpoint)
    return path


def many(agent, observations, masks=None):
    agent.reset_batch(ids := np.arange(len(observations)))
    return agent.act_batch(observations if masks is None else {"observation": observations, "action_mask": masks}, ids)


@pytest.fixture
def chooser():
    return constant("wild_guess", "recall", np.log([1, 3, 50, 4, 1, 1, 1]))


@pytest.mark.parametrize("name", ["gru", "peak"])
def test_a_checkpoint_of_version_1_gives_the_outputs_that_torch_gave(name):
    path = STORED / f"checkpoint_v1_{name}.safetensors"
    checkpoint = load_checkpoint(path)
    network = Network(checkpoint.layers, checkpoint.weights)
    memory = np.zeros((1, network.memory_size), np.float32)
    for observation, outputs in zip(checkpoint.notes["observations"], checkpoint.notes["outputs"], strict=True):
        np.testing.assert_allclose(network(np.array([observation]), memory)[0], outputs, atol=2e-3)
    assert make_agent(path, checkpoint.game, **checkpoint.options).view == checkpoint.fit["view"]


def test_a_checkpoint_reads_back_from_its_file_or_its_folder(tmp_path, chooser):
    path = saved(tmp_path, dataclasses.replace(chooser, notes={"seed": 3}))
    for read in (load_checkpoint(path), load_checkpoint(tmp_path)):
        assert (read.game, read.fit, read.layers, read.notes) == ("wild_guess", chooser.fit, ["linear"], {"seed": 3})
        np.testing.assert_equal(read.weights, chooser.weights)


def test_choices_are_sampled_among_the_legal_actions(tmp_path, chooser):
    path, observations = saved(tmp_path, chooser), np.zeros((8000, chooser.fit["observation_size"]), np.int8)
    masks = np.tile(np.int8([1, 1, 0, 1, 0, 0, 0]), (8000, 1))
    actions = many(make_agent(path, "wild_guess", seed=0), observations, masks)
    assert set(actions) == {0, 1, 3}
    np.testing.assert_allclose(np.bincount(actions) / 8000, [1 / 8, 3 / 8, 0, 4 / 8], atol=0.02)
    assert set(many(make_agent(f"{path}:deterministic=true", "wild_guess"), observations, masks)) == {3}


def test_chances_are_those_of_the_moves_that_it_samples(tmp_path, chooser):
    maskless = constant("wild_guess", "recall", np.log([1, 2, 3, 4]))
    seen = np.zeros((1, chooser.fit["observation_size"]), np.int8)
    for checkpoint, mask, wanted in [
        (chooser, [1, 1, 0, 1, 0, 0, 0], [1 / 8, 3 / 8, 0, 4 / 8, 0, 0, 0]),
        (dataclasses.replace(maskless, fit=maskless.fit | {"masks": False}), [1, 1] + [0] * 5, [0.3, 0.7] + [0] * 5),
    ]:
        agent = make_agent(saved(tmp_path, checkpoint), "wild_guess")
        agent.reset_batch([0])
        chances = agent.chances({"observation": seen, "action_mask": np.int8([mask])}, [0])
        np.testing.assert_allclose(chances, [wanted], atol=1e-6)


def test_asking_for_chances_changes_no_memory():
    checkpoint = load_checkpoint(path := STORED / "checkpoint_v1_gru.safetensors")
    agent = make_agent(f"{path}:deterministic=true", "records", **checkpoint.options)
    seen = np.float32(checkpoint.notes["observations"][:1])
    agent.reset_batch([0])
    ((mean, spread),) = agent.chances(seen, [0])
    assert spread == pytest.approx(np.exp(checkpoint.weights["log_std"].item()))
    assert agent.act_batch(seen, [0]).item() == pytest.approx(mean)


def test_numbers_are_sampled_around_the_mean_and_clipped(tmp_path):
    checkpoint = constant("records", "continuous", [0.8], {"log_std": np.log(np.float32([0.2]))})
    observations = np.zeros((8000, checkpoint.fit["observation_size"]), np.float32)
    actions = many(make_agent(saved(tmp_path, checkpoint), "records", seed=0), observations)
    assert actions.max() == 1
    np.testing.assert_allclose(np.quantile(actions, [0.159, 0.5, 0.9]), [0.6, 0.8, 1], atol=0.015)


def test_a_policy_that_only_ever_revised_announces_its_hunch(tmp_path):
    checkpoint = constant("records", "continuous", [0.5], {"log_std": np.float32([-9])}, honest=True)
    agent, games = make_agent(saved(tmp_path, checkpoint), "records", seed=0), records_v0.batch(3, seed=0)
    assert not many(agent, games.reset().observation[:, 0]).any()
    np.testing.assert_allclose(many(agent, games.step(np.zeros((3, 4, 1))).observation[:, 0]), 0.5, atol=0.01)


def test_memory_belongs_to_one_game():
    path = STORED / "checkpoint_v1_gru.safetensors"
    checkpoint = load_checkpoint(path)
    agent = make_agent(f"{path}:deterministic=true", "records", **checkpoint.options)
    seen = np.float32(checkpoint.notes["observations"][:1] * 3)
    fresh = many(agent, seen)
    agent.act_batch(seen[:2], [0, 2])
    agent.reset_batch([2])
    twice, once, anew = agent.act_batch(seen, [0, 1, 2])[:, 0]
    assert anew == fresh[2, 0]
    assert len({twice, once, anew}) == 3


@pytest.mark.parametrize(
    ("game", "options", "fit", "message"),
    [
        ("records", {}, {}, "trained on wild_guess, so it cannot play records"),
        ("wild_guess", {"num_players": 3}, {}, "num_players 2, not 3"),
        ("wild_guess", {}, {"layout": "other"}, "does not fit this table: it was trained with layout"),
        ("wild_guess", {}, {"env": "wild_guess_v1"}, "wild_guess_v1"),
    ],
)
def test_the_wrong_table_is_refused(tmp_path, chooser, game, options, fit, message):
    with pytest.raises(InputError, match=message):
        make_agent(saved(tmp_path, dataclasses.replace(chooser, fit=chooser.fit | fit)), game, **options)


@pytest.mark.parametrize(
    ("header", "weights", "message"),
    [
        ({"version": 2}, {}, "newer guesszoo"),
        ({"format": "guesszoo-run"}, {}, "not a guesszoo checkpoint"),
        ({"fit": None}, {}, "no proper 'fit'"),
        ({"layers": ["linear", "swish"]}, {}, "'swish' is unknown"),
        ({"layers": ["linear", "linear"]}, {}, "do not fit together"),
        ({"layers": ["peak", "linear"]}, {"0.places": np.array([[999]]), "0.grid": np.zeros(3)}, "do not fit together"),
        ({"layers": []}, {}, "do not fit together"),
        ({}, {"0.bias": np.zeros(9)}, "do not fit together"),
        ({}, {"0.bias": np.full(7, np.nan)}, "not finite"),
    ],
)
def test_a_damaged_checkpoint_is_named(tmp_path, chooser, header, weights, message):
    path = saved(tmp_path, chooser)
    with safetensors.safe_open(path, "numpy") as file:
        document = json.loads(file.metadata()["guesszoo"]) | header
    path.write_bytes(safetensors.numpy.save(chooser.weights | weights, {"guesszoo": json.dumps(document)}))
    with pytest.raises(InputError, match=message) as error:
        make_agent(path, "wild_guess")
    assert path.name in str(error.value)


def test_other_files_are_refused_and_none_is_run(tmp_path, chooser):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    path = saved(tmp_path, chooser)
    whole = path.read_bytes()
    for content in (b"", whole[:40], whole[:-1], pickle.dumps(Toucher()), safetensors.numpy.save(chooser.weights)):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged or is not a guesszoo checkpoint"):
            load_checkpoint(path)
    assert not (tmp_path / "touched").exists()
    path.unlink()
    with pytest.raises(InputError, match="no trained agent to load"):
        make_agent(tmp_path, "wild_guess")


def test_playing_imports_no_torch():
    script = """
import sys
from guesszoo_evaluation import evaluate
assert evaluate("pretrained", "records", against="stubborn", games=8).games == 8
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
