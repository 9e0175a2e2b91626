"""All-time best marks in athletics, each tied to its athlete and year so that it stays true once beaten."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from .question import Question, read_rows

SOURCE = "World Athletics all-time lists, July 2023"

# Marks that were never ratified or were annulled, or where a better one is known from indoors or en route.
DOUBTFUL = {
    ("men", "3000-metres-race-walk"),
    ("men", "30-kilometres-race-walk"),
    ("men", "35-kilometres-race-walk"),
    ("women", "10-miles-road"),
    ("women", "10000-metres-race-walk"),
    ("women", "20-kilometres-race-walk"),
    ("women", "3000-metres-race-walk"),
    ("women", "35-kilometres-race-walk"),
    ("women", "50-kilometres-race-walk"),
}
EVENTS = {
    "10-miles-road": "10-mile road race",
    "javelin-throw": "javelin throw, with the modern javelin",
    "one-mile": "mile",
}
COMPETITORS = {
    "Hongmiao GAO": "Gao Hongmiao",
    "Junxia WANG": "Wang Junxia",
    "Nike/Bowerman Track Club": "the Bowerman Track Club",
    "Soviet Union": "the Soviet Union",
    "Sydney MCLAUGHLIN": "Sydney McLaughlin",
    "United States": "the United States",
    "United States Blue": "a United States team",
    "Wayde VAN NIEKERK": "Wayde van Niekerk",
}


def seconds(mark: str) -> Decimal:
    """Read [h:][m:]s. A final "h" marks a hand-timed result."""
    parts = reversed(mark.removesuffix("h").split(":"))
    return sum((Decimal(part) * 60**power for power, part in enumerate(parts)), Decimal(0))


def event_name(event: str) -> str:
    name = EVENTS.get(event, event.replace("-", " "))
    if name.endswith("kilometres"):
        return f"{name} on the road"
    return name.replace("0000 ", "0,000 ")


def questions(facts: Path) -> Iterator[Question]:
    for row in read_rows(facts / "athletics_bests.csv"):
        sex, event, mark = row["sex"], row["event"], row["mark"]
        if (sex, event) in DOUBTFUL:
            continue
        who = COMPETITORS.get(row["competitor"], row["competitor"].title())
        he, his = ("he", "his") if sex == "men" else ("she", "her")
        if event.endswith("athlon"):
            ask, unit = f"How many points did {he} score?", "points"
        elif event.endswith(("high-jump", "vault")):
            ask, unit = f"What height did {he} clear, in metres?", "metres"
        elif event.endswith(("jump", "throw", "put")):
            ask, unit = f"What was {his} distance, in metres?", "metres"
        else:
            ask, unit = f"What was {'the' if 'relay' in event else his} time, in seconds?", "seconds"
        text = f"In {row['date'][-4:]}, {who} set a world best in the {sex}'s {event_name(event)}. {ask}"
        answer = seconds(mark) if unit == "seconds" else Decimal(mark)
        yield Question(text, answer, unit, "athletics", SOURCE)
