"""A table's numbers. `1,234` and `1.234` can mean two things, and the rest of the file says which."""

import math
import re
from collections.abc import Iterable, Sequence

from guesszoo.files.numerals import POWERS, Numeral, read_numeral, split_numeral, tidy
from guesszoo.files.tabular.formats import Exact
from guesszoo.messages import quoted

_BLANKS = frozenset(["", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"])
_PLAIN = re.compile(r"-?\d{1,30}(\.(?:\d\d?|\d{4,30}))?", re.ASCII)  # cannot be thousands
_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}(?:\.\d+)?(?: ?[^\W\d]{1,12})?"
_DECIMALS = r"[+-]?\d+(?:\.\d{3})*,(?!1\d{3}$|20\d\d$)\d+"  # but not a year
_FOR_WORDS = re.compile(r"^$|^units?$|note|comment|remark|hint|expla|descr|detail|info", re.IGNORECASE)
_FOR_NUMBERS = re.compile(
    r"#|(?<![a-z])(id|no|nr|num|number|index|row|card|round|page|year|age|point|score|rank|level|difficulty|weight"
    r"|count|tolerance|margin|min|max|low|high|time|second|value|price)s?(?![a-z])",
    re.IGNORECASE,
)


def read_number(cell: str) -> Numeral:
    """A cell's value under each decimal mark, NaN if it is blank. A `ValueError` says why it has none."""
    if simple := _PLAIN.fullmatch(cell):  # most cells, and much quicker
        return Numeral(float(cell), None if simple[1] and not isinstance(cell, Exact) else float(cell))
    if (text := tidy(cell)).lower() in _BLANKS:
        return Numeral(math.nan, math.nan)
    # Spreadsheets write '12 or ="12" to keep a number as text, and accountants (12) or 12- for -12.
    text = re.sub(r"""^'|^="(.*)"$""", r"\1", text)
    text = re.sub(r"^\( ?(.*?) ?\)$|^(.*\d)-$", r"-\1\2", text)
    digits, rest = split_numeral(text)
    numeral = read_numeral(digits, POWERS.get(rest.lower(), 0))
    if numeral == (None, None) or (rest and rest.lower() not in POWERS):
        raise ValueError("is not a number; write one plain number, with no unit, range, fraction, date or percent sign")
    value = value_under("point", numeral)
    if math.isinf(value) or (value == 0 and re.match(r"[^1-9eEx*]*[1-9]", digits)):
        raise ValueError("is too large, or too close to zero")
    return Numeral(float(cell), float(cell)) if isinstance(cell, Exact) else numeral


def marks_shown(cells: Iterable[tuple[str, Numeral]]) -> dict[str, str]:
    """The decimal marks of the numbers that can be read only one way, each with a cell that shows it."""
    return {
        "comma" if point is None else "point": cell
        for cell, (point, comma) in cells
        if (point is None) != (comma is None)
    }


def value_under(mark: str, numeral: Numeral) -> float:
    """Its reading with that decimal mark, if it has one, and otherwise its only reading."""
    point, comma = numeral
    return (comma or point or 0.0) if mark == "comma" else (point or comma or 0.0)


def usual_with_point(cell: str, delimiter: str, among_whole_numbers: bool) -> bool:
    """Whether a file's format alone says that an ambiguous cell has a point as its decimal mark."""
    if delimiter in (",", ";"):  # semicolons are written in both styles
        return delimiter == ","
    # Programs write 1.234, or pad a whole column to 1.200. Beside a bare 75, 1.200 looks like thousands.
    return "," not in cell and not (cell.strip().endswith("0") and among_whole_numbers)


def ambiguous(cell: str, numeral: Numeral, cause: str) -> str:
    small, large = sorted((value or 0.0 for value in numeral), key=abs)
    decimal = re.sub(r"[.,]\d{3}", r"\g<0>0", cell.strip())
    return (
        f"is ambiguous: it could be {large:.15g} or {small:.15g}, and {cause}. "
        f"Write {large:.15g} without a separator, or {quoted(decimal)} for the decimal"
    )


def split_by_comma(heading: str, cells: Sequence[str], pairs: dict[int, str]) -> tuple[list[int], list[int]]:
    """The rows where an unquoted 8,848 or 3,72 may have spilled into the next column, and those that only look so.

    `cells` are that column's. `pairs` has, by row, a number and the next cell, where a bare comma joins them.
    """
    thousands = {row for row, pair in pairs.items() if re.fullmatch(_THOUSANDS, pair)}
    decimals = {row for row, pair in pairs.items() if re.fullmatch(_DECIMALS, pair)}
    others = [cell.strip() for row, cell in enumerate(cells) if cell.strip() and row not in thousands]
    numbers = sum(bool(re.fullmatch(r"[+-]?\d+(?:\.\d+)?", cell)) for cell in others)
    words = len(others) - numbers
    if _FOR_WORDS.search(heading):
        return sorted(thousands | decimals), []
    if _FOR_NUMBERS.search(heading) or numbers > words + len(thousands) // 10:  # it holds numbers of its own
        return [], sorted(thousands)
    return sorted(thousands | decimals if words else thousands), []
