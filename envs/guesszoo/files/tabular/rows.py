"""What the table formats share: the limits, finding the header, and sorting cells into columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from guesszoo.errors import InputError
from guesszoo.files.mistakes import Mistakes
from guesszoo.files.numerals import read_numeral, tidy
from guesszoo.messages import nearest, quoted

MAX_ROWS = 1_000_000
MAX_LINES = 5 * MAX_ROWS  # empty ones included
MAX_COLUMNS = 1_000
MAX_CELL = 100_000  # characters
MAX_TITLE_LINES = 200

Row = tuple[int, list[str]]  # line number, cells


class Exact(str):
    """A cell that its file stores as a number, so that no number style applies to it."""

    __slots__ = ()


class Unreadable(str):
    """Stands for a cell that has no usable value, and says why. Harmless in a column nobody asks for."""

    __slots__ = ()


@dataclass
class Grid:
    """The wanted columns of a file, cell by cell."""

    name: str
    format: str
    columns: dict[str, list[str]] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    delimiter: str = ""
    # Cells of the other columns that could show the file's decimal mark, with their lines.
    samples: list[tuple[int, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.mistakes = Mistakes(self.name)

    def blame(self, row: int, mistake: str) -> None:
        self.mistakes.add(self.lines[row], f"{self.where(row)}: {mistake}")

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def where(self, row: int) -> str:
        """A row's line and, where rows share a line as in compact JSON, its number."""
        line = self.lines[row]
        shared = self.lines[max(row - 1, 0) : row + 2].count(line) > 1
        return f"{self.at(line)}, item {row + 1}" if shared else self.at(line)


@dataclass(frozen=True)
class Wanted:
    """The columns that a caller asks for, by their lower-case names."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    numbers: tuple[str, ...] = ()  # those of either kind that hold numbers

    def column(self, heading: str) -> str | None:
        """The column that a heading names, whatever its case, spacing or number."""
        key = _key(heading)
        for name in self.required + self.optional:
            if key in (name, f"{name}s", f"{name[:-1]}ies"):
                return name
        return None

    def found(self, headings: Sequence[str]) -> int:
        """How many of the required columns are among these headings."""
        return len({self.column(heading) for heading in headings[:MAX_COLUMNS]} & set(self.required))

    def places(self, headings: Sequence[str], grid: Grid, line: int) -> dict[str, int]:
        """Where each wanted column is. A repeated, missing or misspelt heading is refused."""
        if any(heading.strip() for heading in headings[MAX_COLUMNS:]):
            raise InputError(f"{grid.at(line)}: too many columns; the limit is {MAX_COLUMNS:,}")
        places: dict[str, int] = {}
        others = []
        for place, heading in enumerate(headings):
            name = self.column(heading)
            if name in places:
                raise InputError(f'{grid.at(line)}: two columns are named "{name}"; rename or delete one')
            if name:
                places[name] = place
            elif heading.strip():
                others.append(heading.strip())
        absent = [name for name in self.required + self.optional if name not in places]
        for heading in others:
            close = nearest(_key(heading), absent, cutoff=0.75)
            if close and abs(len(close) - len(_key(heading))) <= 1 and close[0] == _key(heading)[0]:
                raise InputError(
                    f'{grid.at(line)}: there is no column "{close}", but there is {quoted(heading)}; '
                    "correct it, or give it a name less alike"
                )
        if missing := [name for name in self.required if name not in places]:
            seen = ", ".join(quoted(heading, 30) for heading in headings[:12]) or "nothing"
            raise InputError(
                f"{grid.at(line)}: no column {' or '.join(map(quoted, missing))}. The header must name "
                f"{', '.join(self.required)}; found {seen}"
            )
        for heading in others:
            note = f"column {quoted(heading)} is not used"
            if len(grid.notes) < MAX_COLUMNS and note not in grid.notes:
                grid.notes.append(note)
        return places


def _key(heading: str) -> str:
    return tidy(heading[:200]).strip(" :*#\"'").casefold()


def too_many_rows(name: str) -> InputError:
    return InputError(f"{name}: too many rows; the limit is {MAX_ROWS:,}. Split the file")


def fill(grid: Grid, wanted: Wanted, titles: Sequence[Row], header: Row, body: Iterable[Row]) -> Grid:
    """Sort the rows below a header into the grid's columns, accounting for every row that is left out."""
    header_line, headings = header
    if wanted.found(headings) < len(wanted.required):
        _refuse_headless(grid, wanted, [*titles, header])
    places = wanted.places(headings, grid, header_line)
    for line, cells in titles:
        _skip_title(grid, line, cells, [places[name] for name in wanted.required])
    grid.columns = {name: [] for name in places}
    adders = [(place, grid.columns[name].append) for name, place in places.items()]
    width = max(place for place, heading in enumerate(headings) if heading.strip()) + 1
    others = [place for place in range(width) if place not in places.values()]
    first = wanted.required[0]
    first_place, first_heading = places[first], headings[places[first]]
    lines, empty, repeats = grid.lines, 0, 0
    fitting, shifted = False, []
    for line, cells in body:
        if len(cells) > width and _has_surplus(grid, line, cells, width):
            continue
        if len(cells) == len(headings):
            fitting = True
        elif len(cells) > len(headings) and _splits_number(grid, cells):
            shifted.append(line)
        if len(cells) != width:
            cells = cells[:width] + [""] * (width - len(cells))
        lead = cells[first_place]
        if not lead.strip() and not "".join(cells).strip():
            empty += 1
            continue
        if lead.lstrip("\ufeff") == first_heading and wanted.found(cells) == len(wanted.required):
            if any(wanted.column(cells[place]) != name for name, place in places.items()):
                raise InputError(f"{grid.at(line)}: a second header with other columns; keep one table")
            repeats += 1
            continue
        if len(lines) == MAX_ROWS:
            raise too_many_rows(grid.name)
        lines.append(line)
        for place, add in adders:
            add(cells[place])
        if others and len(grid.samples) < 1000:
            grid.samples += [(line, cells[at]) for at in others if _is_sample(cells[at])]
    for line in shifted if fitting else ():
        grid.mistakes.add(
            line,
            f"{grid.at(line)}: more cells than the other rows; if a comma has split a number in two, put "
            "quotes around it, or else delete the last comma",
        )
    if empty:
        grid.notes.append(f"empty rows skipped: {empty:,}")
    if repeats:
        grid.notes.append(f"repeats of the header skipped: {repeats:,}")
    return grid


