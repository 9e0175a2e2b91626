"""A game from outside works everywhere, with no edit to guesszoo."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from guesszoo import InputError, game_module, register_game, registry
from guesszoo.replay import load_record, save_record, snapshots
from guesszoo_evaluation import evaluate, game_record, run_tournament
from guesszoo_training import train

pytestmark = pytest.mark.filterwarnings("ignore:.*(Overriding|already in)")

TESTS = Path(__file__).parents[1]
TOURNAMENT = {"game": "matchsticks", "deals": 40, "games_per_job": 40, "entrants": ["random", "perfect"]}
CONFIG = """
game = "matchsticks"
algorithm = "{0}"
steps = 20_000
[evaluation]
games = 1000
[{0}]
n_envs = 64
n_steps = 8
batch_size = 256
learning_rate = 0.01
"""


@pytest.fixture(autouse=True)
def matchsticks(monkeypatch):
    """Registered for one test at a time, so that other tests see the shipped games alone."""
    monkeypatch.setattr(registry, "_outside", {})
    from toy import matchsticks

    register_game(matchsticks.Matchsticks, **matchsticks.PARTS)
    return matchsticks


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_pettingzoo_and_a_gymnasium_env():
    api_test(pettingzoo.make("aec", "guesszoo/matchsticks-v0", num_players=3))
    check_env(gymnasium.make("guesszoo/Matchsticks-v0", opponents="perfect").unwrapped, skip_render_check=True)
    envs = gymnasium.make_vec("guesszoo/Matchsticks-v0", 8)
    assert envs.reset(seed=0)[0].shape == (8, 12)
    assert game_module("matchsticks").batch(4, seed=0).reset().action_mask.shape == (4, 3)


def test_it_is_evaluated():
    assert evaluate("perfect", "matchsticks", games=1000).ci95[0] > 0.85
    assert evaluate("perfect", "matchsticks", against="perfect", games=1000).win_rate == 0.5


@pytest.mark.parametrize("algorithm", ["sb3", "selfplay"])
def test_it_is_learned(algorithm, tmp_path):
    (config := tmp_path / "toy.toml").write_text(CONFIG.format(algorithm))
    assert train(config, tmp_path / "run").evaluation["random"]["ci95"][0] > 0.8


@pytest.mark.slow
def test_it_holds_a_tournament_on_workers_whose_games_replay(tmp_path):
    found = run_tournament(TOURNAMENT, tmp_path / "cup", workers=2)
    assert [row["name"] for row in found.standings["standings"]] == ["perfect", "random"]
    assert "Matchsticks" in found.report.read_text("utf-8")
    save_record(tmp_path / "game.json", game_record(tmp_path / "cup", 7))
    assert list(snapshots(load_record(tmp_path / "game.json")))[-1]["sticks"] == 0

    command = [sys.executable, "-m", "guesszoo_cli", "replay", tmp_path / "game.json", "--json"]
    named = os.environ | {"GUESSZOO_GAMES": "toy.matchsticks"}
    assert json.loads(subprocess.check_output(command, cwd=TESTS, env=named))["sticks"] == 0


def test_mistakes_are_refused_by_name(matchsticks):
    with pytest.raises(InputError, match="GUESSZOO_GAMES"):
        evaluate("random", "matchstick")
    with pytest.raises(InputError, match="did you mean 'roster'"):
        register_game(matchsticks.Matchsticks, rooster=None)
    with pytest.raises(InputError, match="already a game called 'records'"):
        register_game(type("Other", (matchsticks.Matchsticks,), {"name": "records"}))
    with pytest.raises(InputError, match="lacks the class attributes name, simultaneous"):
        register_game(type("Empty", (matchsticks.Game,), {}))
