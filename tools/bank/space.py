"""Extremes among the eight planets, and the largest moons."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from .question import Question, ranked, read_rows

SOURCE = "NASA and JPL fact sheets, 2019"

# column: (unit, factor to that unit, what is asked, the claim for the top, the claim for the bottom)
MEASURES = {
    "diameter": (
        "kilometres", 1, "What is its diameter at the equator",
        "is the {}largest planet in the Solar System", "is the {}smallest planet in the Solar System",
    ),
    "density": (
        "kilograms per cubic metre", 1, "What is its mean density",
        "is the {}densest planet in the Solar System", "has the {}lowest density of the eight planets",
    ),
    "escape_velocity": (
        "kilometres per second", 1, "What is that velocity",
        "has the {}highest escape velocity of the eight planets",
        "has the {}lowest escape velocity of the eight planets",
    ),
    "length_of_day": (
        "hours", 1, "How long is it from one noon to the next",
        "has the {}longest solar day of the eight planets",
        "has the {}shortest solar day of the eight planets",
    ),
    "distance_from_sun": (
        "kilometres", 10**6, "What is its mean distance from the Sun",
        "is the {}farthest planet from the Sun", "is the {}closest planet to the Sun",
    ),
    "orbital_period": (
        "days", 1, "How long is its year",
        "has the {}longest year of the eight planets", "has the {}shortest year of the eight planets",
    ),
    "orbital_velocity": (
        "kilometres per second", 1, "What is its mean orbital speed",
        "is the {}fastest planet in its orbit around the Sun",
        "is the {}slowest planet in its orbit around the Sun",
    ),
}  # fmt: skip
# How far down each planet's moons the order is certain.
MOONS = {"Mars": 2, "Jupiter": 4, "Saturn": 7, "Uranus": 5, "Neptune": 2, "Pluto": 1}


def planets(facts: Path) -> Iterator[Question]:
    rows = [row for row in read_rows(facts / "planets.csv") if row["planet"] != "Pluto"]
    for column, (unit, factor, ask, top, bottom) in MEASURES.items():
        rising = sorted((Decimal(row[column]) * factor, row["planet"]) for row in rows)
        for claim, order in ((top, rising[::-1]), (bottom, rising)):
            for place, (answer, planet) in enumerate(order[:2]):
                named = "Earth days" if unit == "days" else unit
                text = f"{planet} {claim.format(ranked(place, ''))}. {ask}, in {named}?"
                yield Question(text, answer, unit, "space", SOURCE)


def moons(facts: Path) -> Iterator[Question]:
    rows = read_rows(facts / "moons.csv")
    for planet, count in MOONS.items():
        own = [(row["radius"].partition("±"), row["name"]) for row in rows if row["planet"] == planet]
        order = sorted(((Decimal(size), error, name) for (size, _, error), name in own), reverse=True)
        for place, (radius, error, name) in enumerate(order[:count]):
            if not error or Decimal(error) > radius / 20:
                continue
            claim = f"the {ranked(place, 'largest')} moon of {planet}"
            if len(order) == 2:
                claim = f"the {'smaller' if place else 'larger'} of the two moons of {planet}"
            text = f"{name} is {claim}. What is its mean radius, in kilometres?"
            yield Question(text, radius, "kilometres", "space", SOURCE)


def questions(facts: Path) -> list[Question]:
    return [*planets(facts), *moons(facts)]
