"""Markdown tables, printed or put into a page of the manual."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

Table = list[list[str]]  # the header first


def as_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|".join("---:" if name in ("Steps/s", "Ratio") else "---" for name in header)
    first, *others = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
    return "".join([first, f"|{rule}|\n", *others])


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(as_markdown(header, rows), flush=True)


def show(heading: str, table: Table, page: Path | None) -> None:
    """Print a table, and put it in place of the first one under that heading of the page."""
    print(f"## {heading}\n")
    print_table(table[0], table[1:])
    if page:
        text = page.read_text("utf-8")
        if not (old := re.search(rf"^## {re.escape(heading)}\n(?:[^|#\n].*\n|\n)*((?:\|.*\n)+)", text, re.MULTILINE)):
            raise SystemExit(f"{page} has no table under the heading {heading!r}")
        page.write_text(text[: old.start(1)] + as_markdown(table[0], table[1:]) + text[old.end(1) :], "utf-8")
