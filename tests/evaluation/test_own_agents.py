"""Classes, functions and objects as agents, and what their factories are told."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import guesszoo
from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_evaluation import AgentError, evaluate, game_record, run_tournament
from guesszoo_evaluation.tournaments.config import load_config
from guesszoo_evaluation.tournaments.script_agents import ScriptAgents

DECK = Path(guesszoo.__file__).parent / "wild_guess" / "data" / "deck.toml"
SCRIPT = """
import sys
from guesszoo_evaluation import run_tournament
from guesszoo_evaluation.tournaments.config import load_config
from guesszoo_evaluation.tournaments.script_agents import ScriptAgents

WORDS = {"a", "b", "c", "d"}

class Agent:
    needs = {}
    def __init__(self, options, shift=0.0):
        self.shift = shift * (options["finish"] == 5)
    def reset(self):
        assert WORDS
    def act(self, observation):
        return [self.shift]

config = {"game": "records", "deals": 2, "env": {"num_players": 2, "finish": 5}, "games_per_job": 2}
config["entrants"] = {"mine": "python:__main__:Agent:shift=0.05", "bot": "median"}
print(ScriptAgents().pack_all(load_config(config))[config["entrants"]["mine"]].fingerprint)
if sys.argv[1:]:
    run_tournament(config, workers=2, strict=True, decisions=sys.argv[1])
"""


class Counting:
    """Fails if it is asked to act in two games between one reset and the next."""

    needs: ClassVar = {}
    built = 0

    def __init__(self):
        Counting.built += 1
        self.games = 0

    def reset(self):
        self.games, self.moves = self.games + 1, 0

    def act(self, observation):
        assert observation[self.moves % 2] == 1  # the flags of the first and second round
        self.moves += 1
        assert self.moves <= 6
        return np.zeros(1)


class Everest:
    needs: ClassVar = {}

    def reset(self):
        pass

    def act(self, observation):
        return 8848.0


def test_a_class_is_built_once_for_each_seat_in_play():
    Counting.built, table = 0, {"game": "records", "games": 40, "finish": 3}
    assert evaluate(Counting, **table) == evaluate("stubborn", **table)
    assert Counting.built == 1
    assert evaluate("median", against=Counting, **table) == evaluate("median", against="stubborn", **table)
    assert Counting.built == 4


def test_an_object_plays_itself_and_is_copied_for_further_seats():
    mine = Counting()
    evaluate(mine, "records", games=8, finish=3)
    evaluate("median", "records", against=mine, games=8, finish=3)
    assert mine.games == 16
    mine.lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be copied"):
        evaluate("median", "records", against=mine, games=8)
    with pytest.raises(InputError, match='entrant "Counting": it cannot be sent'):
        run_tournament({"game": "records", "entrants": ["median", mine]})


def test_a_factory_gets_what_it_asks_for():
    def asking(options, layout):
        agent = Everest()
        agent.needs, agent.told = {"view": "table"}, (options, layout)
        return agent

    def taking_all(**given):
        assert sorted(given) == ["game", "num_players", "seed"]
        return Everest()

    options, layout = make_agent(asking, "wild_guess", 3, deck=DECK, hand_size=5).told
    assert (options["deck"], options["hand_size"], options["view"]) == (DECK, 5, "table")
    assert (
        layout == wild_guess_v0.batch(1, **options).observation_layout() != wild_guess_v0.batch(1).observation_layout()
    )
    make_agent(taking_all, "wild_guess")
    with pytest.raises(InputError, match=r"missing a required.*'model'"):
        make_agent(lambda model: None, "wild_guess")


def test_clipped_actions_are_counted_and_told():
    with pytest.warns(UserWarning, match="Everest returned 8848"):
        result = evaluate(Everest, "records", games=4)
    assert result.clipped == result.decisions / 4
    assert evaluate("pretrained", "records", games=4).clipped == 0


@pytest.mark.slow
def test_a_script_enters_its_own_class_with_workers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    first, again = (
        subprocess.check_output([sys.executable, tmp_path / "script.py", *more]) for more in ([tmp_path / "d.csv"], [])
    )
    assert first == again  # or it could not resume
    assert set(pd.read_csv(tmp_path / "d.csv").query("agent == 'mine'").action) == {0.05}


@pytest.mark.slow
def test_objects_enter_with_what_they_carry_and_clipping_shows(tmp_path):
    expert, out = make_agent("stubborn:knowledge.scale=0.001", "records", 2), tmp_path / "out"
    config = {"game": "records", "deals": 2, "env": {"num_players": 2}, "outside": {"guard": False}}
    with pytest.warns(UserWarning, match="high returned 8848"):
        result = run_tournament(config, out, entrants={"expert": expert, "high": Everest, "bot": "stubborn"})
    rows = {row["name"]: row for row in result.standings["standings"]}
    assert rows["expert"]["behaviour"]["error_before"]["value"] < rows["bot"]["behaviour"]["error_before"]["value"]
    assert rows["high"]["clipped"] == 2 * rows["high"]["behaviour"]["keep_rate"]["cases"]
    assert "actions clipped" in result.report.read_text("utf-8")
    assert game_record(out, 1).players == ["expert", "high"]
    assert not list(out.rglob("inputs/*"))
    with pytest.raises(AgentError, match="returned 8848"):
        run_tournament(config, entrants={"high": Everest, "bot": "stubborn"}, strict=True)


def test_a_changed_object_has_another_fingerprint():
    def fingerprint(agent):
        config = load_config({"game": "records", "entrants": ["mean", agent]}, name_of=(sent := ScriptAgents()).name_of)
        return next(iter(sent.pack_all(config).values())).fingerprint

    changed = Everest()
    changed.games = 1
    assert fingerprint(Everest()) == fingerprint(Everest()) != fingerprint(changed)
