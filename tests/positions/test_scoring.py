"""Agents of every kind take the positions, from Python and at the command line."""

import json
import re
import statistics

import pytest

from guesszoo.errors import InputError
from guesszoo.records.modes import KEEP
from guesszoo.records.relative import STEPS_EACH_WAY
from guesszoo_baselines import make_agent
from guesszoo_baselines.llm.budget import BudgetError
from guesszoo_baselines.llm.client import ServerError
from guesszoo_evaluation import export_positions, score_positions, score_reply
from guesszoo_evaluation.positions.sets import make_set
from llm.conftest import command, llm, read_lines, scores_file, server  # noqa: F401
from llm.fake_server import THOUGHT, sensible

# ruff: noqa: F811

COUNT = 36


class Plain:
    def __init__(self, needs, act):
        self.needs, self.act = needs, act

    def reset(self):
        pass


def scored(agent, game="records", count=COUNT):
    return score_positions(agent, game, count)[0]


def test_stronger_agents_score_more():
    results = score_positions(["random", "counter", "solver"], "wild_guess", COUNT)
    random, counter, solver = results
    assert random.score < counter.score < solver.score == 1
    assert {skill: each.score for skill, each in counter.skills.items()} == {
        "memory": 1,
        "counting": 1,
        "planned miss": 0,
    }
    assert solver.differences["counter"].mean == solver.references["counter"].lead == 0.25
    assert solver.differences["counter"].ci95[0] > 0
    assert [each.skill for each in counter.worst] == ["planned miss"] * 3
    scores = [result.score for result in score_positions(["random", "stubborn", "pretrained:v1"], "records", COUNT)]
    assert scores == sorted(set(scores))


def test_every_action_mode_is_scored_by_the_number_that_it_writes():
    hunch = scored("stubborn").scores
    assert (scored(Plain({"action_mode": "discrete"}, lambda seen: KEEP)).scores == hunch).all()
    by_number = scored(Plain({"action_mode": "number"}, lambda seen, question: [seen[5]]))  # its own first estimate
    assert (by_number.scores == hunch).all()
    assert by_number.marks == ["read the questions, which the worths ignore"]
    middle = scored(Plain({"action_mode": "relative"}, lambda seen: [0.0])).scores
    assert (scored(Plain({"action_mode": "relative_discrete"}, lambda seen: STEPS_EACH_WAY)).scores == middle).all()
    assert middle.mean() > hunch.mean()


def test_an_agent_with_memory_sees_each_of_its_turns():
    class Keeper:
        needs = {"view": "table"}  # noqa: RUF012

        def reset(self):
            games.append([])

        def act(self, observation):
            games[-1].append(observation)
            return int(observation["action_mask"].argmax())

    games = []
    scored(Keeper(), "wild_guess")
    assert sorted(map(len, games)) == sorted(len(each.moves) // 2 + 1 for each in make_set("wild_guess", COUNT))
    assert scored("pretrained:memory", "wild_guess").skills["memory"].score > 0.9


def test_neither_an_illegal_move_nor_a_forfeit_passes_for_a_planned_miss():
    illegal = scored(Plain({"view": "table"}, lambda seen: int(seen["action_mask"].argmin())), "wild_guess")
    silent = scored(Plain({"text": True}, lambda prompt: "Pass."), "wild_guess")
    assert illegal.score == silent.score == 0
    assert illegal.marks == [f"{COUNT} illegal moves"]
    assert silent.marks[0].startswith(f"{COUNT} moves forfeited")


def test_clipped_actions_are_marked():
    assert scored(Plain({"action_mode": "continuous"}, lambda seen: [3.0])).marks == [f"{COUNT} actions clipped"]


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_model_gets_one_request_for_each_exported_prompt(game, llm, server):
    result, rows = scored(llm(), game), export_positions(game, COUNT)
    assert sorted(server.paid) == sorted(row["prompt"] for row in rows)
    assert result.text["prompt_tokens"] + result.text["completion_tokens"] == server.tokens
    assert result.scores[:9].tolist() == [score_reply(row["id"], sensible(row["prompt"])).score for row in rows[:9]]
    assert (scored(Plain({"text": True}, sensible), game).scores == result.scores).all()


def test_a_stopped_run_pays_for_no_reply_twice(llm, server):
    with pytest.raises(BudgetError):
        scored([llm(budget=12_000, max_tokens=50)])
    assert 0 < len(server.paid) < COUNT
    assert scored(llm(max_tokens=50)).text["replies"] == len(server.paid) == COUNT


def test_a_server_that_cuts_the_longer_prompts_stops_the_run(llm, server):
    server.context = int(statistics.median(len(row["prompt"]) for row in export_positions("records", COUNT))) // 4
    with pytest.raises(ServerError, match=f"cuts prompts to {server.context:,} tokens"):
        scored(llm())


def test_nothing_is_paid_for_before_all_agents_are_checked(llm, server):
    for wrong in ("nobody", "median:knowledge.scale=0.1", llm(show="question"), make_agent("median", "records", 2)):
        with pytest.raises(InputError):
            score_positions([llm(), wrong], "records", COUNT)
    assert not server.requests


def test_the_command_gives_a_document_for_one_agent_and_a_list_for_several(command):
    flags = "--game", "wild_guess", "--count", COUNT, "--json"
    one = json.loads(command("positions", "counter", *flags)[1])
    assert one["ci95"][0] < one["score"] == one["references"]["counter"]["score"] < one["ci95"][1]
    first, second = json.loads(command("positions", "counter", "counter", *flags)[1])
    assert first["differences"]["counter #2"]["mean"] == 0
    assert second["score"] == one["score"]


def test_the_command_writes_its_table_and_files(command, llm, server, tmp_path):
    markup = "</script><b>\x1b[2J"
    server.thinking, server.reply = 5, lambda prompt: markup + sensible(prompt) * ("player_0 (you)" in prompt[:900])
    files = {flag: tmp_path / f"{flag}.out" for flag in ("html", "transcripts", "export")}
    flags = [part for flag, path in files.items() for part in (f"--{flag}", path)]
    out = command("positions", llm(), "mean", "--game", "records", "--count", COUNT, *flags)[1]
    lines = read_lines(files["transcripts"])
    unreadable = sum(line["unreadable"] for line in lines)
    assert re.search(rf"tiny .* {server.tokens:,} +{unreadable} of {len(lines)} +\[\d+ moves forfeited", out)
    assert out.index("\nmean") < out.index("\ntiny") < out.index("\nmedian (reference)")
    assert {line["reasoning"] for line in lines} == {THOUGHT}
    assert {line["position"] for line in lines} == {row["id"] for row in read_lines(files["export"])}
    assert "\x1b" not in out
    assert "<b>" not in files["html"].read_text()
    assert "\\u003cb>" in files["html"].read_text()


def test_the_command_gives_no_score_to_a_model_that_it_cannot_read(command, llm, server):
    server.reply = lambda prompt: "No."
    code, out, err = command("positions", llm(), "--game", "records", "--count", 2)
    assert (code, out) == (2, "")
    assert "none of its 4 replies could be read" in err


@pytest.mark.parametrize(
    "flags", [["median", "--count", "0"], ["median", "--seed", "-1"], [], ["median", "--html", "."]]
)
def test_the_command_refuses_bad_input(command, flags):
    assert command("positions", "--game", "records", *flags)[0] == 2
