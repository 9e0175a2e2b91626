"""The llm agent against a server of our own: its cache, its budget, and the server's faults."""

import logging
import shutil
import socket
import sqlite3
import threading
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.llm import client
from guesszoo_baselines.llm.budget import BudgetError
from guesszoo_baselines.llm.cache import FILE, Cache, Completion, request_key
from guesszoo_baselines.llm.client import ServerError
from guesszoo_evaluation import evaluate
from llm.conftest import STORED
from llm.fake_server import sensible

KEY = "sk-a-key-that-must-stay-secret"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_PAUSE", 0.002)


def short(agent, games=4, **options):
    return evaluate(agent, "records", 2, games=games, finish=6, **options)


def ask(name, *prompts):
    agent = make_agent(name, "records", seed=0)
    agent.reset_batch(range(len(prompts)))
    return agent.act_batch(list(prompts), range(len(prompts)))


def test_a_model_that_keeps_its_hunch_plays_the_games_of_stubborn(llm):
    options = {"games": 24, "honest": True, "against": "bayes", "knowledge": {"exact": 0}}
    assert short(llm(show="hunch"), **options).scores.tolist() == short("stubborn", **options).scores.tolist()


def test_it_plays_a_text_env(llm, server):
    agent = make_agent(llm(show="hunch", max_tokens=50), "records")
    env = records_v0.text_env(**agent.needs)
    env.reset(seed=0)
    prompt = env.last()[0]
    env.step(agent.act(prompt))
    assert env.snapshot()["pending"] == pytest.approx(env.snapshot()["hunches"][:1], rel=1e-4)
    messages = [{"role": "user", "content": prompt}]
    assert server.requests == [{"model": "tiny", "messages": messages, "temperature": 0, "max_tokens": 50}]


def test_requests_go_out_together_up_to_concurrency(llm, server):
    together = threading.Barrier(6, timeout=20)

    def reply(prompt):
        if prompt != "alone":
            together.wait()
        return prompt

    server.reply, server.delay, agent = reply, 0.01, make_agent(llm(concurrency=6, patience=0), "records")
    assert agent.act("alone") == "alone"
    agent.reset_batch(range(18))
    assert agent.act_batch(prompts := list(map(str, range(18))), range(18)) == prompts
    assert 1 < server.most_in_flight <= 6


def test_a_rerun_needs_no_server_and_gives_the_same(llm, server):
    server.reply = lambda prompt: f"Answer: {len(server.paid)}"
    first = short(llm(temperature=0.7))
    assert len({request["seed"] for request in server.requests}) == len(server.requests) > 10
    server.close()
    assert short(llm(temperature=0.7, concurrency=1)) == first


def test_the_cache_tells_apart_all_that_decides_a_reply(llm, server):
    for arguments in ({}, {}, {"max_tokens": 5}, {"temperature": 1}, {"budget": 10**6, "concurrency": 2}):
        ask(llm(**arguments), "a", "a")
    assert len(server.paid) == 1 + 1 + 2  # only sampling asks twice about one prompt
    ask(llm(cache="false"), "a")
    assert len(server.paid) == 5


def test_the_budget_stops_a_run_that_then_goes_on_and_pays_nothing_twice(llm, server):
    whole, cost = short(llm(cache="false"), games=8), server.tokens
    server.paid.clear()
    budget, stops = cost // 3, 0
    while True:
        before = server.tokens
        try:
            resumed = short(llm(budget=budget), games=8)
            break
        except BudgetError as error:
            message, stops = str(error), stops + 1
        assert budget * 0.7 < server.tokens - before <= budget + 100  # a prompt grows by less from one to the next
        assert "run the same command again" in message
    assert (resumed, stops >= 2, len(server.paid)) == (whole, True, len(set(server.paid)))


def test_agents_of_one_name_share_their_budget(llm, server):
    ask(llm(budget=300), "a" * 800)
    with pytest.raises(BudgetError):
        ask(llm(budget=300), "b" * 800)


@pytest.mark.parametrize("fault", [429, 500, 503, "hang", "drop", {"finish_reason": "error"}], ids=str)
def test_an_outage_is_waited_out_and_never_scored(llm, server, fault):
    clean = short(llm(cache="false", show="hunch"))
    server.requests.clear()
    server.fault = lambda number: fault if number in (0, 5, 6) else None
    assert short(llm(show="hunch", timeout=0.3 if fault == "hang" else 60)) == clean
    assert not any("could not be used" in prompt for prompt in server.paid)


@pytest.mark.parametrize("fault", [429, 500, "drop", "html"])
def test_an_outage_that_lasts_stops_the_run(llm, server, fault):
    server.fault = lambda number: fault if number >= 5 else None
    with pytest.raises(ServerError, match=r"patience.*run the same command again"):
        short(llm(patience=0.02))
    server.fault = lambda number: None
    short(llm())
    assert len(server.paid) == len(set(server.paid))


