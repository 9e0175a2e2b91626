"""The llm agent against a server of our own: its requests, its reasoning, its key, and what it is shown."""

import json
import logging
import threading
import traceback

import pytest

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.llm.client import Client, ServerError
from guesszoo_baselines.llm.completions import read_answer
from guesszoo_evaluation import evaluate
from llm.conftest import ask, read_lines, short
from llm.fake_server import THOUGHT, sensible

KEY = "sk-a-key-that-must-stay-secret"


def test_a_model_that_keeps_its_hunch_plays_the_games_of_stubborn(llm):
    options = {"games": 24, "honest": True, "against": "bayes", "knowledge": {"exact": 0}}
    assert short(llm(), **options).scores.tolist() == short("stubborn", **options).scores.tolist()


def test_it_plays_a_text_env_and_sends_nothing_unasked(llm, server):
    agent = make_agent(llm(show="hunch"), "records")
    env = records_v0.text_env(**agent.needs)
    env.reset(seed=0)
    prompt = env.last()[0]
    env.step(agent.act(prompt))
    assert env.snapshot()["pending"] == pytest.approx(env.snapshot()["hunches"][:1], rel=1e-4)
    assert server.requests == [{"model": "tiny", "messages": [{"role": "user", "content": prompt}]}]


def test_the_hunch_is_shown_against_bots_and_the_question_against_models(llm, server):
    def by_hunch(agent, against):
        server.paid.clear()
        short(agent, games=2, finish=1, against=against)
        return {"Your hunch is" in prompt for prompt in server.paid}

    built = make_agent(llm(), "records")
    assert by_hunch(llm(), "median") == by_hunch("median", llm()) == by_hunch(built, "median") == {True}
    assert by_hunch(llm(), llm(top_k=2)) == by_hunch(llm(show="question"), "median") == {False}
    assert built.needs == {"text": True, "show": "question"}


def test_a_model_plays_few_games_by_default(llm):
    assert evaluate(llm(), "records", 2, finish=1).games == 48
    assert evaluate("median", "records", 2, against=llm(), finish=1).games == 48


def test_any_field_of_the_request_can_be_given(llm, server):
    fields = {"reasoning_effort": "low", "max_completion_tokens": 900, "seed": 7, "top_k": 20, "min_tokens": 1}
    tables = {"thinking": '{type="enabled",budget_tokens=200}', "extra_body": '{models=["a","b"]}'}
    ask(llm(**fields, **tables, prompt_cache_key="mine"), "a")
    assert server.requests[0] == fields | {
        "model": "tiny",
        "messages": [{"role": "user", "content": "a"}],
        "thinking": {"type": "enabled", "budget_tokens": 200},
        "models": ["a", "b"],
        "prompt_cache_key": "mine",
    }


def test_seeds_that_follow_from_the_games_are_sent_only_if_asked_for(llm, server):
    ask(llm(temperature=0.7), "a", "a")
    for _ in range(2):
        ask(llm(temperature=0.7, seed="true", concurrency=1), "a", "a")
    seeds = [request.get("seed") for request in server.requests]
    assert seeds[:2] == [None, None]
    assert seeds[2] == seeds[4] != seeds[3] == seeds[5]


def test_reasoning_is_kept_and_counted_and_changes_no_move(llm, server, tmp_path):
    plain = short(llm())
    server.thinking, server.tokens = 1200, 0
    result = short(llm(), transcripts=tmp_path / "said.jsonl")
    lines = read_lines(tmp_path / "said.jsonl")
    assert (result.scores.tolist(), result.text["unreadable"]) == (plain.scores.tolist(), 0)
    assert {(line["reasoning"], line["reasoning_tokens"]) for line in lines} == {(THOUGHT, 1200)}
    assert result.text["reasoning_tokens"] == 1200 * len(lines)
    assert result.text["prompt_tokens"] + result.text["completion_tokens"] == server.tokens


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "reasoning_content": THOUGHT},
        {"content": "", "reasoning": THOUGHT},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]},
        {"content": [{"type": "reasoning", "text": THOUGHT}]},
        {"content": [{"text": THOUGHT, "thought": True}]},
    ],
)
def test_reasoning_is_never_taken_for_the_reply(llm, server, message):
    server.fault = lambda number: {"message": message}
    (reply,) = ask(llm(), "a")
    assert (reply, reply.reasoning) == ("", THOUGHT)


