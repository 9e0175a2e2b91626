"""Tables in CSV and TSV."""

import csv
import re
from collections.abc import Iterator

from guesszoo.errors import InputError
from guesszoo.files.tabular.rows import MAX_CELL, MAX_LINES, MAX_TITLE_LINES, Grid, Row, Wanted, fill, too_many_rows
from guesszoo.files.tabular.split_numbers import watch_for_splits

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_MAX_LINE = 10 * MAX_CELL


def read_delimited(text: str, name: str, encoding: str, wanted: Wanted) -> Grid:
    """The delimiter is whichever one splits some early line into the required headings."""
    if text.count("\n") > MAX_LINES:
        raise too_many_rows(name)
    lines = text.removesuffix("\n").split("\n")
    if max(map(len, lines)) > _MAX_LINE:
        line = next(number for number, each in enumerate(lines, 1) if len(each) > _MAX_LINE)
        raise InputError(f"{name}, line {line}: too long; the limit is {_MAX_LINE:,} characters a line")
    start, delimiter = _find_header(lines, wanted)
    grid = Grid(name, f"text separated by {_DELIMITERS[delimiter]}, {encoding}", delimiter=delimiter)
    titles = [(index + 1, _split(lines[index], delimiter)) for index in range(start)]
    rows = _rows(lines, start, grid)
    header = next(rows)
    if delimiter == ",":
        rows = watch_for_splits(rows, lines, header[1], wanted, grid)
    return fill(grid, wanted, titles, header, rows)


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:MAX_CELL]], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(lines: list[str], wanted: Wanted) -> tuple[int, str]:
    """The header's index and delimiter or, if there is none, the best candidate to complain about."""
    best, best_score = (0, ","), (0, False)
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = _split(line, delimiter)
            score = (wanted.found(cells), len(cells) > 1)
            if score[0] == len(wanted.required):
                return index, delimiter
            if score > best_score and (score[1] or not best_score[1]):
                best, best_score = (index, delimiter), score
    return best


def _rows(lines: list[str], start: int, grid: Grid) -> Iterator[Row]:
    """Rows with the line that each starts on; a quoted cell may span lines."""
    while start < len(lines):
        source = (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(source, delimiter=grid.delimiter, skipinitialspace=True, strict=True)
        offset = start
        try:
            for cells in reader:
                end = offset + reader.line_num
                if end > start + 1:
                    _refuse_swallowed_rows(lines[start:end], cells, grid, start + 1)
                yield start + 1, cells
                start = end
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{grid.at(start + 1)}: a quote is never closed, or a cell is over the limit of "
                    f"{MAX_CELL:,} characters"
                ) from None
            yield start + 1, _split_loosely(lines[start], grid, start + 1)
            start += 1


def _split_loosely(line: str, grid: Grid, number: int) -> list[str]:
    """A line typed by hand, with spaces after a quoted cell, or a cell like `"Big Ben" weighs what?`."""
    mark = re.escape(grid.delimiter)
    cell = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *+|((?:"[^"{mark}]*+"|(?!"))[^{mark}]*+)){mark}')
    cells, position, line = [], 0, line + grid.delimiter
    while position < len(line):
        found = cell.match(line, position)
        if found is None:
            raise InputError(
                f"{grid.at(number)}: a quote is never closed, or text follows it; inside a quoted cell, "
                'write a quote twice ("")'
            )
        cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
        position = found.end()
    return cells


def _refuse_swallowed_rows(lines: list[str], cells: list[str], grid: Grid, number: int) -> None:
    """Two stray quotes make one cell of several rows: each line then has a whole row's cells by itself."""
    split = [line.split(grid.delimiter) for line in lines]
    whole = all(len(each) == len(cells) for each in split)
    if whole and all(any(cell.strip().replace(".", "").isdigit() for cell in each) for each in split):
        raise InputError(
            f"{grid.at(number)}: a quote opens here and closes on line {number + len(lines) - 1}, which "
            "joins several rows into one; close or delete it"
        )
