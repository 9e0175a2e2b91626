"""Which words of a reply count."""

import pickle
import random

import pytest

from guesszoo import records_v0, wild_guess_v0
from guesszoo.replies import Reply


@pytest.fixture(scope="module")
def metres(tmp_path_factory):
    bank = tmp_path_factory.mktemp("bank") / "bank.csv"
    bank.write_text("question,answer,unit\nHow high was it in 1953?,8848,metres\n")
    return records_v0.text_env(num_players=2, questions=bank)


def written(env, reply):
    env.reset(seed=0)
    env.step(reply)
    assert env.infos["player_0"]["unreadable"] == (not env.snapshot()["pending"])
    return next(iter(env.snapshot()["pending"]), None)


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("Answer: 1,200", 1200),
        ("1,200", 1200),
        ("answer:3 million", 3e6),
        ("Answer: 2 km", 2000),
        ("Answer: -383.15 m.", -383.15),
        ("Answer: 1" + "0" * 23, 1e23),
        ("How high was it in 1953? Perhaps 9,000.\nAnswer: 8,800", 8800),
        ("Answer: 5\nNo, that is wrong.\n**Final answer:** 7", 7),
        ("Answer: 5\nOn reflection, my final answer is 7.", 7),
        ("Answer: 120\n(The last card's answer: 50, and player_1's answer: 300)", 120),
        ("I would say so. Answer: about 12 (roughly)", 12),
        ("Answer: 1,200. It was 900 in 1953.", 1200),
        ("**Answer: 1,200** metres", 1200),
        ("## Answer:\n\n`42`\n", 42),
        ("<think>Answer: 5</think>\nAnswer: 6", 6),
        ("Hence $\\boxed{1{,}200}$.", 1200),
        ("It is over 8,000. So the answer is 8,848 metres.", 8848),
        pytest.param("12 " * 300_000 + "\nAnswer: 9", 9, id="huge"),
    ],
)
def test_the_final_answer_counts(metres, reply, number):
    assert written(metres, reply) == number


@pytest.mark.parametrize(
    "reply",
    [
        *("", " \n", None, 1200, b"Answer: 1", "Answer:", "Answer: <number>", "Answer: nan", "Answer: 1e400"),
        *("How high was it in 1953?", "It might be 300, but I cannot say.", "1. Think\n2.", "player_1's answer: 300"),
        *("Answer: 10-12", "Answer: 5 or 6", "Answer: 3 kg", "Answer: 5\nAnswer: no idea", "I doubt the answer is 300"),
        *("<think>Answer: 5", "<think>Answer: 5</think>", Reply("Answer: 1", cut_off=True), "\ud800\x00"),
        pytest.param("9" * 1_000_000, id="huge"),
        pytest.param("Answer: " * 100_000, id="labels"),
    ],
    ids=ascii,
)
def test_nothing_else_does(metres, reply):
    assert written(metres, reply) is None


@pytest.mark.parametrize("module", [records_v0, wild_guess_v0])
def test_a_repeated_prompt_is_no_answer(module):
    env = module.text_env()
    env.reset(seed=0)
    for agent in env.agent_iter(40):
        env.step(env.observe(agent))
        assert env.infos[agent]["unreadable"]


def test_no_reply_raises(metres):
    pieces = ["Answer:", " ", "\n", "1", "0", ".", ",", "e", "-", "k", "m", "km", "ft", "'", ":", "^", "**", "$", "("]
    pieces += [")", "\\boxed{", "}", "million", "per", "/", "\u00b0", "\u0663", "\u00b2", "h", "9" * 40, "%", "x10"]
    chance, read = random.Random(0), 0
    for _ in range(1500):
        read += written(metres, "Answer: 1" + "".join(chance.choices(pieces, k=chance.randint(1, 6)))) is not None
    assert 50 < read < 1450


@pytest.mark.parametrize(
    ("reply", "call"),
    [("Red is likely, but\nAnswer: **Black**.", "black"), ("red", "red"), ("Not red.\nI call black", "black"),
     ("Answer: red or black", None), ("Answer: hearts", None), ("Answer: not red", None), ("It may be red", None)],
)  # fmt: skip
def test_calls(reply, call):
    env = wild_guess_v0.text_env()
    env.reset(seed=0)
    env.step(reply)
    assert (env.snapshot()["last_turn"] or {}).get("call") == call


def test_a_reply_travels_with_its_figures():
    reply = pickle.loads(pickle.dumps(Reply("red", 3, 4, cut_off=True)))
    assert (reply, reply.prompt_tokens, reply.completion_tokens, reply.cut_off) == ("red", 3, 4, True)
