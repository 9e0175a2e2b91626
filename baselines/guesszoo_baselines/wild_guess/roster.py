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
    about={
        "pretrained:v1": "Trained from wins alone, by planning ahead in the simulator.",
        "pretrained:memory": "For two players; it remembers the cards by itself. Use it where only the table is seen.",
        "pretrained:v0": "The first network, which imitates planner. Use it only to repeat old results.",
        "random": "Makes any legal call, and picks any target.",
        "forgetful": "Plays like counter half of the time, and otherwise at random.",
        "counter": "Remembers every card but does not plan. The plain reference.",
        "planner": "Plays each choice out in games that fit what it has seen.",
        "solver": "For two players; it takes the quickest win that it can prove.",
    },
    default_opponent="counter",
    reference="counter",
    pretrained="pretrained:v1",
    searchers=("planner", "solver"),
)
