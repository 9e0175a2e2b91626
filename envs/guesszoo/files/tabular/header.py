"""Finding a table's header among a file's sheets and titles, and its columns in the header."""

from collections.abc import Sequence
from pathlib import Path

from guesszoo.errors import InputError
from guesszoo.files.numerals import read_numeral, tidy
from guesszoo.files.tabular.formats import MAX_COLUMNS, Occasional, Row, read_sheets
from guesszoo.messages import name_key, nearest, plain, quoted


class Header:
    """`places` says where each wanted column is in `headings`, and `rows` yields the rows below them."""

    def __init__(self, path: str | Path, required: Sequence[str], optional: Sequence[str]) -> None:
        self.name, self.required, self._wanted = plain(path), required, [*required, *optional]
        self.notes: list[str] = []
        self.places: dict[str, int] = {}
        titles = self._choose_sheet(path)
        self.rows = self.sheet.rows(len(titles))
        line, self.headings = next(self.rows)
        self._find_columns(line, titles)
        for number, cells in titles:
            if _is_data([cell.strip() for place, cell in enumerate(cells) if place in map(self.places.get, required)]):
                raise self.error(number, "this looks like data above the header; move the header up")
            if text := " ".join(" ".join(cells).split()):
                self.notes.append(f"line {number}, above the header, is skipped: {quoted(text)}")

    def error(self, line: int, mistake: str) -> InputError:
        return InputError(f"{self.name}, {self.sheet.row_word} {line}: {mistake}")

    def repeats_in(self, line: int, cells: list[str]) -> bool:
        """Whether a row is the header again, as where two files were joined."""
        lead = self.places[self.required[0]]
        if cells[lead].lstrip("\ufeff") != self.headings[lead] or self._missing(cells):
            return False
        if any(self._named(cells[place]) != name for name, place in self.places.items()):
            raise self.error(line, "a second header with other columns; keep one table")
        return True

    def _named(self, heading: str) -> str | None:
        """The column that a heading names, in the singular or the plural."""
        key = _key(heading)
        return next((name for name in self._wanted if key in (name, f"{name}s", f"{name[:-1]}ies")), None)

    def _missing(self, headings: Sequence[str]) -> list[str]:
        found = set(map(self._named, filter(None, headings[:MAX_COLUMNS])))
        return [name for name in self.required if name not in found]

    def _distance(self, row: Row) -> tuple[bool, int]:
        """How far a row is from being the header. If none is, the nearest gets the complaint."""
        missing = len(self._missing(row[1]))
        return missing > 0 and sum(map(bool, row[1])) < 2, missing

    def _choose_sheet(self, path: str | Path) -> list[Row]:
        """Returns the rows above its header."""
        found = []
        for sheet in read_sheets(path):
            top = sheet.top()
            if filled := [row for row in top if "".join(row[1]).strip()]:
                header = min(filled, key=self._distance)
                found.append((header, top[: top.index(header)], sheet))
        if not found:
            raise InputError(f"{self.name}: the file is empty, or has no rows near its top")
        tables = [sheet.label for header, _, sheet in found if sheet.label and not self._missing(header[1])]
        if len(tables) > 1:
            raise InputError(f"{self.name}: {' and '.join(tables[:5])} each hold a table; keep one to a file")
        _, titles, self.sheet = min(found, key=lambda each: self._distance(each[0]))
        self.notes += [f"{sheet.label} is not used" for *_, sheet in found if sheet.label and sheet is not self.sheet]
        self.name += f", {self.sheet.label}" if self.sheet.label else ""
        return titles

    def _find_columns(self, line: int, titles: list[Row]) -> None:
        """A repeated, missing or misspelt heading is refused."""
        headings, missing = self.headings, self._missing(self.headings)
        if "".join(headings[MAX_COLUMNS:]).strip():
            raise self.error(line, f"too many columns; the limit is {MAX_COLUMNS:,}")
        if missing and any(map(_is_number, headings)):
            first = next(number for number, cells in [*titles, (line, headings)] if any(map(_is_number, cells)))
            raise self.error(first, f"this looks like data, with no header above it to name {', '.join(self.required)}")
        for place, name in enumerate(map(self._named, headings)):
            if name and self.places.setdefault(name, place) != place:
                raise self.error(line, f'two columns are named "{name}"; rename or delete one')
        for heading in dict.fromkeys(each for each in headings if each.strip() and not self._named(each)):
            absent = [name for name in self._wanted if name not in self.places or isinstance(heading, Occasional)]
            close = nearest(key := _key(heading), absent, 0.75)
            if close and abs(len(close) - len(key)) <= 1 and close[0] == key[0]:
                raise self.error(line, f'there is no column "{close}", but there is {quoted(heading)}; rename it')
            self.notes.append(f"column {quoted(heading.strip())} is not used")
        if missing:
            seen = ", ".join(quoted(heading, 30) for heading in headings[:12])
            raise self.error(line, f"no column {' or '.join(map(quoted, missing))}; the header has {seen}")


def _key(heading: str) -> str:
    return name_key(heading[:200]).strip(" :*#\"'")


def _is_number(cell: str) -> bool:
    return read_numeral(tidy(cell[:100])) != (None, None)


def _is_data(values: list[str]) -> bool:
    """Whether the required cells of a row are no title, as when a sheet was sorted along with its header."""
    numbers = sum(map(_is_number, values))
    sentence = any("?" in value or (value.count(" ") >= 3 and value[-1] != ":") for value in values)
    return all(values) and (numbers > 1 or (numbers > 0 and sentence))
