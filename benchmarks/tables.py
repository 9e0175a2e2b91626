"""Markdown tables."""

from collections.abc import Iterable, Sequence

Table = list[list[str]]  # the header first


def as_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|".join("---:" if "steps/s" in name.lower() or name == "Ratio" else "---" for name in header)
    first, *others = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
    return "".join([first, f"|{rule}|\n", *others])


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(as_markdown(header, rows), flush=True)


def show(heading: str, table: Table) -> None:
    print(f"## {heading}\n")
    print_table(table[0], table[1:])