def test_a_wait_beyond_patience_is_not_begun(llm, server):
    server.fault, server.headers = lambda number: 429, {"Retry-After": 3600}
    with pytest.raises(ServerError, match="429"):
        ask(llm(), "a")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "edits",
    [{"message": {"content": ""}}, {"message": {"content": None}}, {"finish_reason": "length"},
     {"message": {"content": "7 " * 600_000}}],
    ids=["empty", "null", "cut off", "huge"],
)  # fmt: skip
def test_a_bad_reply_is_the_models_and_gets_a_second_try(llm, server, edits):
    server.fault = lambda number: edits if number == 0 else None
    short(llm(), games=2)
    assert sum("could not be used" in prompt for prompt in server.paid) == 1


def test_a_wrong_key_model_or_address_fails_at_once(llm, server):
    for arguments, message in (({"model": "other"}, "404.*check model"), ({"base_url": server.url[:-3]}, "/v1")):
        with pytest.raises(ServerError, match=message):
            short(llm(**arguments), games=16)
    server.key = KEY
    with pytest.raises(ServerError, match=r"401.*OPENAI_API_KEY"):
        short(llm(), games=16)
    server.fault = lambda number: "html"
    with pytest.raises(ServerError, match=r"no chat completion.*check base_url"):
        short(llm(), games=16)
    assert len(server.requests) == 4
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ServerError, match=r"cannot be reached.*check base_url$"):
            short(llm(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))


def test_there_is_no_default_address(server):
    with pytest.raises(InputError, match="no default address"):
        short("llm:model=tiny,cache=false")
    assert not server.requests


@pytest.mark.parametrize("trouble", ["wrong", 400, 500, "echo", "newline", "argument", "address"])
def test_the_key_reaches_no_message_log_or_file(llm, server, trouble, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\nx" * (trouble == "newline"))
    server.key, server.reply = "other" if trouble == "wrong" else KEY, lambda prompt: f"{KEY}\nAnswer: 1"
    server.fault = lambda number: trouble if isinstance(trouble, int) else None
    given = {"argument": {"api_key": KEY}, "address": {"base_url": f"{server.url}?{KEY}"}}.get(trouble, {})
    try:
        said = ask(llm(patience=0.01, **given), "a")[0]
    except InputError as error:
        said = "".join(traceback.format_exception(error))
    assert (said == "[key]\nAnswer: 1") == (trouble == "echo")
    assert KEY not in said + caplog.text
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_slow_reply_is_late_only_where_a_clock_is_asked_for(llm, server):
    server.delay = 0.05
    assert [ask(llm(**clock), "a")[0].late for clock in ({}, {"move_seconds": 0.01})] == [False, True]


def test_a_server_that_wants_the_newer_name_for_max_tokens_gets_it(llm, server):
    refusal = (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.fault = lambda number: None if number else refusal
    assert ask(llm(max_tokens=9), "a") == [sensible("a")]
    assert server.requests[1]["max_completion_tokens"] == 9
    assert "max_tokens" not in server.requests[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": '""'}, "name that the server knows"),
        ({"base_url": "127.0.0.1"}, "http or https"),
        ({"concurrency": 0}, "concurrency"),
        ({"budget": 1.5}, "budget"),
        ({"temprature": 1}, "did you mean 'temperature'"),
        ({"view": "table"}, "unknown argument.*show"),
        ({"show": "answer"}, "'question', 'hunch'"),
        ({"key_variable": "HOME"}, "ends in API_KEY"),
        ({"cache": __file__}, "is a file"),
    ],
)
def test_bad_arguments_are_refused_by_name(llm, arguments, message):
    with pytest.raises(InputError, match=message):
        make_agent(llm(**arguments), "records")


def test_a_stored_cache_opens(tmp_path):
    shutil.copy(STORED / FILE, tmp_path)
    key = request_key("http://127.0.0.1:8000/v1", "tiny", 1024, "a", {"temperature": 0.0})
    assert Cache(tmp_path).get(key) == Completion("Answer: 1", 2, 3, False, 0.5)


@pytest.mark.parametrize(
    ("harm", "message"),
    [("PRAGMA user_version = 2", "newer guesszoo"), ("PRAGMA application_id = 1", "not a guesszoo reply cache"),
     (None, "cannot be used")],
)  # fmt: skip
def test_a_cache_that_is_not_ours_to_use_is_left_alone(tmp_path, harm, message):
    path = Path(shutil.copy(STORED / FILE, tmp_path))
    if harm:
        with closing(sqlite3.connect(path)) as file:
            file.execute(harm)
    else:
        path.write_bytes(b"notes" * 400)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        Cache(tmp_path)
    assert path.read_bytes() == before


def test_a_damaged_entry_is_asked_for_again(tmp_path):
    (tmp_path / FILE).write_bytes((STORED / FILE).read_bytes().replace(b"Answer: 1", b"Answer: 7"))
    assert Cache(tmp_path).get(request_key("http://127.0.0.1:8000/v1", "tiny", 1024, "a", {"temperature": 0.0})) is None
