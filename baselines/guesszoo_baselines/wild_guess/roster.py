"""The agents of Wild Guess."""

from guesszoo_baselines.roster import Roster

ROSTER = Roster(
    bots={
        "random": "bots:Random",
        "forgetful": "bots:Forgetful",
        "counter": "bots:Counter",
        "planner": "planner:Planner",
        "solver": "solver:Solver",
    },
    default_opponent="counter",
    reference="counter",
    pretrained="pretrained:v1",
    searchers=("planner", "solver"),
)
