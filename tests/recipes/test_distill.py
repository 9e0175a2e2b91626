"""Distilling the Wild Guess planner."""

from pathlib import Path

import numpy as np
import pytest
from recipes.distill.features import Features

from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_training import train

pytestmark = pytest.mark.slow  # the recipes do not ship

PRESET = Path(__file__).parents[2] / "recipes/distill/wild_guess_pretrained_2.toml"
TINY = [
    *("steps=6000", "checkpoint_every=3000", "env.hand_size=5", "evaluation.games=0", "settings.games=1024"),
    *("settings.memory=2", "settings.batch_size=256", "settings.net_arch=[32]"),
]


def test_it_learns_and_a_resumed_run_ends_like_an_unbroken_one(tmp_path):
    checked = ["evaluation.games=1000", "evaluation.against=random"]
    whole = train(PRESET, tmp_path / "whole", overrides=TINY + checked)
    assert whole.evaluation["random"]["ci95"][0] > 0.7

    def stop(steps, figures):
        if "rollout/win_rate" in figures:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(PRESET, tmp_path / "broken", overrides=TINY, progress=stop)
    assert load_checkpoint(tmp_path / "broken").notes["steps"] < 6000
    train(PRESET, tmp_path / "broken", overrides=TINY, resume=True)
    np.testing.assert_equal(load_checkpoint(tmp_path / "broken").weights, load_checkpoint(whole.folder).weights)


def test_a_checkpoint_computes_the_features_from_the_raw_observation():
    games = wild_guess_v0.batch(100, num_players=3, seed=0, hand_size=5)
    step, random = games.reset(), np.random.default_rng(0)
    for _ in range(20):
        step = games.step((random.random(step.action_mask.shape) * step.action_mask).argmax(axis=1))
    features = Features(games.game.layouts["recall"], 3)
    weights = {"0.weight": random.normal(size=(4, features.size)), "0.bias": random.normal(size=4)}
    outputs = Network(*features.put_before(["linear"], weights))(step.observation, np.zeros((100, 0)))
    expected = features(step.observation) @ weights["0.weight"].T + weights["0.bias"]
    np.testing.assert_allclose(outputs, expected, atol=1e-3)


@pytest.mark.parametrize("change", ['game="records"', 'env.view="table"'])
def test_other_tables_are_refused_before_a_folder_is_made(tmp_path, change):
    with pytest.raises(InputError, match="learns from the planner"):
        train(PRESET, tmp_path / "run", overrides=[change, 'opponents="random"', "evaluation.games=0"])
    assert not (tmp_path / "run").exists()
