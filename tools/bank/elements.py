"""Extremes among the chemical elements and their families."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal

from .question import Question, package_folder, ranked

SOURCE = "mendeleev 1.4.0"

# Radioactive elements are left out: many of their figures are predictions. So are the melting and boiling
# points of elements that have several forms or that sublime. The database files lutetium under the
# transition metals, but most people count it as a lanthanide.
QUERY = """
    SELECT name, density, thermal_conductivity, abundance_crust, atomic_weight, melting_point, boiling_point,
           CASE name WHEN 'Lutetium' THEN 9 ELSE series_id END AS series_id
    FROM elements LEFT JOIN phasetransitions AS phases
        ON phases.atomic_number = elements.atomic_number AND allotrope IS NULL
    WHERE NOT is_radioactive
"""
METALS = {3, 4, 7, 8, 9}
FAMILIES = {
    "stable metal": METALS,
    "stable noble gas": {2},
    "stable alkali metal": {3},
    "stable alkaline earth metal": {4},
    "stable halogen": {6},
    "stable lanthanide": {9},
}
# column: (its name in a question, unit, what is asked)
MEASURES = {
    "melting_point": ("melting point", "kelvin", "At what temperature does it melt"),
    "boiling_point": ("boiling point", "kelvin", "At what temperature does it boil"),
    "density": (
        "density",
        "grams per cubic centimetre",
        "What is its density at room temperature and pressure",
    ),
    "atomic_weight": ("atomic weight", "daltons", "What is the average mass of its atoms"),
    "thermal_conductivity": (
        "thermal conductivity",
        "watts per metre per kelvin",
        "What is that conductivity",
    ),
}
# Helium, not neon, is the last to freeze (under pressure); handbooks differ on which metal boils highest.
DOUBTFUL = {("Neon", "melting_point"), ("Rhenium", "boiling_point"), ("Tungsten", "boiling_point")}
SPELLINGS = {"Aluminum": "Aluminium", "Cesium": "Caesium"}


def rounded(value: float) -> Decimal:
    return Decimal(f"{value:.6g}")


def extremes(rows: list[sqlite3.Row]) -> Iterator[Question]:
    asked = set(DOUBTFUL)
    for family, series in FAMILIES.items():
        for column, (measure, unit, ask) in MEASURES.items():
            members = [row for row in rows if row["series_id"] in series and row[column]]
            rising = sorted((row[column], row["name"]) for row in members)
            ends = {"highest": rising[::-1], "lowest": rising}
            depth = 2 if series == METALS else 1
            if column == "thermal_conductivity":
                # The poor conductors lie too close together to rank.
                ends, depth = {"highest": rising[::-1]}, 3 if series == METALS else 0
            elif column == "atomic_weight" and series == METALS:
                continue
            for superlative, order in ends.items():
                for place, (value, name) in enumerate(order[:depth]):
                    if (name, column) in asked:
                        continue
                    asked.add((name, column))
                    claim = f"the {ranked(place, superlative)} {measure} of any {family}"
                    text = f"{SPELLINGS.get(name, name)} has {claim}. {ask}, in {unit}?"
                    yield Question(text, rounded(value), unit, "elements", SOURCE)


def commonest(rows: list[sqlite3.Row]) -> Iterator[Question]:
    order = sorted(((row["abundance_crust"] or 0, row["name"]) for row in rows), reverse=True)
    for place, (milligrams, name) in enumerate(order[:5]):
        text = (
            f"{SPELLINGS.get(name, name)} is the {ranked(place, 'commonest')} element in the Earth's crust "
            "by mass. How many grams of it does an average kilogram of the crust hold?"
        )
        yield Question(text, rounded(milligrams) / 1000, "grams", "elements", SOURCE)


def questions() -> list[Question]:
    path = package_folder("mendeleev") / "elements.db"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        rows = database.execute(QUERY).fetchall()
    return [*extremes(rows), *commonest(rows)]
