"""Turns the entries of a TOML file into questions. README.md describes the entries."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from string import Template
from typing import Any

from .sources import SourceError

SCOPES = ("outright", "class", "holder", "other", "spare")
_DEFAULTS = {"where": "TRUE", "top": "NULL", "per": "NULL", "place": "1", "keep": "TRUE", "scope": "outright"}
_QUERY = """
    SELECT * FROM (
        SELECT *, {answer} AS asked, {per} AS part, rank() OVER (PARTITION BY {per} ORDER BY {top} DESC) AS place
        FROM {table} WHERE {where}
    ) WHERE place = {place} AND ({keep})
"""


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    unit: str
    category: str
    source: str
    spread: str
    scope: str
    evidence: str = field(compare=False)  # the source row, for checking


def read_entries(document: dict[str, Any], database: sqlite3.Connection) -> Iterator[Question]:
    for name, query in document.get("views", {}).items():
        database.execute(f"CREATE TEMP TABLE {name} AS {query}")
    for entry in document["ask"]:
        for line in _lines(entry.get("each")):
            settings = {key: str(value) for key, value in (_DEFAULTS | document["defaults"] | entry | line).items()}
            settings = {key: Template(value).safe_substitute(settings) for key, value in settings.items()}
            try:
                yield from _ask(settings, database)
            except (sqlite3.Error, KeyError, SourceError) as error:
                raise SourceError(f"{settings['text']}: {error}") from error


def _lines(table: str | None) -> list[dict[str, str]]:
    if table is None:
        return [{}]
    header, *lines = (line.split(" | ") for line in table.strip().splitlines())
    for line in lines:
        if len(line) != len(header):
            raise SourceError(f"{line} does not have the cells {header}")
    return [dict(zip(header, line, strict=True)) for line in lines]


def _ask(settings: dict[str, str], database: sqlite3.Connection) -> list[Question]:
    """One question, or one for each group that `per` makes. A group whose top place is in doubt is left out."""
    groups = defaultdict(set)
    for row in database.execute(_QUERY.format_map(settings)):
        groups[row["part"]].add(_worded(settings, dict(row)))
    questions = [question for group in groups.values() if len(group) == 1 for question in group]
    if not questions:
        raise SourceError(f"no single row answers it: {[each.evidence for each in groups[None]][:4]}")
    return questions


def _worded(settings: dict[str, str], row: dict[str, Any]) -> Question:
    if not isinstance(row["asked"], int | float) or row["asked"] <= 0:
        raise SourceError(f"the answer is not a positive number in {row}")
    if settings["scope"] not in SCOPES:
        raise SourceError(f"the scope must be one of {SCOPES}")
    cells = {column: cell for column, cell in row.items() if cell is not None}
    text = settings["text"].format_map(cells)
    return Question(
        text=text[0].upper() + text[1:],
        answer=f"{Decimal(format(row['asked'], '.12g')).normalize():f}",
        unit=settings["unit"],
        category=settings["category"],
        source=settings["source"],
        spread=settings["spread"],
        scope=settings["scope"],
        evidence=", ".join(map(str, cells.values())),
    )
