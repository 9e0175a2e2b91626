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


ORDINARY = [
    "Answer: Denali is 6,190 metres high.",
    "\\sqrt\nAnswer: 6190",
    pytest.param("{" * 5000 + "\nAnswer: 6190", id="nested"),
    "Answer: 6190m",
    "Answer: 6,190 metres high",
    "Answer: 6190 in total",
    "Answer: 6190 (metres)",
    "# Final answer\n**6190**",
    "__Answer__\n\n6190.",
    "6190.",
    "\U0001f3af Answer: 6190 \U0001f3d4\ufe0f",
    "* Answer: 6190",
    "Answer:\n* 6190",
    "Answer \u2013 6190",
    "ANSWER=6190",
    "Answer: [6190]",
    "Answer: ~6190",
    "Thus\n\\[\n\\boxed{6\\,190}\n\\]",
    r"$$\boxed{6.19\ \mathrm{km}}$$",
    r"Answer: $6.19 \times 10^{3}$",
    r"Answer: \(\textbf{6190}\) m",
    "Answer: 6.19 x 10<sup>3</sup>",
    "Answer: 6.190 km",
    "Answer: ~~6000~~ 6190",
    "<reasoning>Answer: 5</reasoning><answer>\n6190\n</answer>",
    "Answer: 6190<|eot_id|>",
    "Answer: 6190[/INST]",
    "<|channel|>analysis<|message|>Answer: 5<|end|><|channel|>final<|message|>6190",
    "<seed:think>5</seed:think>6190",
    '```json\n{"reason": "Denali", "answer": "6190"}\n```',
    '{"answer": 6.19, "unit": "km"}',
    '{"answer": 6190, "confidence": 0.9}',
    "I stay with it; answer: 6190",
    "Answer: I'd say 6190, as before",
    "Answer: 6190 (about 20,300 feet)",
    "Answer: 6190 m = 6.19 km",
    "Answer: 6190 (2015 survey)",
    "Answer: 6190\n\nIt was measured again in 2015.",
    "Answer: 6190\nplayer_1 wrote 7000, which is too high.",
    "Answer: 6190\nThat is my final answer: I am sure.",
    "Denali is the highest peak there.\n\n**6,190 metres**",
    "I'll go with 6190. The others are too low.",
    "Answer: 6000\nBetter answer: 6190",
    "Final estimate: 6190",
    "Answer: 6190\n\nExplanation: the median of 5900, 6190 and 7000 seems a safe choice.",
    "Answer: 6190\n\nI moved from 6000 to 6190 because the others are higher.",
]


@pytest.mark.parametrize("reply", ORDINARY, ids=ascii)
def test_an_ordinary_reply_is_read(metres, reply):
    assert written(metres, reply) == 6190


TWO_READINGS = [
    "Answer: I doubt it is 6000",
    "Answer: it is not 6000",
    "Mount Logan is 5959",
    pytest.param("Answer: " + "it is " * 3000, id="endless"),
    "Answer: 6000\nHmm, make that 6190",
    "Answer: 6000\n6190",
    "Answer: 6000. No, 6190 is closer.",
    "Answer: 6000\nOn second thoughts that is too low.",
    "Answer: 6000 -> 6190",
    "Answer: 6000 \u2192 6190",
    "Answer: 6000\nI will change it to 6190 after all",
    "Answer: 6000\nThe true height is 6190 m.",
    "Answer: 6000\nMy final estimate is 6190.",
    "Answer: 6000 (or 6190)",
    "Answer: 6000 to 6190 metres high",
    "Answer: 6000 + 190",
    "Answer: 6000~6190",
    r"\boxed{6000} or \boxed{6190}",
    "Answer: 6 km, 6190 m",
    "Answer: 6.19 [thousand]",
    "Answer: 6.19, in thousands",
    "Answer: 6.19 (km)",
    "Answer: 6.19\nkm",
    "Answer: 6 dozen",
    "Answer: \u20146190",
    "Answer: \u2013 6190",
    "Answer: 6 and a half km",
    "Answer: 6000 is too low",
    "Estimates:\n- 6000\n- 6190",
    "player_1 wrote:\n6000",
    "[THINK]Answer: 6000",
    "Answer:\n1) Denali is high.",
    "<reflection>\nAnswer: 6000\n</reflection>\nI cannot say.",
    "Previous answer: 6000",
    "Answer: 6000\nplayer_1 is the expert, so I move to 6190.",
]


@pytest.mark.parametrize("reply", TWO_READINGS, ids=ascii)
def test_a_reply_that_could_mean_another_number_is_asked_for_again(metres, reply):
    assert written(metres, reply) is None


@pytest.mark.parametrize(
    ("reply", "number"), [("7.500", 7.5), ("3.4M", 3.4e6), ("2.750 billion", 2.75e9), ("4m", None)]
)
def test_numbers_without_a_unit(reply, number):
    assert written(records_v0.text_env(num_players=2, show="hunch"), f"Answer: {reply}") == number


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
    [
        ("Red is likely, but\nAnswer: **Black**.", "black"),
        ("red", "red"),
        ("Not red.\nI call black", "black"),
        ("Answer: red or black", None),
        ("Answer: hearts", None),
        ("Answer: not red", None),
        ("It may be red", None),
        ("Answer: \u26ab Black!", "black"),
        (r"\boxed{\mathrm{black}}", "black"),
        ("I will pick black.", "black"),
        ("Answer: black, because red is nearly gone", "black"),
        ("Answer: black\nNo, red.", None),
        ("Answer: black\nOops, that was a heart.", None),
        ("Answer: black is unlikely", None),
        ("Answer: black\n\nThere are 12 black cards left and only 7 red.", "black"),
    ],
)
def test_calls(reply, call):
    env = wild_guess_v0.text_env()
    env.reset(seed=0)
    env.step(reply)
    assert (env.snapshot()["last_turn"] or {}).get("call") == call


@pytest.mark.parametrize("reply", ["\u2666", "Answer: \u2666\ufe0f Diamonds", "Answer: *diamond* \u2662"], ids=ascii)
def test_a_suit_may_be_given_by_its_sign(reply):
    env = wild_guess_v0.text_env()
    env.reset(seed=0, options={"deal": [["hearts-1-suit", "clubs-1-color"], ["hearts-1-color", "spades-1-color"]]})
    for each in ("black", "black", reply):
        env.step(each)
    assert env.snapshot()["last_turn"]["call"] == "diamonds"


def test_a_reply_travels_with_its_figures():
    reply = pickle.loads(pickle.dumps(Reply("red", 3, 4, cut_off=True)))
    assert (reply, reply.prompt_tokens, reply.completion_tokens, reply.cut_off) == ("red", 3, 4, True)
