"""The network `set`, and runs that train at several table sizes."""

import dataclasses

import numpy as np
import pytest
import torch

from guesszoo import InputError, game_class
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint, save_checkpoint
from guesszoo_evaluation.scenarios import run_scenarios
from guesszoo_training import exploit, load_config, train
from guesszoo_training.records.set_network import SetNetwork
from selfplay.small import small_config, small_trainer
from training.tiny import RECORDS, tiny_config

LAYOUT = game_class("records")().layouts["relative"]


def test_the_set_network_reads_the_rivals_who_are_present_in_any_order():
    torch.manual_seed(0)
    network, own, rivals = SetNetwork(LAYOUT.slices), torch.rand(7, 17), torch.rand(7, 5, 8)
    rivals[:, :, 0] = torch.tensor([1, 1, 1, 0, 0])

    def features(seated):
        return network(torch.cat([own, seated.flatten(1)], 1))

    torch.testing.assert_close(features(rivals[:, [2, 4, 0, 3, 1]]), features(rivals))
    torch.testing.assert_close(features(rivals * rivals[:, :, :1]), features(rivals))
    assert not torch.allclose(features(rivals[:, [0, 1, 1, 3, 4]]), features(rivals))


def test_rewards_stay_with_their_decisions_across_table_sizes(tmp_path):
    trainer = small_trainer(tmp_path, "set", "env.num_players=[2, 6, 3]")
    trainer.play(12)
    kept = {name: column[: trainer.buffer.size] for name, column in trainer.buffer.columns.items()}
    assert set(kept["observation"][:, 17::8].sum(axis=1)) == {1, 2, 5}
    assert kept["reward"].any()
    played = kept["margins"][np.arange(len(kept["reward"])), kept["action"]]
    np.testing.assert_allclose(played, kept["reward"], atol=1e-6)


@pytest.mark.parametrize("algorithm", ["selfplay", "sb3"])
def test_a_run_at_several_sizes_is_evaluated_at_each_and_plays_the_whole_suite(tmp_path, algorithm):
    overrides = ["env.num_players=[2, 5]", "steps=300", "opponents=mean", "evaluation={games=20}"]
    config = small_config("set", *overrides)
    if algorithm == "sb3":
        config = load_config(tiny_config(tmp_path), [*RECORDS, "network=set", *overrides])
    run = train(config, tmp_path / "run")
    sizes = {name: result["num_players"] for name, result in run.evaluation.items()}
    assert sizes == {"2 players: mean": 2, "5 players: mean": 5}
    again = train(config, run.folder, overrides=["evaluation.against=wary"], resume=True)
    assert list(again.evaluation) == ["2 players: wary", "5 players: wary"]
    assert run_scenarios(run.folder, "records", 12, references=False).complete
    checkpoint = load_checkpoint(run.folder)
    assert checkpoint.layers[0] == "onnx"
    assert (checkpoint.weights["0.scaling.scale"] == 1).all()


def test_a_list_of_sizes_shares_out_a_scenarios_weight():
    mine = {"name": "mine", "opponents": "mean", "env": {"num_players": [3, 5]}, "weight": 3}
    tables = load_config({"game": "records", "scenarios": ["wary_2", "wary_6", mine]}).tables
    assert [(table.name, table.env["num_players"], table.weight) for table in tables] == [
        ("wary_2", 2, 1),
        ("wary_6", 6, 1),
        ("mine (3 players)", 3, 1.5),
        ("mine (5 players)", 5, 1.5),
    ]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"env": {"num_players": []}}, "at least one size"),
        ({"env": {"num_players": [2, 2]}}, "each only once"),
        ({"env": {"num_players": [2, 7]}}, "from 2 to 6"),
        ({"env": {"num_players": [2, 4], "action_mode": "discrete"}}, "let env.action_mode be relative"),
        ({"env": {"num_players": [2, 4]}, "selfplay": {"critic": "state"}}, "a single table size"),
        ({"game": "wild_guess", "env": {"num_players": [2, 4]}}, "Give env.num_players one value$"),
        ({"network": "sets"}, "or give 'set'"),
        ({"network": "set", "env": {"action_mode": "discrete"}}, '"set" needs env.action_mode'),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        train({"game": "records", **more}, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_exploiter_meets_one_size():
    with pytest.raises(InputError, match="one table size"):
        exploit("mean", "records", overrides=["env.num_players=[2, 3]"])


@pytest.mark.parametrize(
    ("override", "mode"),
    [
        ("init=pretrained:v1", "discrete"),
        ("env.action_mode=spread", "spread"),
        ("selfplay.net_arch=[8]", "relative_discrete"),
        ("selfplay.memory_size=8", "relative_discrete"),
    ],
)
def test_a_presets_network_gives_way_to_what_the_user_asks_for(override, mode):
    assert load_config("records_exploit").network == "set"
    config = load_config("records_exploit", [override])
    assert (config.network, config.env["action_mode"]) == (None, mode)


def test_init_brings_a_shipped_network_with_it_but_no_other_code(tmp_path):
    first = train(small_config("set", "steps=100"), tmp_path / "first").folder
    still = {"n_envs": 8, "n_steps": 8, "batch_size": 64, "learning_rate": 1e-12}
    seen = np.random.default_rng(0).random((5, LAYOUT.size), np.float32)
    seen[:, 17::8] = 1
    given = {"observation": seen, "action_mask": np.ones((5, 41), np.int8)}

    def chances(folder):
        return make_agent(folder, "records", num_players=6).chances(given, np.zeros(5, int))

    for name in ("selfplay", "sb3"):
        config = {"game": "records", "init": str(first), "steps": 1, name: still, "evaluation": {"games": 0}}
        tuned = train(config, tmp_path / name, overrides=["env.num_players=[2, 3]"]).folder
        np.testing.assert_allclose(chances(tuned), chances(first), atol=1e-5)
    checkpoint = load_checkpoint(first)
    save_checkpoint(tmp_path / "other", dataclasses.replace(checkpoint, notes={"network": "python:other:Net"}))
    assert load_config({"game": "records", "init": str(tmp_path / "other")}).network is None
