"""What release 0.2.0 stored of language models still serves."""

import json
import shutil
from pathlib import Path

import pytest

from guesszoo_baselines.factory import split_name
from guesszoo_baselines.llm import client
from guesszoo_baselines.llm.names import as_begun, with_first_defaults
from guesszoo_baselines.llm.runs import user_cache_folder
from guesszoo_evaluation import evaluate, run_tournament
from llm.conftest import STORED, read_lines

RELEASE = STORED.parent / "release_0.2.0"
AGENT = json.loads((RELEASE / "llm.json").read_text())["agent"]


@pytest.fixture(autouse=True)
def stored(server, tmp_path, monkeypatch):
    """The stored address is a part of each key, so it stays in the name; the requests go to the test's own server."""
    connect = client._connect
    monkeypatch.setattr(client, "_connect", lambda base_url, timeout: connect(server.url, timeout))
    for name in ("replies", "tournament_llm"):
        shutil.copytree(RELEASE / name, tmp_path / name)
    shutil.copy(RELEASE / "tournament_llm.toml", tmp_path)
    monkeypatch.chdir(tmp_path)


def resume():
    run_tournament("tournament_llm.toml", "tournament_llm", resume=True)
    for name in ("games.csv", "transcripts.jsonl"):
        assert Path("tournament_llm", name).read_bytes() == (RELEASE / "finished/tournament_llm" / name).read_bytes()


def test_a_half_finished_tournament_resumes_without_paying_twice(server):
    resume()
    assert not server.requests


def test_it_finds_its_replies_in_the_old_default_cache(server):
    for path in (Path("tournament_llm.toml"), Path("tournament_llm/tournament.json")):
        path.write_text(path.read_text().replace(",cache=replies", ""))
    shutil.copytree("replies", user_cache_folder(), dirs_exist_ok=True)
    resume()
    assert not server.requests


def test_its_new_requests_have_the_defaults_that_it_began_with(server):
    shutil.rmtree("replies")
    resume()
    assert {(request["temperature"], request["max_tokens"]) for request in server.requests} == {(0, 1024)}


@pytest.mark.parametrize(
    ("game", "rival", "options"),
    [("records", "human", {"finish": 5, "questions": "v0"}), ("wild_guess", "counter", {"hand_size": 3})],
)
def test_cached_replies_give_the_stored_transcript_again(server, game, rival, options):
    name = with_first_defaults(AGENT, game)
    evaluate(name, game, 2, rival, games=2, replay_deals=True, transcripts="again.jsonl", **options)
    stored = read_lines(RELEASE / f"transcripts_{game}.jsonl")
    assert read_lines(Path("again.jsonl")) == [line | {"agent": name} for line in stored]
    assert not server.requests


def test_a_resumed_name_takes_only_its_handling_from_today():
    stored = with_first_defaults("llm:model=m,temperature=0.7,budget=5,timeout=9", "records")
    assert split_name(as_begun("llm:model=m,temperature=0.7,budget=6", stored))[1] == {
        "model": "m",
        "temperature": 0.7,
        "budget": 6,
        "max_tokens": 1024,
        "show": "question",
        "seed": True,
        "cache": True,
    }
    assert with_first_defaults("median:factor=2", "records") == "median:factor=2"
