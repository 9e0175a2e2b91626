"""The countries that lead the world, Africa or South America on some measure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..question import Question, number, opening, ranked
from .entries import NUMBER, SOURCE, Entries, Entry, places

# The other continents' lists depend on where Russia, Turkey and the islands are put.
REGIONS = {"the world": "", "Africa": "africa", "South America": "south-america"}

# Vatican City is given an area of 0 and a population of 1,000.
ROUNDED = {"vt"}
FIGURE = re.compile(rf"({NUMBER})(?![\d,])(?: (million|billion))?")
SCALES = {None: 1, "million": 10**6, "billion": 10**9}


@dataclass(frozen=True)
class Measure:
    field: str
    unit: str
    # {rank} is "second-" and so on, {region} is where the country leads, {year} is the figure's own year.
    wording: str
    # How many places to ask of the world's order, and of a continent's.
    depth: int = 3
    continent_depth: int = 1
    lowest: bool = False


AREA = "What is its total area, in square kilometres?"
PEOPLE = "How many people lived there?"
MEASURES = [
    Measure("Geography/Area/total", "square kilometres",
            "{name} is the {rank}largest country in {region}. " + AREA, depth=2, continent_depth=5),
    Measure("Geography/Area/total", "square kilometres",
            "{name} is the {rank}smallest country in {region}. " + AREA, depth=7, lowest=True),
    Measure("Geography/Coastline", "kilometres",
            "By the World Factbook's measure, "
            "{name} has the {rank}longest coastline of any country in {region}. "
            "How long is it, in kilometres?", depth=1),
    Measure("Geography/Land boundaries/total", "kilometres",
            "{name} has the {rank}greatest total length of land borders of any country in {region}. "
            "What is that length, in kilometres?", depth=2),
    Measure("People and Society/Population/total", "people",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}largest population of any country in {region}. " + PEOPLE,
            depth=10, continent_depth=5),
    Measure("People and Society/Population/total", "people",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}smallest population of any country in {region}. " + PEOPLE,
            depth=1, lowest=True),
    Measure("People and Society/Median age/total", "years",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}oldest population of any country in {region}. "
            "What was its median age, in years?", depth=2),
    Measure("People and Society/Median age/total", "years",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}youngest population of any country in {region}. "
            "What was its median age, in years?", depth=1, lowest=True),
    Measure("People and Society/Life expectancy at birth/total population", "years",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}highest life expectancy at birth of any country in {region}. "
            "What was it, in years?", depth=1),
    Measure("Transportation/Airports", "airports",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}largest number of airports and airfields of any country in {region}. "
            "How many airports and airfields did it have?"),
    Measure("Transportation/Railways/total", "kilometres",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}longest railway network of any country in {region}. "
            "How long was it, in kilometres?", continent_depth=0),
    Measure("People and Society/Total fertility rate", "children",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}highest fertility rate of any country in {region}. "
            "How many children was that per woman?", depth=1),
    Measure("Energy/Petroleum/crude oil estimated reserves", "barrels",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}largest reserves of crude oil of any country in {region}. "
            "How many barrels were they estimated at?", depth=5),
    Measure("Transportation/Merchant marine/total", "ships",
            "By the World Factbook's figures for {year}, "
            "{name} had the {rank}largest merchant fleet in {region} by number of vessels. "
            "How many ships flew its flag?", depth=4),
]  # fmt: skip


def independent(entry: Entry) -> bool:
    return bool(entry["Government/Independence"]) and not entry["Government/Dependency status"]


def questions(entries: Entries) -> Iterator[Question]:
    countries = [entry for entry in places(entries) if independent(entry)]
    for measure in MEASURES:
        figures = [(FIGURE.match(entry[measure.field]), entry) for entry in countries]
        order = [(number(match[1]) * SCALES[match[2]], entry) for match, entry in figures if match]
        order.sort(key=lambda pair: pair[0], reverse=not measure.lowest)
        asked: set[str] = set()
        for region, folder in REGIONS.items():
            rivals = [pair for pair in order if folder in ("", pair[1].region)]
            for place, (figure, entry) in enumerate(rivals[: measure.continent_depth if folder else measure.depth]):
                year = re.search(r"\((20\d\d)", entry[measure.field])
                tied = sum(other == figure for other, _ in rivals) > 1
                if entry.code in asked | ROUNDED or tied or ("{year}" in measure.wording and not year):
                    continue
                asked.add(entry.code)
                text = measure.wording.format(
                    name=entry.name, rank=ranked(place, ""), region=region, year=year and year[1]
                )
                yield Question(opening(text), figure, measure.unit, "countries", SOURCE)
