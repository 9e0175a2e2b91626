"""The learners that have no teacher, their first layers, and the networks that they made."""

import dataclasses
from importlib.resources import files

import numpy as np
import pytest
import torch
from recipes.stacks.network import StacksPolicy
from recipes.stacks.starts import Starts

from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo.wild_guess.game import WildGuess
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint, save_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.wild_guess.layers.outcomes import TARGETS_AT
from guesszoo_evaluation import evaluate
from guesszoo_training import train
from guesszoo_training.wild_guess.branching.branches import Branches
from guesszoo_training.wild_guess.branching.network import OutcomeNetwork
from guesszoo_training.wild_guess.branching.settings import BranchingSettings

SMALL = {
    "branching": ["branching.n_envs=256", "branching.batch_size=256", "branching.net_arch=[32]"],
    "stacks": ["stacks.n_envs=128", "stacks.depth=4", "stacks.longest=8"],
}


def run(algorithm, folder, *changes, **arguments):
    overrides = [*SMALL[algorithm], "env.hand_size=3", "evaluation.games=0", *changes]
    return train(f"wild_guess_{algorithm}", folder, overrides=overrides, **arguments)


def scrambled(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return network


def seen_over_a_game(turns, **options):
    games = wild_guess_v0.batch(5, seed=0, **options)
    step, seen = games.reset(), []
    for _ in range(turns):
        seen.append(step.observation.copy())
        step = games.step(step.action_mask.argmax(axis=1))
    return games.game, np.concatenate(seen)


@pytest.mark.parametrize(("algorithm", "steps"), [("branching", 20_000), ("stacks", 40_000)])
@pytest.mark.slow
def test_a_short_run_learns_to_beat_random_play(tmp_path, algorithm, steps):
    run(algorithm, tmp_path / "run", f"steps={steps}")
    result = evaluate(tmp_path / "run", "wild_guess", against="random", games=2000, hand_size=3, max_turns=100)
    assert result.ci95[0] > 0.6
    assert result.illegal == 0


@pytest.mark.parametrize("algorithm", SMALL)
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, algorithm):
    def stop(steps, figures):
        if (tmp_path / "cut" / "state.safetensors").exists():
            raise KeyboardInterrupt

    changes = ("steps=2000", "checkpoint_every=600")
    run(algorithm, tmp_path / "whole", *changes)
    with pytest.raises(KeyboardInterrupt):
        run(algorithm, tmp_path / "cut", *changes, progress=stop)
    assert load_checkpoint(tmp_path / "cut").notes["steps"] < 2000
    run(algorithm, tmp_path / "cut", *changes, resume=True)
    whole, cut = (load_checkpoint(tmp_path / name).weights for name in ("whole", "cut"))
    assert all(np.array_equal(whole[name], cut[name]) for name in whole)


@pytest.mark.parametrize("players", [2, 4])
def test_twins_differ_in_the_outcome_of_one_decision_alone(players):
    options, random = {"num_players": players, "hand_size": 4}, np.random.default_rng(0)
    first = OutcomeNetwork(WildGuess(**options), [4]).first
    rivals = [make_agent("counter", "wild_guess", **options)]
    branches = Branches(BranchingSettings(n_envs=200), rivals, [1], first.cards, options)
    branches.deal(np.arange(200), random)
    arrived = branches.arrive()
    outcomes = branches.branch(arrived.running, arrived.masks.argmax(axis=1), random)
    games, calls = branches._game.games, outcomes[:, 0] < TARGETS_AT
    ours, twins = games[arrived.running[calls]], games[arrived.running[calls] ^ 1]
    seats = np.arange(calls.sum()), branches._seats[arrived.running[calls]]
    np.testing.assert_array_equal(ours["card"][seats], twins["card"][seats])
    np.testing.assert_array_equal(outcomes[calls] % 2, np.stack([ours["hit"][seats], twins["hit"][seats]], axis=1))
    wild = first.cards[ours["card"][seats] - 1, 1] != 0
    np.testing.assert_array_equal(ours["hit"][seats] == twins["hit"][seats], wild)


def test_numpy_and_torch_agree_on_outcomes():
    setting, seen = seen_over_a_game(30, num_players=3, hand_size=5, view="full")
    network = scrambled(OutcomeNetwork(setting, [16]))
    for parameter in network.parameters():
        parameter.data = (parameter.data * 256).round() / 256  # so that float16 holds it exactly
    positions = network.first.describe(seen)
    expected = network.first.weigh(seen, network.first.estimates(positions, network.chances(positions.features)))
    outputs = Network(*network.export())(seen, np.zeros((len(seen), 0), np.float32))
    np.testing.assert_allclose(outputs / 1e6, expected, atol=1e-5)


def test_the_start_that_predicted_best_is_kept_across_a_resume():
    policy, starts = torch.nn.Linear(1, 1, bias=False), Starts(None)
    for weight, surprise in enumerate([1.2, 1.0, 1.1]):
        torch.nn.init.constant_(policy.weight, weight)
        starts.note(surprise)
        starts = Starts(starts.state(1, {}))
        kept = starts.keep_best(policy)
    assert kept["weight"].item() == 1


def test_numpy_and_torch_agree_on_stacks():
    setting, seen = seen_over_a_game(12, hand_size=4, view="table")
    policy = scrambled(StacksPolicy(setting.layouts["table"], 7, 5, [16]))
    network = Network(*policy.export(1.0))
    memory = np.zeros((5, network.memory_size), np.float32)
    outputs = np.concatenate([network(observations, memory) for observations in np.split(seen, 12)])
    np.testing.assert_allclose(outputs, policy(torch.from_numpy(seen), [5] * 12)[2].detach(), atol=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "change", "message"),
    [
        ("branching", "env.view=recall", 'env.view = "full"'),
        ("branching", "env.reward=margin", 'env.reward = "win"'),
        ("branching", 'opponents="pretrained:memory"', "not the memory"),
        ("stacks", "env.view=recall", 'env.view = "table"'),
        ("stacks", "env.num_players=3", "two players"),
    ],
)
def test_a_table_that_does_not_suit_is_refused(tmp_path, algorithm, change, message):
    with pytest.raises(InputError, match=message):
        run(algorithm, tmp_path / "run", change)
    assert not (tmp_path / "run").exists()


def test_other_kinds_of_card_and_a_damaged_table_of_them_are_refused(tmp_path):
    run("branching", tmp_path / "run", "steps=1")
    deck = (files("guesszoo.wild_guess") / "data" / "deck.toml").read_text()
    (tmp_path / "deck.toml").write_text(deck.replace("hearts-3-", "hearts-4-"))
    with pytest.raises(InputError, match="other kinds of card"):
        make_agent(tmp_path / "run", "wild_guess", deck=tmp_path / "deck.toml")
    sound = load_checkpoint(tmp_path / "run")
    for name, value in (("0.cards", np.zeros((300, 3), np.uint8)), ("0.players", np.array([4]))):
        save_checkpoint(tmp_path / "bad", dataclasses.replace(sound, weights=sound.weights | {name: value}))
        with pytest.raises(InputError, match=r"damaged|4 players"):
            make_agent(tmp_path / "bad", "wild_guess")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_shipped_network_wins_more_than_its_share_against_counter(players):
    result = evaluate("pretrained:v1", "wild_guess", players, "counter", games=2400, max_turns=200)
    assert result.ci95[0] > 1 / players + 0.02
    assert result.illegal == 0
