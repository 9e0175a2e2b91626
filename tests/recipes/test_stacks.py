"""The recipe that learns a memory without a teacher."""

from pathlib import Path

import numpy as np
import pytest
import torch
from recipes.stacks.network import StacksPolicy
from recipes.stacks.starts import Starts

from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo_baselines.networks.network import Network
from guesszoo_evaluation import evaluate
from guesszoo_training import State, train
from training.tiny import weights_whole_and_resumed

pytestmark = pytest.mark.slow  # the recipes do not ship

CONFIG = Path(__file__).parents[2] / "recipes/stacks/wild_guess_stacks.toml"
SMALL = ["settings.n_envs=128", "settings.depth=4", "settings.longest=8", "env.hand_size=3", "evaluation.games=0"]


def run(folder, *changes, **arguments):
    return train(CONFIG, folder, overrides=[*SMALL, *changes], **arguments)


def test_a_short_run_learns_to_beat_random_play(tmp_path):
    run(tmp_path, "steps=40_000")
    result = evaluate(tmp_path, "wild_guess", against="random", games=2000, hand_size=3, max_turns=100)
    assert result.ci95[0] > 0.6
    assert result.illegal == 0


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    np.testing.assert_equal(*weights_whole_and_resumed(run, tmp_path, "steps=2000", "checkpoint_every=600"))


def test_the_start_that_predicted_best_is_kept_across_a_resume():
    policy, starts = torch.nn.Linear(1, 1, bias=False), Starts(None)
    for weight, surprise in enumerate([1.2, 1.0, 1.1]):
        torch.nn.init.constant_(policy.weight, weight)
        starts.note(surprise)
        starts = Starts(starts.added_to(State(1, {}, {})))
        kept = starts.keep_best(policy)
    assert kept["weight"].item() == 1


def test_numpy_and_torch_agree():
    games = wild_guess_v0.batch(5, seed=0, hand_size=4, view="table")
    step, seen = games.reset(), []
    for _ in range(12):
        seen.append(step.observation.copy())
        step = games.step(step.action_mask.argmax(axis=1))
    torch.manual_seed(0)
    policy = StacksPolicy(games.game.layouts["table"], 7, 5, [16])
    for parameter in policy.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    network = Network(*policy.export(1.0))
    memory = np.zeros((5, network.memory_size), np.float32)
    outputs = np.concatenate([network(observations, memory) for observations in seen])
    np.testing.assert_allclose(outputs, policy(torch.from_numpy(np.concatenate(seen)), [5] * 12)[2].detach(), atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("env.view=recall", 'env.view = "table"'),
        ("env.num_players=3", "two players"),
        ("settings.dept=3", "did you mean settings.depth"),
        ("network=python:nowhere:Net", "takes no network"),
    ],
)
def test_a_config_that_does_not_suit_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path / "run", change)
    assert not (tmp_path / "run").exists()
