"""Tables in Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.files.tabular.rows import (
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_TITLE_LINES,
    Exact,
    Grid,
    Row,
    Unreadable,
    Wanted,
    fill,
    too_many_rows,
)
from guesszoo.messages import plain, quoted

MAX_UNPACKED = 2**30
MAX_PACKING = 100  # real workbooks unpack to 5-30 times their size
_SMALL = 2**24  # below this, any packing is harmless
_NARROW = 50  # columns
_SHEET_ROWS = 2**20  # all that Excel has
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
# A program that cannot calculate stores 0 for each formula, and asks the spreadsheet to work them out.
_UNCALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)|calcOnSave=["'](?:0|false)|calcMode=["']manual""")
_PLACEHOLDER = (
    "a formula that was never calculated, with 0 in place of its result; open the workbook in a spreadsheet, "
    "recalculate it and save it, or write the number itself"
)
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


def read_xlsx(data: bytes, name: str, wanted: Wanted) -> Grid:
    """The one sheet that has the required headings."""
    openpyxl = require("openpyxl", "xlsx")

    @cache
    def book(values: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
            _check_archive(archive, len(data), name)
            about = archive.read(next(member for member in archive.namelist() if member.endswith("workbook.xml")))
            if _STRICT.search(about):
                data = _as_transitional(archive)
            return _read_book(book, name, wanted, calculated=not _UNCALCULATED.search(about))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets whatever its parsers raise through
        raise InputError(f"{name}: the workbook is damaged ({quoted(error)})") from None


def _check_archive(archive: zipfile.ZipFile, packed: int, name: str) -> None:
    """Apply the limits before the slow parsing. zipfile never unpacks more than the index declares."""
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_UNPACKED, max(_SMALL, MAX_PACKING * packed)):
        raise InputError(
            f"{name}: too large: it unpacks to {unpacked:,} bytes, and the limit is {MAX_UNPACKED:,} or "
            f"{MAX_PACKING} times the file's size. Save it as CSV"
        )
    if not any(member.endswith("workbook.xml") for member in archive.namelist()):
        raise InputError(f"{name} is an archive, but not an .xlsx workbook; save the table as .xlsx or CSV")
    for member in archive.namelist():
        if not member.endswith((".xml", ".rels")):
            continue
        rows = 0
        with archive.open(member) as part:
            while chunk := part.read(2**20):
                if b"<!DOCTYPE" in chunk:  # its entities could expand
                    raise InputError(f"{name}: {plain(member)} declares a document type; no workbook does")
                rows += chunk.count(b"</row>")
        if rows > MAX_ROWS + MAX_TITLE_LINES:
            raise too_many_rows(name)


def _as_transitional(archive: zipfile.ZipFile) -> bytes:
    """A Strict Open XML workbook under the usual namespaces, which are the only ones that openpyxl knows."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for member in archive.namelist():
            copy.writestr(member, _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(member)))
    return file.getvalue()


def _read_book(book: Any, name: str, wanted: Wanted, calculated: bool) -> Grid:
    sheets = []
    for sheet in book(False).worksheets:
        grid = Grid(f"{name}, sheet {quoted(sheet.title)}", "Excel workbook")
        rows = _rows(sheet, book, grid, calculated)
        top = list(islice(rows, MAX_TITLE_LINES))
        if filled := [row for row in top if any(row[1])]:
            header = max(filled, key=lambda row: wanted.found(row[1]))
            sheets.append((wanted.found(header[1]), sheet, grid, top, header, rows))
    if not sheets:
        raise InputError(f"{name}: the workbook is empty, at least in the first {MAX_TITLE_LINES} rows of each sheet")
    tables = [quoted(each[1].title) for each in sheets if each[0] == len(wanted.required)]
    if len(tables) > 1:
        raise InputError(f"{name}: sheets {' and '.join(tables[:5])} each hold a table; keep one to a file")
    _, sheet, grid, top, header, rows = max(sheets, key=lambda each: each[0])
    grid.notes += [f"sheet {quoted(each[1].title)} is not used" for each in sheets if each[1] is not sheet]
    fill(grid, wanted, top[: header[0] - 1], header, chain(top[header[0] :], rows))
    _spread_merged(sheet, grid, wanted.places(header[1], grid, header[0]))
    return grid


def _rows(sheet: Any, book: Any, grid: Grid, calculated: bool) -> Iterator[Row]:
    """Rows are read with their formulas, since one never calculated would otherwise pass for a blank."""
    sheet.reset_dimensions()  # some writers declare too few rows, and openpyxl would stop there
    results: Iterator[tuple[int, Any]] | None = None
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > max(_SHEET_ROWS, MAX_ROWS):
            raise too_many_rows(grid.name)
        if len(row) > _NARROW:  # colours and borders make cells too
            row = row[: max((cell.column for cell in row if cell.value is not None), default=0)]
        if len(row) > MAX_COLUMNS:
            raise InputError(f"{grid.at(line)}: too many columns; the limit is {MAX_COLUMNS:,}")
        cells = [_cell(cell) for cell in row]
        if formulas := [place for place, cell in enumerate(row) if cell.data_type == "f"]:
            if results is None:
                saved = book(True)[sheet.title]
                saved.reset_dimensions()
                results = enumerate(saved.iter_rows(), 1)
            values = next(each for number, each in results if number == line)
            for place in formulas:
                if not calculated and values[place].value == 0:
                    cells[place] = Unreadable(_PLACEHOLDER)
                elif values[place].value is not None or values[place].data_type != "n":
                    cells[place] = _cell(values[place])
        yield line, cells


def _cell(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "f":
        return Unreadable("a formula with no saved result; open the workbook in a spreadsheet and save it")
    if cell.data_type == "e" and value != "#N/A":
        return Unreadable(f"the spreadsheet error {quoted(value)}")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        if "%" in cell.number_format and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
            return f"{value * 100:.15g}%"  # as it is shown, and as it would be in a CSV file
        return Exact(repr(value).removesuffix(".0"))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).replace("_x000D_", "")


def _spread_merged(sheet: Any, grid: Grid, places: dict[str, int]) -> None:
    """A cell merged down several rows stores its value in the first alone, but stands for them all."""
    letter = require("openpyxl.utils", "xlsx").get_column_letter
    columns = {letter(place + 1).encode(): grid.columns[name] for name, place in places.items()}
    last_lines: dict[tuple[bytes, int], int] = {}
    with sheet._get_source() as source:  # a streamed sheet does not offer its merged ranges
        text = b""
        while chunk := source.read(2**20):
            text = text[-64:] + chunk
            last_lines |= {(column, int(top)): int(end) for column, top, end in _MERGED.findall(text)}
    for column in {column for column, _ in last_lines} & columns.keys():
        cells, until = columns[column], 0
        for index, line in enumerate(grid.lines):
            if line <= until and not cells[index]:
                cells[index] = cells[index - 1]
            until = last_lines.get((column, line), until)
