"""Numbers such as 8,848 that a comma has split over two cells, where the second had room in the next column."""

import re
from collections.abc import Iterable, Iterator, Sequence

from guesszoo.files.tabular.rows import Grid, Row, Wanted
from guesszoo.messages import plain, quoted

_LEAD = re.compile(r"[+-]?[1-9]\d{0,2}")
_THOUSANDS = re.compile(r"\d{3}(?:\.\d+)?(?: ?[^\W\d]{1,12})?")
_WHOLE = re.compile(r"[+-]?\d+(?:\.\d{3})*")
_DECIMALS = re.compile(r"(?!1\d{3}$|20\d\d$)\d+")  # but not a year
_NUMBER = re.compile(r"\s*[+-]?\d+(?:\.\d+)?\s*")
_FOR_WORDS = re.compile(r"^$|^units?$|note|comment|remark|hint|expla|descr|detail|info", re.IGNORECASE)
_FOR_NUMBERS = re.compile(
    r"#|(?<![a-z])(id|no|nr|num|number|index|row|card|round|page|year|age|point|score|rank|level|difficulty|weight"
    r"|count|tolerance|margin|min|max|low|high|time|second|value|price)s?(?![a-z])",
    re.IGNORECASE,
)


def watch_for_splits(
    rows: Iterable[Row], lines: Sequence[str], headings: list[str], wanted: Wanted, grid: Grid
) -> Iterator[Row]:
    """Pass the rows on, and then count each doubtful one as a mistake."""
    names = [wanted.column(heading) for heading in headings]
    neighbours = [
        _Neighbour(place, str(names[place - 1]), headings[place].strip())
        for place in range(1, len(headings))
        if names[place - 1] in wanted.numbers and names[place] not in wanted.numbers
    ]
    for line, cells in rows:
        for neighbour in neighbours:
            if neighbour.place < len(cells) <= len(headings):
                neighbour.see(line, cells, lines[line - 1])
        yield line, cells
    for neighbour in neighbours:
        neighbour.judge(grid)


class _Neighbour:
    """The column to the right of one that is read as numbers. It may hold numbers of its own."""

    def __init__(self, place: int, column: str, heading: str) -> None:
        self.place, self._column, self._heading = place, column, heading
        self._thousands: list[tuple[int, str, str]] = []
        self._decimals: list[tuple[int, str, str]] = []
        self._numbers = self._words = 0

    def see(self, line: int, cells: list[str], text: str) -> None:
        left, right = cells[self.place - 1].strip(), cells[self.place].strip()
        joined = right[:1].isdigit() and (f"{left},{right}" in text or any("\n" in cell for cell in cells))
        if joined and _LEAD.fullmatch(left) and _THOUSANDS.fullmatch(right):
            self._thousands.append((line, left, right))
        elif right and _NUMBER.fullmatch(right):
            self._numbers += 1
            if joined and _WHOLE.fullmatch(left) and _DECIMALS.fullmatch(right):
                self._decimals.append((line, left, right))
        elif right:
            self._words += 1

    def judge(self, grid: Grid) -> None:
        if _FOR_WORDS.search(self._heading):
            doubts = self._thousands + self._decimals
        elif _FOR_NUMBERS.search(self._heading) or self._numbers > self._words + len(self._thousands) // 10:
            doubts = []
            for line, left, right in self._thousands[:1]:
                grid.notes.append(
                    f"column {quoted(self._heading)} holds numbers of its own, so {quoted(f'{left},{right}')} on "
                    f"line {line} is two cells and the {self._column} is {left}"
                )
        else:
            doubts = self._thousands + (self._decimals if self._words else [])
        beside = self._heading.lower()[:30] or "next cell"
        for line, left, right in doubts:
            grid.mistakes.add(
                line,
                f"{grid.at(line)}: the {plain(beside)} {quoted(right)} is a number, so a comma may have split the "
                f"{self._column} {quoted(f'{left},{right}')} in two; put quotes around that or, if the "
                f"{self._column} is {left}, a space after the comma",
            )
