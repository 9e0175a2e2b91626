"""The largest and second-largest urban areas of each country."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ..question import Question, number, ranked
from .entries import NUMBER, SOURCE, Entries, places

CITY = re.compile(rf"({NUMBER})(?: million)? ([^\d,;(]+)")
# The Factbook lists the capital and the big cities only, so a small capital need not be the largest town.
SMALLEST = 60_000
# The order depends on where the city limits are drawn, or the city is the whole territory.
DOUBTFUL = {
    "as", "bl", "bn", "bx", "ce", "cm", "ek", "ga", "gh", "gq", "hk", "it", "ku", "mc", "mp", "mt", "mz",
    "qa", "sn", "td", "tw", "wz",
}  # fmt: skip
DOUBTFUL_SECOND = {
    "ae", "ao", "cg", "ci", "fr", "gm", "id", "is", "iv", "iz", "ks", "kz", "ly", "mo", "my", "ni", "nz",
    "pl", "rp", "sf", "so", "su", "sz", "th", "tz", "uk", "ym",
}  # fmt: skip
NAMES = {
    "Asuncion": "Asunción", "Bogota": "Bogotá", "Dar Es Salaam": "Dar es Salaam", "Djibouti": "Djibouti City",
    "Krakow": "Kraków", "Lome": "Lomé", "Luxembourg": "Luxembourg City", "Male": "Malé",
    "Medellin": "Medellín", "Mombassa": "Mombasa", "New Delhi": "Delhi", "Noumea": "Nouméa",
    "Port-Au-Prince": "Port-au-Prince", "Rangoon": "Yangon", "San Jose": "San José", "Sao Tome": "São Tomé",
    "Tarawa": "South Tarawa", "Valparaiso": "Valparaíso",
}  # fmt: skip


def cities(text: str) -> list[tuple[Decimal, str, str]]:
    """(people, name, year), largest first. A figure's year is the next one in the text."""
    found = []
    for match in CITY.finditer(text):
        year = re.search(r"\((20\d\d)\)", text[match.end() :])
        name = match[2].strip()
        name = name.title() if name.isupper() else name
        # "872,000 million" and "1.454" both occur: the form of the figure tells its scale, not the word.
        people = number(match[1]) * (10**6 if "." in match[1] else 1)
        if year:
            found.append((people, NAMES.get(name, name), year[1]))
    return sorted(found, reverse=True)


def questions(entries: Entries) -> Iterator[Question]:
    for entry in places(entries):
        if entry.code in DOUBTFUL:
            continue
        order = cities(entry["People and Society/Major urban areas - population"])
        for place, (people, name, year) in enumerate(order[: 1 if entry.code in DOUBTFUL_SECOND else 2]):
            if people >= SMALLEST:
                text = (
                    f"By the World Factbook's count, {name} was the {ranked(place, 'largest')} urban area in "
                    f"{entry.name} in {year}. How many people lived there?"
                )
                yield Question(text, people, "people", "cities", SOURCE)