@pytest.mark.parametrize(
    ("usage", "written", "thought"),
    [
        ({"completion_tokens": 50, "total_tokens": 60, "completion_tokens_details": {"reasoning_tokens": 45}}, 50, 45),
        ({"completion_tokens": 5, "total_tokens": 60, "completion_tokens_details": {"reasoning_tokens": 45}}, 50, 45),
        ({"completion_tokens": 5, "completion_tokens_details": {"reasoning_tokens": 45}}, 50, 45),
        ({"completion_tokens": 5, "total_tokens": 60}, 50, 45),
        ({"total_tokens": 60}, 50, 0),
        ({"completion_tokens": None}, 5, 2),  # a guess from the characters
    ],
)
def test_reasoning_counts_once_wherever_a_server_reports_it(usage, written, thought):
    message = {"content": "Answer: 1", "reasoning": "Hm, hm"}
    answer = read_answer(json.dumps({"choices": [{"message": message}], "usage": usage | {"prompt_tokens": 10}}), "a")
    assert (answer.prompt_tokens, answer.completion_tokens, answer.reasoning_tokens) == (10, written, thought)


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


def test_there_is_no_default_address(server):
    with pytest.raises(InputError, match="no default address"):
        short("llm:model=tiny")
    assert not server.requests


def test_openais_credentials_go_to_openai_alone(llm, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"private-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private-header")

    def heard(**arguments):
        ask(llm(**arguments), "a")
        return sorted(value for value in server.heard[-1].values() if "private" in value)

    assert heard() == []
    assert heard(key_variable="OPENAI_API_KEY") == ["Bearer private-API_KEY"]
    monkeypatch.setattr(Client, "is_openai", True)
    assert {"Bearer private-API_KEY", "private-ORG_ID", "private-PROJECT_ID"} <= set(heard())


def test_only_openais_own_address_counts_as_openai():
    """Nothing is sent here."""
    own = ["https://api.openai.com/v1", "https://eu.api.openai.com/v1", "https://API.openai.com:443/v1"]
    alike = ["http://api.openai.com/v1", "https://api.openai.com.test/v1", "https://a.test/api.openai.com/v1"]
    assert [address for address in own + alike if Client(address, "m", None, 1, 1).is_openai] == own


@pytest.mark.parametrize("trouble", ["wrong", 400, 500, "echo", "newline", "argument", "table", "address"])
def test_the_key_reaches_no_message_log_or_file(llm, server, trouble, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("MY_API_KEY", KEY + "\nx" * (trouble == "newline"))
    server.key, server.reply = "other" if trouble == "wrong" else KEY, lambda prompt: f"{KEY}\nAnswer: 1"
    server.fault = lambda number: trouble if isinstance(trouble, int) else None
    given = {
        "argument": {"api_key": KEY},
        "table": {"extra_body": f'{{api_key="{KEY}"}}'},
        "address": {"base_url": f"{server.url}?{KEY}"},
    }.get(trouble, {})
    try:
        said = ask(llm(patience=0.01, key_variable="MY_API_KEY", cache=tmp_path, **given), "a")[0]
    except InputError as error:
        said = "".join(traceback.format_exception(error))
    assert (said == "[key]\nAnswer: 1") == (trouble == "echo")
    assert KEY not in said + caplog.text
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_server_that_wants_the_newer_name_for_max_tokens_gets_it(llm, server):
    refusal = (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server.fault = lambda number: None if number else refusal
    assert ask(llm(max_tokens=90), "a") == [sensible("a")]
    assert server.requests[1]["max_completion_tokens"] == 90
    assert "max_tokens" not in server.requests[1]


def test_a_field_that_the_server_refuses_stops_the_run_with_its_words(llm, server):
    server.fault = lambda number: (400, "Unsupported value: 'temperature'")
    with pytest.raises(ServerError, match="Unsupported value: 'temperature'"):
        short(llm(temperature=0))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": '""'}, "name that the server knows"),
        ({"base_url": "127.0.0.1"}, "http or https"),
        ({"concurrency": 0}, "concurrency"),
        ({"budget": 1.5}, "budget"),
        ({"budegt": 100}, "did you mean 'budget'"),
        ({"cahce": "false"}, "did you mean 'cache'"),
        ({"shwo": "hunch"}, "did you mean 'show'"),
        ({"Budget": 100}, "did you mean 'budget'"),
        ({"temprature": 1}, "did you mean 'temperature'"),
        ({"reasoning_efort": "low"}, "did you mean 'reasoning_effort'"),
        ({"max_token": 5}, "did you mean 'max_tokens'"),
        ({"key_varible": "MY_API_KEY"}, "did you mean 'key_variable'"),
        ({"max_tokens": "many"}, "max_tokens must be a whole number"),
        ({"stream": "true"}, "sets the request's stream itself"),
        ({"view": "table"}, "unknown argument.*show"),
        ({"show": "answer"}, "'question', 'hunch'"),
        ({"key_variable": "HOME"}, "ends in API_KEY"),
        ({"cache": __file__}, "is a file"),
    ],
)
def test_bad_arguments_are_refused_by_name(llm, arguments, message):
    with pytest.raises(InputError, match=message):
        make_agent(llm(**arguments), "records")
