"""Each country's longest runway and highest airport, kept only where a second figure in the data agrees."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from .factbook.entries import with_article
from .question import Question, package_folder, read_rows

SOURCE = "OurAirports, October 2022"
EARTH_RADIUS_FEET = 20_902_000
PAVED = re.compile(r"asp|con|pem|bit|pav|tar|mac|hard", re.IGNORECASE)
MAJOR = {"large_airport", "medium_airport"}
# Areas that are not countries, or whose extent is disputed.
LEFT_OUT = {"AQ", "BQ", "EH", "IO", "PS", "SH", "UM", "XK"}
# The data lag behind new runways there, or misname the airport.
DOUBTFUL_RUNWAYS = {"AL", "BJ", "CL", "GY", "KY", "TL"}
# The airport's flights were suspended, or it lies in a disputed area.
DOUBTFUL_HEIGHTS = {"AU", "CY", "EC", "PH"}
RENAMED = {"Pierre Van Ryneveld Airport": "Upington Airport"}
NAMES = {
    "CD": "Democratic Republic of the Congo",
    "CG": "Republic of the Congo",
    "CZ": "Czechia",
    "MK": "North Macedonia",
    "MM": "Myanmar",
    "SZ": "Eswatini",
}

Row = dict[str, str]


def length_agrees(runway: Row) -> bool:
    """Whether the distance between the runway's two ends is within 3% of its stated length."""
    ends = [runway[f"{end}_{axis}_deg"] for end in ("le", "he") for axis in ("latitude", "longitude")]
    if not all(ends):
        return False
    north, east, other_north, other_east = (math.radians(float(degrees)) for degrees in ends)
    feet = EARTH_RADIUS_FEET * math.hypot(north - other_north, (east - other_east) * math.cos(north))
    return math.isclose(feet, int(runway["length_ft"]), rel_tol=0.03)


def height_agrees(airport: Row, runways: list[Row]) -> bool:
    """Whether the highest runway end is within 3% of the airport's stated elevation."""
    ends = [runway[f"{end}_elevation_ft"] for runway in runways for end in ("le", "he")]
    heights = [int(end) for end in ends if end]
    return bool(heights) and math.isclose(max(heights), int(airport["elevation_ft"]), rel_tol=0.03)


def readable(airport: Row) -> bool:
    """Leaves out strips, and names with alternatives, brackets or abbreviations run together."""
    return airport["type"] in MAJOR and bool(re.fullmatch(r"[\w .'\u2013-]+ (Airport|Base)", airport["name"]))


def longest_runway(country: str, airports: list[Row], runways: dict[str, list[Row]]) -> Iterator[Question]:
    # Runways of every surface compete, since the surface is often unknown.
    rivals = [(airport, runway) for airport in airports for runway in runways[airport["id"]]]
    rivals = [(airport, runway) for airport, runway in rivals if runway["length_ft"]]
    if not rivals:
        return
    airport, runway = max(rivals, key=lambda pair: int(pair[1]["length_ft"]))
    # Runways built to one round number of metres differ by a foot or two; a slightly larger lead is unsure.
    runner_up = max((int(theirs["length_ft"]) for other, theirs in rivals if other is not airport), default=0)
    lead = int(runway["length_ft"]) - runner_up
    if readable(airport) and PAVED.match(runway["surface"]) and length_agrees(runway) and not 2 < lead <= 15:
        longest = "joint-longest" if lead <= 2 else "longest"
        text = (
            f"As of 2022, {airport['name']} had the {longest} paved runway in {country}. "
            "How long was that runway, in feet?"
        )
        yield Question(text, Decimal(runway["length_ft"]), "feet", "airports", SOURCE)


def highest_airport(country: str, airports: list[Row], runways: dict[str, list[Row]]) -> Iterator[Question]:
    rivals = [each for each in airports if each["scheduled_service"] == "yes" and each["elevation_ft"]]
    if len(rivals) < 3:
        return
    airport = max(rivals, key=lambda each: int(each["elevation_ft"]))
    # The flag for scheduled flights is often stale, so no higher airport may even have an airline code.
    if any(each["iata_code"] and int(each["elevation_ft"] or 0) > int(airport["elevation_ft"]) for each in airports):
        return
    if readable(airport) and int(airport["elevation_ft"]) >= 300 and height_agrees(airport, runways[airport["id"]]):
        text = (
            f"As of 2022, {airport['name']} was the highest airport with scheduled flights in {country}. "
            "How many feet above sea level is it?"
        )
        yield Question(text, Decimal(airport["elevation_ft"]), "feet", "airports", SOURCE)


def questions() -> list[Question]:
    folder = package_folder("ourairports") / "data"
    runways, airports = defaultdict(list), defaultdict(list)
    for runway in read_rows(folder / "runways.csv.gz"):
        if runway["closed"] == "0":
            runways[runway["airport_ref"]].append(runway)
    for airport in read_rows(folder / "airports.csv.gz"):
        if airport["type"].endswith("_airport"):
            airport["name"] = RENAMED.get(airport["name"], " ".join(airport["name"].split()))
            airports[airport["iso_country"]].append(airport)
    found: list[Question] = []
    for row in read_rows(folder / "countries.csv.gz"):
        own = airports[row["code"]]
        # Where there are only one or two airports, the longest runway is no record.
        if row["code"] not in LEFT_OUT and len(own) >= 3:
            country = with_article(NAMES.get(row["code"], row["name"]))
            if row["code"] not in DOUBTFUL_RUNWAYS:
                found += longest_runway(country, own, runways)
            if row["code"] not in DOUBTFUL_HEIGHTS:
                found += highest_airport(country, own, runways)
    return found
