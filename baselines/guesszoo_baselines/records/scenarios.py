"""The suite of Records. Papers cite it, so a released scenario never changes."""

from dataclasses import replace
from typing import Any

from guesszoo_baselines.scenario import Scenario

_PEOPLE = ("human",) * 3
_EXPERT = "knowledge.scale=0.05,knowledge.bias=0"
# Nobody rounds a year to two digits, or is off by a tenth.
_YEARS = {"scale": 0.008, "bias": 0, "bias_range": 0.002, "bias_sd": 0.004, "question_sd": 0.3}
_UNROUNDED = {"one_digit": 0, "halves": 0, "two_digits": 0}

# By scenario, the arguments of `constant` that `python -m tools.results tune` found.
_TUNED = {
    "people": "follow=1.00,factor=1.305",
    "unbiased": "follow=1.00,factor=1",
    "overestimators": "follow=1.05,factor=0.7665",
    "expert": "follow=1.05,factor=1.248",
    "novice": "follow=1.05,factor=1.296",
    "tight": "follow=1.00,factor=1.001",
    "wary_2": "announce=0.075,follow=1.70,factor=1.093",
    "wary_4": "announce=100,follow=1.05,factor=1.248",
    "wary_6": "announce=0.18,follow=1.05,factor=1.426",
    "liar": "announce=42,follow=0.80,factor=1.364",
    "turncoat": "announce=5.6,follow=0.80,factor=1.093",
    "champions": "announce=0.18,follow=0.60,factor=1.426",
}


def _revision(**knowledge: Any) -> dict[str, Any]:
    return {"honest": True, "knowledge": knowledge or "human"}


_TABLES = (
    Scenario("people", "Can it improve on people who guess and revise as in the studies?", _PEOPLE, _revision()),
    Scenario("unbiased", "Does it stop correcting for a bias that is not there?", _PEOPLE, _revision(bias=0)),
    Scenario("overestimators", "Does it notice that guesses run high?", _PEOPLE, _revision(bias=0.2), test=True),
    Scenario("expert", "Does it find the one rival who knows?", (f"human:{_EXPERT}", "human", "human"), _revision()),
    Scenario(
        "novice",
        "Does it notice that it knows least?",
        _PEOPLE,
        _revision(scale=0.15),
        learner={"knowledge": {"scale": 0.6}},
        test=True,
    ),
    Scenario(
        "tight",
        "Can it revise when all guesses lie within a few per cent, as with years?",
        ("human:one_digit=0,halves=0,two_digits=0",) * 3,
        _revision(**_YEARS, **_UNROUNDED, three_digits=1),
    ),
    Scenario("wary_2", "Can it beat one person who learns whom to trust?", ("wary",)),
    Scenario("wary_4", "Can it beat three such people?", ("wary",) * 3),
    Scenario("wary_6", "Can it beat five such people?", ("wary",) * 5),
    Scenario("liar", "Does it stop listening to a rival who lies?", ("liar", "wary", "wary")),
    Scenario(
        "turncoat",
        "Does it let go of an expert who earns trust and then lies?",
        (f"turncoat:{_EXPERT}", "wary", "wary"),
        test=True,
    ),
    Scenario(
        "champions",
        "Does it hold its own among strong agents?",
        ("pretrained:v0", "pretrained:people", "skeptic"),
        test=True,
    ),
)
SCENARIOS = tuple(
    replace(
        table,
        options={"questions": "v0", **table.options},
        references={"median": "median", "constant": f"constant:{_TUNED[table.name]}"},
    )
    for table in _TABLES
)
