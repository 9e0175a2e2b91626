"""No win rate stands alone: it comes with names, the even share, a reference and its marks."""

import json
import threading

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.facts import AgentFacts, with_facts
from guesszoo_evaluation import evaluate, paired_difference
from guesszoo_evaluation.marks import list_marks, show_result


class Drifts:
    """Each of its moves depends on how many it has made."""

    def __init__(self):
        self.needs, self.moves = {"action_mode": "continuous"}, 0

    def reset(self):
        pass

    def act(self, observation):
        self.moves += 1
        return np.array([self.moves % 5 / 20])


class TooFar(Drifts):
    def act(self, observation):
        return np.array([8848.0])


class Mute(Drifts):
    def __init__(self):
        self.needs, self.moves = {"text": True}, 0

    def act(self, prompt):
        self.moves += 1
        return ""


class Stammers(Mute):
    def act(self, prompt):
        return "" if "Card 1, the current" in prompt else "Answer: 100"


def line_of(text, label):
    return next(line for line in text.splitlines() if line.strip().startswith(label))


@pytest.mark.parametrize(
    ("game", "against", "reference", "replayed"),
    [("records", "wary", "median", False), ("wild_guess", "counter", "counter", True)],
)
def test_the_defaults_are_the_games_own_and_the_result_names_them(game, against, reference, replayed):
    result = evaluate("random", game, games=40)
    assert (result.agent, result.against, result.played, result.replay_deals) == ("random", against, None, replayed)
    assert (result.reference.agent, result.even_share, result.marks) == (reference, 1 / result.num_players, [])
    assert json.loads(json.dumps(result.to_dict())) == result.to_dict()


def test_networks_are_recorded_under_their_versioned_names_with_their_way_of_playing():
    result = evaluate("pretrained:deterministic=true", "records", 2, "pretrained", 2, reference=False)
    assert (result.agent, result.against) == ("pretrained:v2:deterministic=true", "pretrained:v2")
    assert (result.played, result.reference) == ("greedy", None)


def test_the_reference_plays_the_same_match_with_the_agents_knowledge():
    match = {"game": "records", "against": ["human", "liar"], "games": 200, "seed": 3, "shuffle_rivals": True}
    own, plain = (evaluate(f"{name}:knowledge.scale=0.1", **match) for name in ("wary", "median"))
    lead = paired_difference(own, plain)
    assert (own.reference.win_rate, own.reference.ci95) == (plain.win_rate, plain.ci95)
    assert (own.reference.lead, own.reference.lead_ci95) == (lead.mean, lead.ci95)


def test_the_reference_meets_a_copy_of_the_callers_rival():
    rivals = Drifts(), Drifts()
    results = [evaluate("mean", "records", 2, rival, 20, reference=rival is rivals[0]) for rival in rivals]
    assert (results[0], rivals[0].moves) == (results[1], rivals[1].moves)
    assert results[0].reference.win_rate == evaluate("median", "records", 2, Drifts(), 20).win_rate


def test_there_is_no_reference_where_a_rival_would_be_paid_twice_or_cannot_be_copied():
    mute, locked = Mute(), Drifts()
    paid = evaluate("mean", "records", 2, mute, 2)
    assert (paid.reference, mute.moves) == (None, paid.rivals_text["Mute"]["replies"])
    assert "paid twice" in paid.notes[0]
    locked.lock = threading.Lock()
    assert "cannot be copied" in evaluate("mean", "records", 2, locked, 2).notes[0]


def test_what_a_rival_gave_away_marks_the_result_too():
    with pytest.warns(UserWarning, match="8848"):
        result = evaluate("mean", "records", against=[TooFar, Mute], games=4)
    assert result.clipped == 0
    assert [mark.split(": ")[0] for mark in result.marks] == ["rival TooFar", "rival Mute"]


def test_a_bot_of_ours_has_its_clipped_actions_counted_too(monkeypatch):
    bot = make_agent("stubborn", "records", 2)
    monkeypatch.setattr(bot, "choose", lambda observations, masks, ids, keys: np.full(len(ids), 2.0))
    result = evaluate(bot, "records", 2, games=2)
    assert result.clipped == result.decisions // 2
    assert result.marks == [f"{result.clipped} actions clipped"]


def test_an_unfinished_run_is_marked():
    agent = with_facts(make_agent("mean", "records"), AgentFacts("runs/cut", "greedy", steps=5, planned_steps=9))
    line = show_result(evaluate(agent, "records", games=8).to_dict())
    assert all(part in line for part in ("[unfinished run]", "greedy", "even is 25.0%", "median wins", "lead"))
    assert "\n" not in line


def test_a_result_that_an_earlier_release_stored_gets_its_marks_too():
    stored = {"win_rate": 0.5, "ci95": [0.4, 0.6], "num_players": 2, "truncated": 3, "illegal": 1}
    assert "[1 illegal move; 3 games truncated]" in show_result(stored)


def test_many_reasons_for_forfeits_still_fit_a_line():
    (mark,) = list_marks(forfeits={"a": 1, "b": 5, "c": 0, "d": 2, "e": 3, "f": 1})
    assert mark == "12 moves forfeited (b: 5, e: 3, d: 2, other reasons: 2)"


@pytest.mark.parametrize(
    ("arguments", "mark"),
    [
        ([f"python:{__name__}:Stammers", "--game=records"], "8 moves forfeited ("),
        ([f"python:{__name__}:TooFar", "--game=records"], "actions clipped"),
        (["counter", "--game=wild_guess", "--set=max_turns=3"], "4 games truncated"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*clipped")
def test_the_command_puts_the_marks_on_the_line_of_the_win_rate(cli, arguments, mark):
    status, out, _ = cli("evaluate", *arguments, "--games=4")
    assert (status, mark in line_of(out, "win rate"), "even is" in line_of(out, "win rate")) == (0, True, True)
    assert "95% interval" in line_of(out, "lead")


@pytest.mark.parametrize(
    "command",
    [
        ["evaluate", f"python:{__name__}:Mute", "--game=records", "--json"],
        ["evaluate", "mean", f"--against=python:{__name__}:Mute", "--game=records"],
        ["scenarios", f"python:{__name__}:Mute", "--game=records", "--only=wary_2"],
        ["grade", f"python:{__name__}:Mute", "--game=wild_guess", "--against=counter"],
        ["advice", f"python:{__name__}:Mute"],
    ],
)
def test_no_command_scores_a_run_without_a_readable_reply(cli, command):
    status, out, err = cli(*command, "--games=2")
    assert (status, out, "could be read" in err) == (2, "", True)


def test_one_path_cannot_hold_decisions_and_transcripts(tmp_path):
    with pytest.raises(InputError, match="also used"):
        evaluate(Mute, "records", games=4, decisions=tmp_path / "both.csv", transcripts=tmp_path / "both.csv")


def test_only_an_agent_that_knows_its_cards_misses_on_purpose():
    def misses(agent):
        found = evaluate(agent, "wild_guess", against="random", games=600, hand_size=6, reference=False).behaviour
        return found["misses_on_purpose"], found["misses_in_sight"]["value"]

    for agent in ("random", "forgetful"):
        on_purpose, in_sight = misses(agent)
        assert on_purpose["ci95"][0] == 0
        assert on_purpose["value"] < 0.15 * in_sight
    on_purpose, in_sight = misses("planner:samples=2")
    assert on_purpose["value"] == in_sight > 0
