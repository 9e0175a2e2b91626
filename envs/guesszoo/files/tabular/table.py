"""The one table reader: CSV, TSV, JSON and xlsx, as people really save them."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from guesszoo.errors import InputError
from guesszoo.files.mistakes import refuse_mistakes
from guesszoo.files.numerals import Numeral, read_numeral, tidy
from guesszoo.files.tabular.formats import MAX_CELL, MAX_COLUMNS, MAX_ROWS, Unreadable, too_many_rows
from guesszoo.files.tabular.header import Header
from guesszoo.files.tabular.numbers import (
    ambiguous,
    marks_shown,
    read_number,
    split_by_comma,
    usual_with_point,
    value_under,
)
from guesszoo.messages import name_key, plain, quoted

_SUMMARIES = ("total", "totals", "grand total", "subtotal", "sum", "average", "mean")
_QUOTE = "put quotes around a value that holds the separator"


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    numbers: Collection[str] = (),
    filled: Collection[str] = (),
    largest: float = math.inf,
) -> "Table":
    """Read the named columns (in lower case) of a file with at least one row. All its mistakes are refused at once.

    `numbers` says which columns hold numbers, of a size up to `largest`, and `filled` which may have no blanks.
    """
    table = Table(path, required, optional, numbers)
    for column in filled:
        table.blame_blanks(column)
    for column in numbers:
        for row in np.flatnonzero(np.abs(table.numbers(column, blank=True)) > largest).tolist():
            table.blame(row, f"the {column} is beyond the limit of {largest:g} either side of zero; use a larger unit")
    table.refuse()
    return table


class Table:
    """The columns that were asked for, row by row in file order. `"unit" in table` tests for one."""

    def __init__(self, path: str | Path, required: Sequence[str], optional: Sequence[str], numbers: Collection[str]):
        self._header = header = Header(path, required, optional)
        self._sheet, self._places, headings = header.sheet, header.places, header.headings
        self.format = header.sheet.format  # with the encoding, in words
        self.notes = header.notes  # all that was skipped or assumed, safe to print
        self.lines: list[int] = []  # where each row starts, from 1
        self._mistakes: list[tuple[int, str]] = []
        numeric = [column for column in self._places if column in numbers]
        # A number's second half may be in the next column, and any column's numbers may show the decimal mark.
        beside = {self._places[column] + 1 for column in numeric} - {self._places[column] for column in numeric}
        self._cells: dict[int, list[str]] = {place: [] for place in {*self._places.values(), *beside}}
        first_rows = self._read_rows(headings)
        if not self.lines:
            self.refuse()
            raise InputError(f"{self._header.name}: there are no rows below the header")
        for column in numeric:
            if self._sheet.delimiter == "," and (place := self._places[column] + 1) in beside and place < len(headings):
                self._blame_splits(column, headings[place].strip(), self._cells[place])
        self._numbers = self._read_numbers(numeric, first_rows)
        # Only a lone label: "total" may well be a category, or a group with rows of its own.
        labels = [self._column(column)[-1].strip() for column in self._places if column not in numbers]
        label = " ".join(each for each in labels if any(map(str.isalpha, each)))
        if label.lower().rstrip(":") in _SUMMARIES:
            self.blame(-1, f"{quoted(label)} looks like a spreadsheet's summary row; delete the row")

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self._places

    def where(self, row: int) -> str:
        """The file and line of a row (counted from 0), to start a message with."""
        return f"{self._header.name}, {self._sheet.row_word} {self.lines[row]}"

    def text(self, column: str, *, blank: bool = True) -> list[str]:
        """A column without surrounding spaces. An absent optional column is all blank."""
        if not blank:
            self.blame_blanks(column)
            self.refuse()
        return [cell.strip() for cell in self._column(column)]

    def names(self, column: str, *, blank: bool = True) -> list[str]:
        """As `text`, but all the spellings of a name become the one that comes first."""
        cells, first = self.text(column, blank=blank), dict[str, str]()
        spellings = {cell: first.setdefault(name_key(cell), cell) for cell in dict.fromkeys(cells)}
        return [spellings[cell] for cell in cells]

    def numbers(self, column: str, *, blank: bool = False) -> NDArray[np.float64]:
        """One of the `numbers` columns, finite but for blanks, which are NaN if they are allowed."""
        if not blank:
            self.blame_blanks(column)
            self.refuse()
        return np.array(self._numbers.get(column, [math.nan] * len(self)))

    def blame(self, row: int, mistake: str) -> None:
        """Count a mistake, for `refuse`."""
        self._mistakes.append((self.lines[row], mistake))

    def blame_blanks(self, column: str) -> None:
        blank = np.isnan(self._numbers[column]) if column in self._numbers else [not cell for cell in self.text(column)]
        for row in np.flatnonzero(blank).tolist():
            self.blame(row, f"the {column} is blank or missing; fill it in or delete the row")

    def refuse(self) -> None:
        """Raise an error if any mistakes were counted."""
        mistakes = [f"{self._sheet.row_word} {line}: {mistake}" for line, mistake in sorted(self._mistakes)]
        refuse_mistakes(mistakes, f"{self._header.name}, ")

    def _column(self, column: str) -> list[str]:
        return self._cells[self._places[column]] if column in self else [""] * len(self)

    def _read_rows(self, headings: list[str]) -> list[list[str]]:
        """Sort the cells into their columns, and return the first rows whole."""
        width = max(place for place, heading in enumerate(headings) if heading.strip()) + 1
        first_rows: list[list[str]] = []
        skipped, fitting, shifted = Counter[str](), False, []
        for line, cells in self._header.rows:
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                raise self._header.error(line, f"too many columns; the limit is {MAX_COLUMNS:,}")
            if not "".join(cells).strip():
                skipped["empty rows"] += 1
                continue
            if surplus := " ".join(cells[width:]).strip():
                self._mistakes.append((line, f"more cells than the header, with {quoted(surplus)} left over; {_QUOTE}"))
                continue
            # An unquoted 1,234 may have pushed nothing but a blank off the end.
            fitting |= len(cells) == len(headings)
            if len(cells) > len(headings) and self._sheet.delimiter == "," and re.search(r"\d\0\d", "\0".join(cells)):
                shifted.append((line, f"more cells than the other rows; {_QUOTE}, or else delete the last comma"))
            cells += [""] * (width + 1 - len(cells))
            if self._header.repeats_in(line, cells):
                skipped["repeats of the header"] += 1
                continue
            if len(self.lines) == MAX_ROWS:
                raise too_many_rows(self._header.name)
            self.lines.append(line)
            for place, column in self._cells.items():
                column.append(cells[place])
            if len(first_rows) < 1000:
                first_rows.append(cells)
        self._mistakes += shifted if fitting else []
        self.notes += [f"{what} skipped: {count:,}" for what, count in skipped.items()]
        for name in self._places:
            for row, cell in enumerate(cells := self._column(name)):
                if isinstance(cell, Unreadable) or len(cell) > MAX_CELL:
                    problem = cell if isinstance(cell, Unreadable) else f"over the limit of {MAX_CELL:,} characters"
                    self.blame(row, f"the {name} is {problem}")
                    cells[row] = "1"  # so that it is not blamed again, for being no number
        return first_rows

    def _blame_splits(self, column: str, heading: str, neighbours: list[str]) -> None:
        pairs = {}
        for row, (left, right) in enumerate(zip(self._column(column), neighbours, strict=True)):
            if right[:1].isdigit():
                pair, line = f"{left.strip()},{right.strip()}", self._sheet.lines[self.lines[row] - 1]
                if pair in line or line.count('"') % 2:  # or the row goes on in the next line
                    pairs[row] = pair
        split, own = split_by_comma(heading, neighbours, pairs)
        self.notes += [
            f"column {quoted(heading)} holds numbers, so {quoted(pairs[row])} is two cells" for row in own[:1]
        ]
        beside = plain(heading.lower()[:30]) or "next cell"
        for row in split:
            self.blame(
                row,
                f"the {beside} {quoted(neighbours[row])} is a number, so a comma may have split the {column} "
                f"{quoted(pairs[row])}; put quotes around that, or else a space after the comma",
            )

    def _read_numbers(self, columns: Sequence[str], first_rows: list[list[str]]) -> dict[str, list[float]]:
        """The columns are read together, since any one of them may show the file's decimal mark."""
        numerals = {column: [self._numeral(column, row) for row in range(len(self))] for column in columns}
        marks = marks_shown(pair for name in columns for pair in zip(self._column(name), numerals[name], strict=True))
        if not marks and self._sheet.delimiter != ",":  # other columns may hold versions, so they are a last resort
            cells = (cell for row in first_rows for cell in row if type(cell) is str and len(cell) < 30)
            marks = marks_shown((cell, read_numeral(tidy(cell))) for cell in cells)
        examples = " and ".join(map(quoted, marks.values()))
        mark, values = "comma" if list(marks) == ["comma"] else "point", {}
        for column, each in numerals.items():
            values[column] = [value_under(mark, numeral) for numeral in each]
            texts = self._column(column)
            whole = any(text.strip().isdigit() for text in texts)
            doubts = [row for row, (point, comma) in enumerate(each) if point and comma and abs(point - comma) > 0]
            for row in doubts:
                if len(marks) == 2 or not (marks or usual_with_point(texts[row], self._sheet.delimiter, whole)):
                    cause = (
                        f"the file mixes styles ({examples})" if marks else "no other number in the file shows which"
                    )
                    self.blame(row, f"the {column} {quoted(texts[row])} {ambiguous(texts[row], each[row], cause)}")
            for row in doubts[:1]:
                basis = f"as {examples} shows" if marks else "as is usual in this format"
                self.notes.append(
                    f"the decimal mark is a {mark}, {basis}, so {quoted(texts[row])} is {values[column][row]:.15g}"
                )
        return values

    def _numeral(self, column: str, row: int) -> Numeral:
        cell = self._cells[self._places[column]][row]
        try:
            return read_number(cell)
        except ValueError as error:
            self.blame(row, f"the {column} {quoted(cell)} {error}")
            return Numeral(1.0, 1.0)
