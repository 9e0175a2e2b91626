"""The budget, the replies of an unfinished run, and lasting caches."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo_baselines.games import SUITES
from guesszoo_baselines.llm.budget import BudgetError
from guesszoo_baselines.llm.cache import FILE, Cache, Completion, request_key
from guesszoo_baselines.llm.runs import user_cache_folder
from guesszoo_evaluation.scenarios import run_scenarios
from llm.conftest import STORED, ask, outcome, short

STORED_KEY = request_key("http://127.0.0.1:8000/v1", "tiny", 1024, "a", {"temperature": 0.0})


@pytest.mark.parametrize("thinking", [0, 3000])
def test_the_budget_stops_a_run_that_then_goes_on_and_pays_nothing_twice(llm, server, thinking):
    server.thinking = thinking
    whole, cost = short(llm(), games=8), server.tokens
    budget, stops, server.tokens = cost // 3, 0, 0
    while True:
        before = server.tokens
        try:
            resumed = short(llm(budget=budget + stops), games=8)
            break
        except BudgetError as error:
            message, stops = str(error), stops + 1
        assert budget * 0.7 < server.tokens - before <= budget + 100  # a prompt grows by less from one to the next
        assert "run the same command again" in message
    assert (outcome(resumed), stops >= 2, server.tokens) == (outcome(whole), True, cost)
    assert not list(user_cache_folder().rglob(FILE))


def test_a_run_of_scenarios_has_one_budget_and_goes_on_as_one(llm, server):
    def play(**arguments):
        return run_scenarios(llm(**arguments), "wild_guess", 1, only=names, references=False)

    names = [scenario.name for scenario in SUITES["wild_guess"] if not scenario.views][:2]
    whole, cost = play(), server.tokens
    server.tokens = 0
    with pytest.raises(BudgetError):
        play(budget=cost - 100)
    assert (play(), server.tokens) == (whole, cost)


def test_each_evaluation_has_a_budget_of_its_own(llm, server):
    first, name = short(llm()), llm(budget=server.tokens + 500)
    assert short(name) == short(name) == first


def test_outside_a_run_the_agents_of_one_name_share_their_budget(llm):
    ask(llm(budget=300), "a" * 800)
    with pytest.raises(BudgetError):
        ask(llm(budget=300), "b" * 800)
    assert ask(llm(budget=300), "b" * 800)


@pytest.mark.parametrize("fault", ["hang", "trickle", "drop", 504], ids=str)
def test_a_reply_that_never_arrives_counts_for_the_most_that_it_can_cost(llm, server, fault):
    server.fault = lambda number: fault
    with pytest.raises(BudgetError, match="never arrived"):
        ask(llm(budget=3000, max_tokens=1000, timeout=0.2), "a", "b")
    assert len(server.requests) <= 3


@pytest.mark.parametrize("fault", [{"message": None}, {"finish_reason": "abort"}], ids=str)
def test_a_reply_that_is_thrown_away_counts(llm, server, fault):
    server.thinking, server.fault = 1000, lambda number: fault
    with pytest.raises(BudgetError):
        short(llm(budget=5000))
    assert 3500 < server.tokens <= 5000


def test_by_default_no_reply_answers_in_another_run(llm, server):
    def answers(**options):
        server.paid.clear()
        return short(llm(temperature=0), **options).text["replies"], len(server.paid)

    assert answers() == answers()
    with pytest.raises(BudgetError):
        short(llm(temperature=0, budget=2000))
    replies, paid = answers(games=2)
    assert replies == paid


def test_a_named_cache_lasts_and_its_hits_are_counted(llm, server, tmp_path):
    server.reply = lambda prompt: f"Answer: {len(server.paid)}"
    first = short(llm(cache=tmp_path))
    server.close()
    again, replies = short(llm(cache=tmp_path, concurrency=1)), first.text["replies"]
    assert (again.scores.tolist(), again.text) == (first.scores.tolist(), first.text | {"cached": replies})
    assert (first.marks, again.marks) == ([], [f"{replies} cached replies"])


def test_the_cache_tells_apart_all_that_decides_a_reply(llm, server, tmp_path):
    def paid(**arguments):
        server.paid.clear()
        ask(llm(**{"cache": tmp_path, "temperature": 0} | arguments), "a", "a")
        return len(server.paid)

    assert [paid(), paid(), paid(budget=10**6, concurrency=2)] == [1, 0, 0]
    assert [paid(max_tokens=50), paid(reasoning_effort="low"), paid(cache="false")] == [1, 1, 1]
    assert paid(temperature=1) == 2  # only sampling asks twice about one prompt


def test_a_slow_reply_is_late_only_under_a_clock_and_never_from_a_cache(llm, server, tmp_path):
    server.delay = 0.05
    assert [ask(llm(**clock), "a")[0].late for clock in ({}, {"move_seconds": 0.01})] == [False, True]
    key = request_key(server.url, "tiny", None, "a", {"temperature": 0.0})
    Cache(tmp_path).put(key, Completion("Answer: 1", 2, 3, False, seconds=100))
    assert ask(llm(cache=tmp_path, temperature=0), "a")[0].cached
    assert not ask(llm(cache=tmp_path, temperature=0, move_seconds=50), "a")[0].late


def test_a_stored_cache_opens(tmp_path):
    shutil.copy(STORED / FILE, tmp_path)
    assert Cache(tmp_path).get(STORED_KEY) == Completion("Answer: 1", 2, 3, False, 0.5)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("PRAGMA user_version = 2", "newer guesszoo"),
        ("PRAGMA application_id = 1", "not a guesszoo reply cache"),
        (None, "cannot be used"),
    ],
)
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
    assert Cache(tmp_path).get(STORED_KEY) is None
