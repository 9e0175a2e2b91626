"""Wild Guess's own trainer."""

import numpy as np
import pytest
import torch

from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo.wild_guess.game import WildGuess
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.wild_guess.layers.outcomes import TARGETS_AT
from guesszoo_evaluation import evaluate
from guesszoo_training import train
from guesszoo_training.nn.optimising import seeded
from guesszoo_training.wild_guess.branching.branches import Branches
from guesszoo_training.wild_guess.branching.network import OutcomeNetwork
from guesszoo_training.wild_guess.branching.settings import BranchingSettings
from training.tiny import weights_whole_and_resumed

SMALL = ["branching.n_envs=256", "branching.batch_size=256", "env.hand_size=3", "evaluation.games=0"]
NARROW = "branching.net_arch=[32]"


def run(folder, *changes, **arguments):
    return train("wild_guess_branching", folder, overrides=[*SMALL, *changes], **arguments).folder


@pytest.mark.slow
def test_a_short_run_learns_to_beat_random_play(tmp_path):
    run(tmp_path, NARROW, "steps=20000")
    result = evaluate(tmp_path, "wild_guess", against="random", games=2000, hand_size=3, max_turns=100)
    assert result.ci95[0] > 0.6
    assert result.illegal == 0


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    np.testing.assert_equal(*weights_whole_and_resumed(run, tmp_path, NARROW, "steps=2000", "checkpoint_every=600"))


def test_it_starts_from_the_pretrained_network(tmp_path):
    folder = run(tmp_path, "init=pretrained:v1", "steps=1", "branching.learning_rate=1e-12")
    source = make_agent("pretrained:v1", "wild_guess").checkpoint.weights
    np.testing.assert_equal(load_checkpoint(folder).weights, source)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["init=pretrained:v1", NARROW], r"its net_arch is \[256"),
        (["opponents=pretrained:memory"], "not the memory"),
        (["env.reward=margin"], "chances of winning"),
        (["env.view=recall"], "env.view"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path / "run", *changes)
    assert not (tmp_path / "run").exists()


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
    games = wild_guess_v0.batch(5, seed=0, num_players=3, hand_size=5, view="full")
    step, turns = games.reset(), []
    for _ in range(30):
        turns.append(step.observation.copy())
        step = games.step(step.action_mask.argmax(axis=1))
    seen, network = np.concatenate(turns), OutcomeNetwork(games.game, [16])
    with seeded(0):
        for parameter in network.parameters():
            parameter.data = (50 * torch.randn_like(parameter)).round() / 256  # so that float16 holds it exactly
    positions = network.first.describe(seen)
    expected = network.first.weigh(seen, network.first.estimates(positions, network.chances(positions.features)))
    outputs = Network(*network.export())(seen, np.zeros((len(seen), 0), np.float32))
    np.testing.assert_allclose(outputs / 1e6, expected, atol=1e-5)
