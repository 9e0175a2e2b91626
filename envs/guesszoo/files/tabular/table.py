"""The one table reader: CSV, TSV, JSON and xlsx, as people really save them."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from guesszoo.errors import InputError
from guesszoo.files.mistakes import Mistakes
from guesszoo.files.tabular.delimited import read_delimited
from guesszoo.files.tabular.number_style import blank_cell, read_numbers
from guesszoo.files.tabular.rows import MAX_CELL, Grid, Unreadable, Wanted
from guesszoo.files.text import decode, read_bytes, unfenced
from guesszoo.messages import plain, quoted

_SUMMARIES = ("total", "totals", "grand total", "subtotal", "sum", "average", "mean")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')
# As in a file of JavaScript or Python: `const quiz = [...];`
_ASSIGNMENT = re.compile(r"\s*+(?:export default|(?:export +)?(?:(?:const|let|var) +)?[\w.$]++ *=)\s*+(?=[\[{])")


class Table:
    """The columns that were asked for, row by row in file order. `"unit" in table` tests for one."""

    def __init__(
        self, grid: Grid, numbers: Collection[str], filled: Collection[str] = (), largest: float = math.inf
    ) -> None:
        self._grid = grid
        self.lines = grid.lines
        """The line on which each row starts, from 1; in a workbook, the row's number."""
        self.format = grid.format
        """The format and encoding, in words."""
        self.notes = grid.notes
        """All that was skipped or assumed, as sentences that are safe to print."""
        for column, cells in grid.columns.items():
            if Unreadable in map(type, cells) or max(map(len, cells)) > MAX_CELL:
                self._blame_unreadable(column, cells)
            if column in filled and column not in numbers:
                self._blame_blanks(column, (row for row, cell in enumerate(cells) if not cell.strip()))
        self._numbers = read_numbers(grid, [column for column in grid.columns if column in numbers], filled)
        for column, values in self._numbers.items():
            for row in np.flatnonzero(np.abs(values) > largest).tolist():
                grid.blame(
                    row,
                    f"the {column} {values[row]:g} is beyond the limit of {largest:g} either side of zero; "
                    "write it in a larger unit",
                )
        grid.mistakes.refuse()

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self._grid.columns

    def where(self, row: int) -> str:
        """The file and line of a row (counted from 0), to start a message with."""
        return self._grid.where(row)

    def text(self, column: str, *, blank: bool = True) -> list[str]:
        """A column without surrounding spaces. An absent optional column is all blank."""
        cells = [cell.strip() for cell in self._grid.columns.get(column, [""] * len(self))]
        if not blank and not all(cells):
            self.refuse((row for row, cell in enumerate(cells) if not cell), lambda row: blank_cell(column))
        return cells

    def numbers(self, column: str, *, blank: bool = False) -> NDArray[np.float64]:
        """One of the `numbers` columns, finite but for blanks, which are NaN if they are allowed."""
        values = self._numbers[column].copy() if column in self else np.full(len(self), math.nan)
        if not blank:
            self.refuse(np.flatnonzero(np.isnan(values)).tolist(), lambda row: blank_cell(column))
        return values

    def refuse(self, rows: Iterable[int], mistake: Callable[[int], str]) -> None:
        """If there are any such rows, raise an error that counts them and words the first few."""
        mistakes = Mistakes(self._grid.name)
        for row in rows:
            mistakes.add(row, f"{self.where(row)}: {mistake(row)}")
        mistakes.refuse()

    def _blame_blanks(self, column: str, rows: Iterable[int]) -> None:
        for row in rows:
            self._grid.blame(row, blank_cell(column))

    def _blame_unreadable(self, column: str, cells: list[str]) -> None:
        for row, cell in enumerate(cells):
            if isinstance(cell, Unreadable):
                self._grid.blame(row, f"the {column} is {cell}")
            elif len(cell) > MAX_CELL:
                self._grid.blame(row, f"the {column} is too long; the limit is {MAX_CELL:,} characters")


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    numbers: Collection[str] = (),
    filled: Collection[str] = (),
    largest: float = math.inf,
) -> Table:
    """Read the named columns (in lower case) of a file whose format is told from its contents.

    `numbers` says which of them hold numbers. They are read together, since any one may show whether
    the file's decimal mark is a point or a comma. A table has at least one row.
    A blank in a `filled` column, or a number beyond `largest`, is counted with the file's other mistakes.
    """
    grid = _read_grid(path, Wanted(tuple(required), tuple(optional), tuple(numbers)))
    if not grid.lines:
        grid.mistakes.refuse()
        raise InputError(f"{grid.name}: there are no rows below the header")
    # Only a lone label: "total" may well be a category, or a group with rows of its own.
    labels = [cells[-1].strip() for name, cells in grid.columns.items() if name not in numbers]
    label = " ".join(each for each in labels if any(map(str.isalpha, each)))
    if label.lower().rstrip(":") in _SUMMARIES:
        grid.blame(len(grid.lines) - 1, f"{quoted(label)} looks like a spreadsheet's summary row; delete the row")
    return Table(grid, numbers, filled, largest)


def _read_grid(path: str | Path, wanted: Wanted) -> Grid:
    # The JSON and workbook readers are imported on demand, to keep the first step of a game quick.
    data, name = read_bytes(path), plain(path)
    if data.startswith(b"PK\x03\x04"):
        from guesszoo.files.tabular.xlsx import read_xlsx

        return read_xlsx(data, name, wanted)
    text, encoding = decode(data, name)
    del data
    text = unfenced(text)
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty")
    if assignment := _ASSIGNMENT.match(text):
        text = "\n" * assignment[0].count("\n") + text[assignment.end() :].rstrip().removesuffix(";")
    named_json = Path(path).suffix.lower() in (".json", ".jsonl") and re.match(r"\s*[\[{/]", text)
    if assignment or named_json or _JSON_START.match(text):
        from guesszoo.files.tabular.json_table import read_json

        grid = read_json(text, name, encoding, wanted)
        grid.notes += [f"{quoted(assignment[0].strip())}, before the JSON, is skipped"] if assignment else []
        return grid
    return read_delimited(text, name, encoding, wanted)
