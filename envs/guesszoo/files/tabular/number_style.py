"""Reading a table's numbers. `1,234` and `1.234` can mean two things; the rest of the file says which."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from guesszoo.files.numerals import POWERS, Numeral, read_numeral, split_numeral, tidy
from guesszoo.files.tabular.rows import MAX_CELL, Exact, Grid, Unreadable
from guesszoo.messages import quoted

_BLANKS = frozenset(["", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
# The common cases, which skip the grammar: whole numbers, and decimals that cannot be thousands.
_SIMPLE = re.compile(r"-?\d{1,30}(?:([.,])(?:\d\d?|\d{4,30}))?", re.ASCII)

Evidence = dict[str, tuple[int, str]]  # for each decimal mark, the first line and cell that show it
Doubt = tuple[str, int, Numeral]  # the column and row of a cell with two readings


def read_numbers(grid: Grid, columns: Sequence[str], filled: Collection[str] = ()) -> dict[str, NDArray[np.float64]]:
    """Each column's values, with NaN for blanks. Mistakes, such as a blank in a `filled` column, go to the grid."""
    evidence: Evidence = {}
    doubts: list[Doubt] = []
    result = {}
    for column in columns:
        values = []
        for row, cell in enumerate(grid.columns[column]):
            if simple := _SIMPLE.fullmatch(cell):
                mark = simple[1]
                if mark and mark not in evidence and not isinstance(cell, Exact):
                    evidence[mark] = (grid.lines[row], cell)
                values.append(float(cell.replace(",", ".") if mark == "," else cell))
                continue
            point, comma = numeral = _read_cell(grid, column, row)
            if column in filled and tidy(cell).lower() in _BLANKS:
                grid.blame(row, blank_cell(column))
            elif point is None or comma is None:
                evidence.setdefault("," if point is None else ".", (grid.lines[row], cell))
            elif point != comma and not math.isnan(point):
                doubts.append((column, row, numeral))
            values.append(point if point is not None else comma or 0.0)
        result[column] = np.array(values, dtype=np.float64)
    if doubts and _decimal_mark(grid, evidence, doubts) == ",":
        for column, row, numeral in doubts:
            result[column][row] = numeral.comma
    return result


def blank_cell(column: str) -> str:
    return f"the {column} is blank or missing; fill it in or delete the row"


def _read_cell(grid: Grid, column: str, row: int) -> Numeral:
    cell = grid.columns[column][row]
    if isinstance(cell, Unreadable) or len(cell) > MAX_CELL or (text := tidy(cell)).lower() in _BLANKS:
        return Numeral(math.nan, math.nan)
    # Spreadsheets write '12 or ="12" to keep a number as text, and accountants (12) or 12- for -12.
    text = text.removeprefix("'")
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    elif text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1].strip()}"
    elif text.endswith("-") and text[-2:-1].isdigit():
        text = f"-{text[:-1]}"
    digits, rest = split_numeral(text)
    power = POWERS.get(rest.lower(), 0)
    numeral = Numeral(float(cell), float(cell)) if isinstance(cell, Exact) else read_numeral(digits, power)
    values = [value for value in numeral if value is not None]
    if not values or (rest and not power and not isinstance(cell, Exact)):
        problem = f"is not a number{_hint(digits, rest)}"
    elif math.isinf(values[0]):
        problem = "is too large"
    elif values[0] == 0 and re.match(r"[^1-9eEx*]*[1-9]", digits):
        problem = "is too close to zero"
    else:
        return numeral
    grid.blame(row, f"the {column} {quoted(cell)} {problem}")
    return Numeral(math.nan, math.nan)


def _hint(digits: str, rest: str) -> str:
    if digits and rest == "%":
        return "; write a percentage as a plain number, 71 or 0.71 as the question asks"
    if digits and re.match(r"(?:[-/:]|to ) ?\d", rest):
        return "; write one number, not a range, fraction, date or time"
    if digits and not rest:
        return "; thousands separators must stand three digits apart"
    return "; write the number alone, without a unit or words" if re.search(r"^[^#]*\d", digits + rest) else ""


def _decimal_mark(grid: Grid, evidence: Evidence, doubts: list[Doubt]) -> str:
    """The mark that the file's clear numbers show or, if there are none, that its format implies."""
    column, row, numeral = doubts[0]
    if not evidence and grid.delimiter != ",":
        # Other columns may hold versions or section numbers, so they count only as a last resort.
        for line, cell in grid.samples:
            point, comma = read_numeral(tidy(cell))
            if (point is None) != (comma is None):
                evidence.setdefault("," if point is None else ".", (line, cell))
    if len(evidence) == 1:
        ((mark, (line, cell)),) = evidence.items()
        basis = f"as {quoted(cell)} on line {line} shows"
    elif evidence:
        shown = " and ".join(f"{quoted(cell)} on line {line}" for line, cell in evidence.values())
        return _ambiguous(grid, doubts, f"the file mixes styles ({shown})")
    elif unsettled := _unsettled(grid, doubts):
        return _ambiguous(grid, unsettled, "no other number in the file shows which")
    else:
        mark, basis = ".", "as is usual in this format"
    value = numeral.point if mark == "." else numeral.comma
    grid.notes.append(
        f"the decimal mark is a {'point' if mark == '.' else 'comma'}, {basis}, so "
        f"{quoted(grid.columns[column][row])} on line {grid.lines[row]} is {value:.15g}"
    )
    return mark


def _unsettled(grid: Grid, doubts: list[Doubt]) -> list[Doubt]:
    """The doubts that the format alone cannot settle in favour of a decimal point."""
    if grid.delimiter == ",":
        return []
    if grid.delimiter == ";":  # written in both styles
        return doubts
    # Programs write 1.234, or pad a whole column to 1.200; beside a bare 75, 1.200 looks like thousands.
    columns = {column for column, _, _ in doubts}
    unpadded = {name for name in columns if any(cell.strip().isdigit() for cell in grid.columns[name])}
    cells = ((doubt, grid.columns[doubt[0]][doubt[1]].strip()) for doubt in doubts)
    return [doubt for doubt, cell in cells if "," in cell or (cell.endswith("0") and doubt[0] in unpadded)]


def _ambiguous(grid: Grid, doubts: list[Doubt], cause: str) -> str:
    """Count each as a mistake. There is then no decimal mark."""
    for column, row, numeral in doubts:
        cell = grid.columns[column][row]
        small, large = sorted((value or 0.0 for value in numeral), key=abs)
        decimal = re.sub(r"[.,]\d{3}", r"\g<0>0", cell.strip())
        grid.blame(
            row,
            f"the {column} {quoted(cell)} is ambiguous: it could be {large:.15g} or {small:.15g}, and {cause}. "
            f"Write {large:.15g} without a separator, or {quoted(decimal)} for the decimal",
        )
    return ""
