"""Tables in JSON. Rows are decoded one at a time, so that each has a line and the limit bites early."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.tabular.rows import MAX_ROWS, Exact, Grid, Row, Unreadable, Wanted, fill, too_many_rows
from guesszoo.messages import quoted

_SPACE = re.compile(r"(?:\s+|//[^\n]*)*+")  # comments too, between rows
_SURROGATE = re.compile("[\ud800-\udfff]")
_SHAPE = 'a list of rows such as [{"question": "...", "answer": 1}]'

Item = tuple[int, Any]  # line number, value


class _Object(tuple[tuple[str, Any], ...]):
    """An object's pairs, in which a repeated key can still be seen."""

    __slots__ = ()


class _Scanner:
    """Walks the outer lists and objects of a document; `json` decodes what is inside them."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self.position, self.line = 0, 1
        self.decoder = json.JSONDecoder(
            object_pairs_hook=_Object, parse_float=Exact, parse_int=Exact, parse_constant=str, strict=False
        )

    def move(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def peek(self) -> str:
        space = _SPACE.match(self.text, self.position)
        self.move(space.end() if space else self.position)
        return self.text[self.position : self.position + 1]

    def take(self, mark: str) -> None:
        if self.peek() != mark:
            raise InputError(f"{self.name}, line {self.line}: not valid JSON: expected {quoted(mark)}")
        self.position += 1

    def item(self) -> Item:
        self.peek()
        line = self.line
        try:
            value, end = self.decoder.raw_decode(self.text, self.position)
        except json.JSONDecodeError as error:
            raise InputError(f"{self.name}, line {error.lineno}: not valid JSON: {error.msg}") from None
        except RecursionError:
            raise InputError(f"{self.name}, line {line}: the JSON is nested too deeply") from None
        self.move(end)
        return line, value

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stop at each member of a list or object, for the caller to read it."""
        self.take(opening)
        for _ in range(MAX_ROWS + 2):  # a header row, and the closing bracket
            if self.peek() == closing:
                self.position += 1
                return
            yield
            if self.peek() != closing:
                self.take(",")
        raise too_many_rows(self.name)

    def items(self) -> Iterator[Item]:
        return (self.item() for _ in self.members("[", "]"))

    def finish(self) -> None:
        if self.peek():
            raise InputError(f"{self.name}, line {self.line}: not valid JSON: text after the end")


def read_json(text: str, name: str, encoding: str, wanted: Wanted) -> Grid:
    """A list of objects or of lists, bare or under one key; an object of columns; or an object a line."""
    grid, scanner = Grid(name, f"JSON, {encoding}"), _Scanner(text, name)
    if scanner.peek() == "[":
        _fill_rows(grid, wanted, scanner.items())
    else:
        line, entries = scanner.line, _entries(scanner)
        is_row = wanted.found([key for key, value in entries if not isinstance(value, list | _Object)]) > 0
        if scanner.peek() == "{" or is_row:
            scanner = _Scanner(text, name)
            _fill_rows(grid, wanted, (scanner.item() for _ in iter(scanner.peek, "")))
        else:
            _fill_from_object(grid, wanted, line, entries)
    scanner.finish()
    return grid


def _entries(scanner: _Scanner) -> list[tuple[str, Any]]:
    """The top object's pairs. The members of its lists come with their lines."""
    entries = []
    for _ in scanner.members("{", "}"):
        line, key = scanner.item()
        if type(key) is not str:
            raise InputError(f"{scanner.name}, line {line}: not valid JSON: expected a key in quotes")
        scanner.take(":")
        entries.append((key, list(scanner.items()) if scanner.peek() == "[" else scanner.item()[1]))
    return entries


def _fill_from_object(grid: Grid, wanted: Wanted, line: int, entries: list[tuple[str, Any]]) -> None:
    keys, values = [key for key, _ in entries], dict(entries)
    if wanted.found(keys) == len(wanted.required):
        _fill_columns(grid, wanted, line, entries)
        return
    tables = [
        key
        for key, value in entries
        if isinstance(value, list) and any(isinstance(row, _Object | list) for _, row in value[:1])
    ]
    if len(tables) != 1:
        found = f"several lists: {', '.join(map(quoted, tables[:5]))}" if tables else "no such list"
        raise InputError(f"{grid.at(line)}: expected {_SHAPE}, and found {found}")
    rows = values[tables[0]]
    if isinstance(values.get("columns"), list) and isinstance(rows[0][1], list):
        rows = [(line, [heading for _, heading in values.pop("columns")]), *rows]
    grid.notes += [f"key {quoted(key)} is not used" for key in islice(values, 20) if key != tables[0]]
    _fill_rows(grid, wanted, iter(rows))


def _fill_columns(grid: Grid, wanted: Wanted, line: int, entries: list[tuple[str, Any]]) -> None:
    """Each column is a list or, as pandas writes it, an object keyed by row."""
    places = wanted.places([key for key, _ in entries], grid, line)
    columns, labels = [], []
    for place in places.values():
        value = entries[place][1]
        if isinstance(value, _Object):
            labels.append([label for label, _ in value])
            value = [(line, cell) for _, cell in value]
        columns.append(value)
    if any(len(each) != len(columns[0]) for each in columns) or any(each != labels[0] for each in labels):
        raise InputError(f"{grid.at(line)}: the columns do not have the same rows")
    rows = ((row[0][0], [_cell(value) for _, value in row]) for row in zip(*columns, strict=True))
    fill(grid, wanted, [], (line, list(places)), rows)


def _fill_rows(grid: Grid, wanted: Wanted, items: Iterator[Item]) -> None:
    first = next(items, None)
    if first is None:
        raise InputError(f"{grid.name}: the list has no rows")
    if isinstance(first[1], list):
        rows = (_list_row(grid, *item) for item in chain([first], items))
        fill(grid, wanted, [], next(rows), rows)
        return
    names = list(wanted.required + wanted.optional)
    layouts: dict[tuple[str, ...], dict[str, int]] = {}

    def object_rows() -> Iterator[Row]:
        for number, (line, value) in enumerate(chain([first], items), 1):
            if value is not None and not isinstance(value, _Object):
                raise InputError(f"{grid.at(line)}: item {number} is not an object; expected {_SHAPE}")
            if not value:
                yield line, []
                continue
            keys = tuple(key for key, _ in value)
            if keys not in layouts:
                # Writers leave out a key whose value is blank, so only the first row must have them all.
                layouts[keys] = (Wanted((), tuple(names)) if layouts else wanted).places(keys, grid, line)
            places = layouts[keys]
            yield line, [_cell(value[places[name]][1]) if name in places else "" for name in names]

    fill(grid, wanted, [], (first[0], names), object_rows())
    present = set(wanted.required).union(*layouts.values())
    grid.columns = {name: cells for name, cells in grid.columns.items() if name in present}


def _list_row(grid: Grid, line: int, value: Any) -> Row:
    if not isinstance(value, list):
        raise InputError(f"{grid.at(line)}: expected a list of cells, like the rows before")
    return line, [_cell(each) for each in value]


def _cell(value: Any) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            return Unreadable("half of a Unicode character")
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else Unreadable("a list or an object, where one value belongs")
