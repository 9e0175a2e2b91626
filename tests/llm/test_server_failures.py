"""No game is scored for what a server did wrong."""

import socket

import pytest

from guesszoo_baselines.llm.client import ServerError
from guesszoo_evaluation import evaluate
from llm.conftest import ask, outcome, short

CUT = {"message": {"content": "Answer: 1"}}
ENDINGS = ["error", "abort", "aborted", "insufficient_system_resource", "content_filter", "never_heard_of"]
BROKEN_OFF = [CUT | {"finish_reason": ending} for ending in ENDINGS]


@pytest.mark.parametrize(
    "fault",
    [429, 500, 504, "hang", "trickle", "drop", {"message": None}, CUT | {"error": {"code": 502}}, *BROKEN_OFF],
    ids=str,
)
def test_an_outage_is_waited_out_and_never_scored(llm, server, fault):
    clean = short(llm(), games=2)
    server.requests.clear()
    server.fault = lambda number: fault if number in (0, 3) else None
    assert outcome(short(llm(timeout=0.3 if fault in ("hang", "trickle") else 60), games=2)) == outcome(clean)


@pytest.mark.parametrize("fault", [429, 500, "drop", "html", BROKEN_OFF[1]], ids=str)
def test_an_outage_that_lasts_stops_the_run_and_leaves_no_trace(llm, server, fault, tmp_path):
    clean, paid = short(llm()), len(server.paid)
    server.requests.clear()
    server.fault = lambda number: fault if number >= 5 else None
    with pytest.raises(ServerError, match=r"patience.*run the same command again"):
        short(llm(patience=0.02, cache=tmp_path))
    server.fault, server.paid = lambda number: None, []
    assert outcome(short(llm(cache=tmp_path))) == outcome(clean)
    assert len(server.paid) == paid - 5


@pytest.mark.parametrize("status", [429, 402])
def test_the_pause_that_a_server_asks_for_is_kept_unless_it_is_very_long(llm, server, status, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    server.fault, server.headers = lambda number: status if number != 1 else None, {"Retry-After": 7}
    ask(llm(), "a")
    assert [pause for pause in pauses if pause] == [pytest.approx(7, abs=0.5)]
    server.headers = {"Retry-After": 3600}
    with pytest.raises(ServerError, match=str(status)):
        ask(llm(), "a")
    assert len(server.requests) == 3


@pytest.mark.parametrize("content", ["", None, "7 " * 600_000], ids=["empty", "null", "huge"])
def test_a_bad_reply_that_ended_normally_is_the_models(llm, server, content):
    server.fault = lambda number: {"message": {"content": content}} if number == 0 else None
    short(llm(), games=2)
    assert sum("could not be used" in prompt for prompt in server.paid) == 1


@pytest.mark.parametrize("limit", ["max_tokens", "max_completion_tokens"])
def test_only_a_cut_at_the_users_own_limit_is_scored(llm, server, limit):
    server.thinking = 1200
    text = short(llm(**{limit: 1000}), games=2).text
    assert text["unreadable"] == text["replies"] > 0
    assert ["cut off" in reason for reason in text["forfeit_reasons"]] == [True]
    server.longest = 500
    with pytest.raises(ServerError, match=r"after 500 tokens, at a limit of its own. Set max_tokens"):
        short(llm())
    with pytest.raises(ServerError, match=r"after 500 tokens, short of your max_tokens of 2,000"):
        short(llm(**{limit: 2000}))


@pytest.mark.parametrize(("game", "options"), [("records", {"finish": 20}), ("wild_guess", {"max_turns": 30})])
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_server_that_cuts_prompts_stops_the_run(llm, server, tmp_path, game, options, share):
    def play(**arguments):
        return evaluate(llm(**arguments), game, 2, "random", games=2, **options)

    clean = play()
    server.context = max(int(max(map(len, server.paid)) / 4 * share), 128)
    with pytest.raises(ServerError, match=f"cuts prompts to {server.context:,} tokens"):
        play(cache=tmp_path)
    server.context = 10**9
    assert outcome(play(cache=tmp_path)) == outcome(clean)  # so no reply to a cut prompt was kept


def test_a_wrong_key_model_or_address_fails_at_once(llm, server):
    for arguments, message in (({"model": "other"}, "404.*check model"), ({"base_url": server.url[:-3]}, "/v1")):
        with pytest.raises(ServerError, match=message):
            short(llm(**arguments), games=16)
    server.key = "secret"
    with pytest.raises(ServerError, match=r"401.*key_variable"):
        short(llm(), games=16)
    for fault, message in (
        ("html", r"no chat completion.*check base_url"),
        ((429, "insufficient_quota"), "insufficient_quota"),
        ((403, "Your input was flagged by moderation"), "flagged"),
    ):
        server.fault = lambda number, fault=fault: fault
        with pytest.raises(ServerError, match=message):
            short(llm(), games=16)
    assert len(server.requests) == 6
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ServerError, match=r"cannot be reached.*check base_url$"):
            short(llm(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))
