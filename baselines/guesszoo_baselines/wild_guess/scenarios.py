"""The suite of Wild Guess. Papers cite it, so a released scenario never changes."""

from dataclasses import replace
from pathlib import Path

from guesszoo_baselines.scenario import Scenario, Suite

_SKEWED = str(Path(__file__).with_name("skewed_deck.toml"))
_TABLES = (
    Scenario("forgetful_2", "Can it beat a rival who forgets cards?", ("forgetful",)),
    Scenario("counter_2", "Can it beat a rival who remembers every card but does not plan?", ("counter",)),
    Scenario("counter_3", "Can it beat two such rivals?", ("counter",) * 2),
    Scenario("counter_4", "Can it beat three such rivals?", ("counter",) * 3),
    Scenario("planner_2", "Does it hold its own against a rival who searches?", ("planner",)),
    Scenario("table_view", "Can it remember the cards by itself?", ("counter",), views=("table",)),
    Scenario("skewed_deck", "Does it adapt to a deck of mostly hearts?", ("counter",), {"deck": _SKEWED}, test=True),
    Scenario("long_hands", "Does it cope with twice as many cards?", ("counter",), {"hand_size": 30}, test=True),
    Scenario("ladder", "Can it win among rivals of mixed strength?", ("random", "forgetful", "planner"), test=True),
)
SCENARIOS = tuple(replace(table, references={"counter": "counter", "random": "random"}) for table in _TABLES)
VERSIONS = (
    Suite(1, SCENARIOS),
    Suite(
        2,
        tuple(scenario for scenario in SCENARIOS if scenario.name != "table_view"),  # it is counter_2 on that track
        tracks={"recall": ("recall", "full"), "table": ("table",)},
    ),
)
