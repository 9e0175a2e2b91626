"""Text agents in evaluations, tournaments and the other commands."""

import csv
import json
import math
import re
from html.parser import HTMLParser

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo_baselines.games import SUITES
from guesszoo_baselines.llm.budget import BudgetError
from guesszoo_baselines.llm.client import ServerError
from guesszoo_baselines.llm.runs import UNFINISHED
from guesszoo_evaluation import against_humans, evaluate, run_tournament
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.scenarios import run_scenarios
from guesszoo_evaluation.tournaments.decisions import write_decisions
from guesszoo_evaluation.tournaments.game_records import game_record
from llm.conftest import STORED, read_lines
from llm.fake_server import sensible

pytestmark = pytest.mark.filterwarnings("ignore:In game .* forfeited")
WORDY = "python:llm.wordy:Wordy"
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>{{ 7 * 7 }}\x1b[2J\u202e\ud800</pre>\n"


def config(agent, game="records", **more):
    rival, env = ("median", {"finish": 6, "num_players": 2}) if game == "records" else ("counter", {"hand_size": 5})
    return {"game": game, "entrants": {"model": agent, "bot": rival}, "deals": 3, "env": env, **more}


def row_of(result, name="model"):
    return next(row for row in result.standings["standings"] if row["name"] == name)


class Batches:
    needs = {"text": True}  # noqa: RUF012

    def __init__(self):
        self.sizes = []

    def reset_batch(self, ids, seeds):
        pass

    def act_batch(self, prompts, ids):
        self.sizes.append(len(prompts))
        return list(map(sensible, prompts))


def test_every_running_game_waits_for_the_model_whatever_its_seat():
    agent = Batches()
    evaluate(agent, "wild_guess", 4, games=16, max_turns=16)
    assert agent.sizes.count(16) == 4  # between them come the choices after a wild


def test_evaluate_writes_every_prompt_and_reply(llm, server, tmp_path):
    server.reply = lambda prompt: "Hm." if "Card 2, the current" in prompt else sensible(prompt)
    result = evaluate(llm(show="question"), "records", 3, games=3, finish=9, transcripts=tmp_path / "t.jsonl")
    lines = read_lines(tmp_path / "t.jsonl")
    assert sorted(line["prompt"] for line in lines) == sorted(server.paid)
    assert result.text["prompt_tokens"] + result.text["completion_tokens"] == server.tokens
    assert (result.text["replies"], result.text["unreadable"], result.text["forfeits"]) == (len(lines), 12, 6)
    first = [(line["move"], line["try"], line["action"], line["forfeited"]) for line in lines if line["game"] == 1]
    assert first[:4] == [(1, 1, 1000, False), (2, 1, 1000, False), (3, 1, None, False), (3, 2, None, True)]
    assert np.mean(list({line["game"]: line["won"] for line in lines}.values())) == result.win_rate
    assert result.behaviour["keep_rate"]["value"] == 1  # a forfeit is no revision
    assert {frozenset(line) for line in read_lines(STORED / "transcripts_v1.jsonl")} == {frozenset(lines[0])}


def test_transcripts_are_refused_before_any_request(llm, server, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        evaluate(llm(), "records", transcripts=notes)
    with pytest.raises(InputError, match="plays in text"):
        evaluate("median", "records", transcripts=tmp_path / "new.jsonl")
    assert not server.requests


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_tournament_counts_replies_and_replays_without_the_model(llm, server, tmp_path, capsys, game):
    server.reply = lambda prompt: (
        HOSTILE + ("" if re.search("Card 2, the|with [12] turns", prompt) else sensible(prompt))
    )
    result = run_tournament(config(llm(temperature=1), game, games_per_job=4), tmp_path / "out")
    row, lines = row_of(result), read_lines(tmp_path / "out" / "transcripts.jsonl")
    assert row["text"]["replies"] == len(lines) == len(server.paid)
    assert row["text"]["prompt_tokens"] + row["text"]["completion_tokens"] == server.tokens
    assert row["forfeits"] == row["text"]["forfeits"] == sum(line["forfeited"] for line in lines) > 0
    assert row["faults"][0]["games"] == len({line["game"] for line in lines if line["forfeited"]})
    assert (row["illegal"], "text" in row_of(result, "bot")) == (0, False)
    assert all(line["reply"].startswith(HOSTILE) for line in lines)
    estimate = int(re.search(r"about (\d+) requests", capsys.readouterr().err)[1])
    assert 0.6 < estimate / sum(line["try"] == 1 for line in lines) < 1.6

    tags, words, page = set(), [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda tag, attributes: tags.add(tag), words.append
    page.feed(result.report.read_text("utf-8"))
    assert not tags & {"script", "img"}
    assert r"<script>alert(1)</script><img src=x onerror=alert(2)>{{ 7 * 7 }}\x1b[2J\u202e\ud800</pre>" in "".join(
        words
    )

    server.close()
    assert "model" in game_record(result.folder, 5).players
    write_decisions(result.folder, tmp_path / "decisions.csv")
    with (tmp_path / "decisions.csv").open() as file:
        assert sum(each["fault"] == "unreadable" for each in csv.DictReader(file)) == row["forfeits"]


def test_a_tournament_stops_at_its_budget_and_resumes_with_a_larger_one(llm, server, tmp_path):
    whole = run_tournament(config(llm(), games_per_job=2), tmp_path / "whole")
    paid, budget = server.paid.copy(), server.tokens // 2
    server.paid, server.tokens = [], 0
    with pytest.raises(BudgetError, match="--resume"), pytest.warns(UserWarning, match="plays in this process"):
        run_tournament(config(llm(budget=budget), games_per_job=2), tmp_path / "out", workers=2)
    assert server.tokens <= budget + 100
    assert not (tmp_path / "out" / "standings.json").exists()
    with pytest.raises(InputError, match="cannot resume"):
        run_tournament(config(llm(max_tokens=7), games_per_job=2), tmp_path / "out", resume=True)
    run_tournament(config(llm(budget=10**9, concurrency=1), games_per_job=2), tmp_path / "out", resume=True)
    assert sorted(server.paid) == sorted(paid)
    assert {path.name for path in (tmp_path / "out").iterdir()} == {path.name for path in whole.folder.iterdir()}
    assert not (tmp_path / "out" / UNFINISHED).exists()
    for name in ("games.csv", "transcripts.jsonl"):
        assert (tmp_path / "out" / name).read_bytes() == (whole.folder / name).read_bytes()


def test_a_tournament_goes_by_hunch_with_bots_and_is_short_by_default(llm, server):
    def play(rival):
        server.paid.clear()
        entrants, env = {"model": llm(), "rival": rival}, {"finish": 1, "num_players": 2}
        games = row_of(run_tournament({"game": "records", "entrants": entrants, "env": env}))["games"]
        return games, {"Your hunch is" in prompt for prompt in server.paid}

    assert play("median") == (48, {True})
    assert play(llm(top_k=2)) == (48, {False})


def test_a_score_names_its_forfeits_on_the_same_line(llm, server, command):
    server.reply = lambda prompt: "" if "Card 2, the current" in prompt else sensible(prompt)
    status, out, _ = command("evaluate", llm(), "--game", "records", "--games", 4, "--set", "finish=9")
    assert status == 0
    assert re.search(r"\d%.*8 moves forfeited \(it is empty: 8\)", out)


@pytest.mark.parametrize(
    "arguments",
    [
        ["evaluate", "--game", "records", "--games", 4, "--set", "finish=1"],
        ["evaluate", "--game", "wild_guess", "--games", 2, "--set", "max_turns=4", "--json"],
        ["scenarios", "--game", "records", "--games", 1, "--only", "people"],
        ["advice", "--games", 2, "--set", "finish=1"],
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[2]}",
)
def test_a_model_with_no_readable_reply_gets_no_score_until_it_is_mended(llm, server, command, arguments):
    server.reply = lambda prompt: ""
    status, out, errors = command(arguments[0], llm(), *arguments[1:])
    assert (status, out) == (2, "")
    assert re.search("has no score.*it is empty", errors)
    server.reply = sensible
    assert command(arguments[0], llm(), *arguments[1:])[0] == 0


def test_a_tournament_fails_if_an_entrant_gave_no_readable_reply(llm, server, command, tmp_path):
    server.reply = lambda prompt: ""
    (path := tmp_path / "t.toml").write_text(
        f'game = "records"\ndeals = 2\nentrants = ["{llm()}", "median"]\nenv = {{finish = 1, num_players = 2}}'
    )
    status, _, errors = command("tournament", path, "--out", tmp_path / "out")
    assert (status, "tiny has no score" in errors) == (2, True)


def test_a_wrong_model_or_a_key_in_a_name_leaves_no_folder(llm, server, tmp_path):
    with pytest.raises(ServerError, match="check model"):
        run_tournament(config(llm(model="other")), tmp_path / "out")
    with pytest.raises(InputError, match="takes no key") as refusal:
        run_tournament(config("") | {"entrants": ["llm:api_key=sk-secret", "median"]}, tmp_path / "out")
    assert "sk-secret" not in str(refusal.value)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_guarded_agent_can_ask_for_text(llm, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"), prepend=":")
    own = run_tournament(config(f"{WORDY}:show=hunch,fault=raise"))
    row = row_of(own)
    assert [(fault["kind"], fault["moves"]) for fault in row["faults"]] == [("raised", 12)]
    assert (row["text"]["unreadable"], row["behaviour"]["keep_rate"]["value"]) == (0, 1)
    monkeypatch.setattr(BEHAVIOURS["wild_guess"], "move_seconds", 0.01)
    assert row_of(run_tournament(config(f"{WORDY}:fault=slow", "wild_guess")))["forfeits"] == 0


def test_humans_shows_each_persons_first_estimate_as_the_hunch(llm, server, tmp_path):
    rows = [f"g,Height of {q},100,{first},{first + 9}" for q in "AB" for first in (50, 130, 400)]
    (path := tmp_path / "people.csv").write_text("\n".join(["group,question,truth,first,second", *rows]))
    stubborn = against_humans("stubborn", path, 3)
    for agent in (llm(), WORDY):
        result = against_humans(agent, path, 3)
        assert (result.margin, result.error_after) == (stubborn.margin, stubborn.error_after)
        assert "6, of which 0" in result.notes[-1]
    assert not any(re.search(r"Height|\b100\b|\b59\b", prompt) for prompt in server.paid)


def test_scenarios_say_what_could_not_be_read(llm, server, command):
    server.reply = lambda prompt: "Answer: 1,000" if "could not be used" in prompt else "?"
    status, out, errors = command("scenarios", llm(), "--game", "records", "--games", 1, "--only", "people", "--json")
    text = json.loads(out)["scenarios"][0]["text"]
    assert (status, text["replies"], text["forfeits"]) == (0, 2 * text["unreadable"], 0)
    assert "will get about" in errors


def test_a_scenario_of_memory_is_not_played_with_a_perfect_one(llm, server):
    limited = [each.name for each in SUITES["wild_guess"] if each.views and "recall" not in each.views]
    with pytest.raises(InputError, match="needs the view 'recall'"):
        run_scenarios(llm(view="recall"), "wild_guess", 1, only=limited)
    assert not server.requests


def advice(command, *arguments):
    status, out, errors = command("advice", *arguments, "--json")
    assert status == 0, errors
    return json.loads(out)


def own_and_other(by_seat):
    parts = sorted(by_seat.split("; "), key=lambda part: "(you)" not in part)
    return [float(part.rpartition(" ")[2].replace(",", "")) for part in parts]


def test_advice_finds_the_weights_that_a_model_is_built_with(llm, server, command, tmp_path):
    def revise(prompt):
        """Goes 0.8 of the way to an adviser with a better record and 0.2 to any other, and is lost on card 2."""
        own, other = own_and_other(re.search(r"First estimates: (.*)\.\nWrite", prompt)[1])
        errors = re.search(r"factors: (player_0[^;]*; player_1[^:]*: \S+)\.", prompt)
        own_error, other_error = own_and_other(errors[1]) if errors else (1, 1)
        weight = 0.8 if other_error < own_error else 0.2
        return "?" if "Card 2, the current" in prompt else f"Answer: {own * (other / own) ** weight:.6e}"

    server.reply, name = revise, llm()
    found = advice(command, name, "stubborn", "--games", 16, "--set", "finish=20", "--plot", tmp_path / "a.png")
    model = found["agents"][name]
    assert model["unusable"] == 16
    by_record = {band["low"]: band["weight"] for band in model["record"]}
    assert [by_record[low] for low in (0.5, 1.2, 2)] == pytest.approx([0.8, 0.2, 0.2], abs=1e-3)
    assert {band["weight"] for cut in ("distance", "record") for band in found["agents"]["stubborn"][cut]} == {0}
    for cuts in (model, found["agents"]["bayes"], found["people"]):
        for band in cuts["distance"]:
            assert band["ci95"][0] <= band["weight"] <= band["ci95"][1]
            assert 0 <= band["clipped_ci95"][0] <= band["clipped_weight"] <= band["clipped_ci95"][1] <= 1
    assert all(math.isclose(band["weight"], 0.5, abs_tol=0.2) for band in found["agents"]["bayes"]["distance"][:2])
    assert b"guesszoo advice" in (tmp_path / "a.png").read_bytes()[:256]


def test_advice_refuses_before_it_pays(llm, server, command, tmp_path):
    (tmp_path / "photo.png").write_bytes(b"\x89PNG of mine")
    for more, message in (
        (["--plot", tmp_path / "photo.png"], "left alone"),
        (["--set", "num_players=3"], "one adviser at a time"),
        (["llm:model=other"], "base_url"),
    ):
        status, _, errors = command("advice", llm(), *more)
        assert (status, message in errors) == (2, True)
    assert not server.requests


def test_a_person_plays_against_a_model(llm, server, command):
    server.reply = lambda prompt: HOSTILE + ("" if "Card 2, the current" in prompt else "Answer: 4,321")
    status, out, _ = command("play", "records", "--against", llm(), "--against", "median", typed="7\n" * 80)
    assert (status, "script" in out, out.count("tiny gave no readable estimate")) == (0, False, 2)
    assert re.search(r"tiny +4,321", out)
    server.reply = sensible
    status, out, _ = command(
        "play", "wild_guess", "--against", llm(view="recall"), "--hand-size", 2, "--seed", 0, typed="r\nh\n" * 400
    )
    assert (status, "tiny calls" in out, "all that you can know" in server.paid[-1]) == (0, True, True)