def _is_sample(cell: str) -> bool:
    return type(cell) is str and cell[-1:].isdigit() and len(cell) < 30 and ("," in cell or "." in cell)


def _splits_number(grid: Grid, cells: list[str]) -> bool:
    """Whether a long row could hold an unquoted 1,234, which has pushed only a blank off the end."""
    return grid.delimiter == "," and any(a[-1:].isdigit() and b[:1].isdigit() for a, b in pairwise(cells))


def _has_surplus(grid: Grid, line: int, cells: list[str], width: int) -> bool:
    if surplus := next((cell for cell in filter(None, cells[width:]) if cell.strip()), None):
        fix = "name its column or delete it"
        if grid.delimiter:
            fix = f"put quotes around a value that contains {quoted(grid.delimiter)}, or name the column"
        grid.mistakes.add(
            line, f"{grid.at(line)}: more cells than the header has columns, with {quoted(surplus)} left over; {fix}"
        )
    return bool(surplus)


def _is_number(cell: str) -> bool:
    return read_numeral(tidy(cell[:100])) != (None, None)


def _refuse_headless(grid: Grid, wanted: Wanted, rows: Sequence[Row]) -> None:
    """Blame the first row of data, and not a later one that happens to hold a column's name."""
    *_, (_, likeliest) = rows
    if wanted.found(likeliest) and not any(map(_is_number, likeliest)) and sum(map(bool, likeliest)) > 1:
        return
    for line, cells in rows:
        if sum(map(bool, cells)) > 1 and any(map(_is_number, cells)):
            raise InputError(
                f"{grid.at(line)}: this looks like data, but there is no header above it; add a first row that "
                f"names the columns, among them {', '.join(wanted.required)}"
            )


def _skip_title(grid: Grid, line: int, cells: list[str], required: list[int]) -> None:
    """Note a row above the header, unless it is data, as when a sheet was sorted along with its header."""
    values = [cells[place].strip() for place in required if place < len(cells) and cells[place].strip()]
    numbers = sum(map(_is_number, values))
    sentence = any("?" in value or (value.count(" ") >= 3 and value[-1] != ":") for value in values)
    if len(values) == len(required) and (numbers > 1 or (numbers and sentence)):
        raise InputError(f"{grid.at(line)}: this looks like data above the header; move the header up")
    if text := " ".join(cell.strip() for cell in cells if cell.strip()):
        grid.notes.append(f"line {line}, above the header, is skipped: {quoted(text)}")
