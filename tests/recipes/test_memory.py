"""The recipe of `pretrained:memory`."""

from pathlib import Path

import numpy as np
import pytest
import torch
from recipes.memory.learning import NO_CARD, NO_SUIT, to_remember
from recipes.memory.network import MemoryPolicy, Slots
from recipes.memory.settings import MemorySettings

from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo.wild_guess.deck import SUITS
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_evaluation import evaluate
from guesszoo_training import train

pytestmark = pytest.mark.slow  # the recipes do not ship

CONFIG = Path(__file__).parents[2] / "recipes/memory/wild_guess_memory.toml"
# Three cards a hand, so that a memory is learnt in seconds.
SMALL = [
    *("env.hand_size=3", "settings.depth=4", "settings.rival_depth=3", "settings.n_envs=512", "settings.longest=12"),
    "evaluation.games=0",
]


def win_rate(folder):
    return evaluate(folder, game="wild_guess", num_players=2, against="counter", games=4000, hand_size=3)


def test_a_learnt_memory_beats_having_none(tmp_path):
    train(CONFIG, tmp_path / "with", overrides=[*SMALL, "steps=80000"])
    train(CONFIG, tmp_path / "without", overrides=[*SMALL, "steps=80000", "settings.slots=false"])
    remembering, forgetting = win_rate(tmp_path / "with"), win_rate(tmp_path / "without")
    assert remembering.ci95[0] > forgetting.ci95[1]
    assert remembering.illegal == 0


def test_a_seed_repeats_and_a_run_resumes(tmp_path):
    for name in "ab":
        train(CONFIG, tmp_path / name, overrides=[*SMALL, "steps=100"])
    first, again = load_checkpoint(tmp_path / "a"), load_checkpoint(tmp_path / "b")
    assert all(np.array_equal(first.weights[name], again.weights[name]) for name in first.weights)
    longer = first.notes["steps"] + 1
    assert train(CONFIG, tmp_path / "a", overrides=[*SMALL, f"steps={longer}"], resume=True).steps > longer


def test_numpy_and_torch_agree_over_a_game():
    games = wild_guess_v0.batch(5, num_players=3, view="table", seed=0)
    step, seen = games.reset(), []
    for _ in range(12):
        step = games.step(step.action_mask.argmax(axis=1))
        seen.append(games.observe(0))
    torch.manual_seed(0)
    layout = games.game.layouts["table"]
    policy = MemoryPolicy(layout, 8, [16], Slots(layout, 7, 3, 8))
    for parameter in policy.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    expected = policy.head(policy.slots(torch.from_numpy(np.concatenate(seen)).float(), [5] * 12)[0])
    network = Network(*policy.export())
    memory = np.zeros((5, network.memory_size), np.float32)
    outputs = np.concatenate([network(observations, memory) for observations in seen])
    np.testing.assert_allclose(outputs, expected.detach(), rtol=1e-3, atol=1e-3)


def test_the_slots_are_asked_only_for_cards_that_the_seat_has_seen():
    env = wild_guess_v0.env(view="full")
    deal = [["hearts-1-color", "spades-1-color", "clubs-1-color"], ["diamonds-1-color", "hearts-2-suit"]]
    env.reset(seed=0, options={"deal": deal})
    env.step(1), env.step(1)  # two misses
    asked = to_remember(env.game, env.observe("player_0")["observation"][None], MemorySettings(depth=3, rival_depth=2))
    hearts, diamonds, _, clubs = range(len(SUITS))
    next_card, guess, own_pass, rival_pass = np.split(asked["cards"][0], [1, 4, 7])
    assert next_card.tolist() == [NO_SUIT]
    assert guess.tolist() == [clubs, NO_SUIT, NO_CARD]
    assert own_pass.tolist() == [hearts, NO_CARD, NO_CARD]
    assert rival_pass.tolist() == [diamonds, NO_CARD]


def test_slots_are_refused_on_a_view_that_remembers(tmp_path):
    with pytest.raises(InputError, match=r"settings\.slots needs"):
        train(CONFIG, tmp_path / "run", overrides=["env.view=recall"])


@pytest.mark.parametrize(("against", "least"), [("random", 0.87), ("counter", 0.45)])
def test_the_shipped_memory_plays_well_from_the_table_view(against, least):
    assert make_agent("pretrained:memory", "wild_guess").needs == {"view": "table"}
    assert evaluate("pretrained:memory", "wild_guess", against=against, games=2000, max_turns=200).ci95[0] > least
