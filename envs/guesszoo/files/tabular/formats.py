"""CSV, JSON and workbooks as rows of cells."""

import contextlib
import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError, require
from guesszoo.files.text import decode, read_bytes, unfenced
from guesszoo.messages import plain, quoted

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELL = 100_000  # characters
MAX_TITLE_LINES = 200

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ASSIGNMENT = r"\s*+(?:export default|(?:export +)?(?:(?:const|let|var) +)?[\w.$]++ *=)\s*+(?=[\[{])"
# A program that cannot calculate stores 0 for each formula, and asks the spreadsheet to work them out.
_UNCALCULATED = rb"""fullCalcOnLoad=["'](?:1|true)|calcOnSave=["'](?:0|false)|calcMode=["']manual"""

Row = tuple[int, list[str]]  # its number in the file, and its cells


class Exact(str):
    """A cell that its file stores as a number, so that its decimal mark is not in doubt."""


class Unreadable(str):
    """Stands for a cell that has no usable value, and says why. Harmless in a column that nobody asks for."""


class Occasional(str):
    """A key that only some rows of JSON have, so that it may be a slip for one that the others have."""


@dataclass
class Sheet:
    """Somewhere that a file's table may be: a workbook's sheet, a list in JSON, or text split at one delimiter."""

    format: str
    rows: Callable[[int], Iterator[Row]]  # takes the number of rows to skip
    label: str = ""  # tells it from the file's other sheets
    row_word: str = "line"
    delimiter: str = ""
    lines: Sequence[str] = ()

    def top(self) -> list[Row]:
        """The rows among which the header may be. Text is split line by line, since a title may leave a quote open."""
        if not self.delimiter:
            return list(islice(self.rows(0), MAX_TITLE_LINES))
        lines = enumerate(self.lines[:MAX_TITLE_LINES], 1)
        return [(number, _split(line[:MAX_CELL], self.delimiter)) for number, line in lines]


def read_sheets(path: str | Path) -> list[Sheet]:
    """The format is told from the contents."""
    data, name = read_bytes(path), plain(path)
    if data.startswith(b"PK\x03\x04"):
        return _workbook_sheets(data, name)
    text, encoding = decode(data, name)
    text = unfenced(text)
    if text.count("\n") > 5 * MAX_ROWS:
        raise too_many_rows(name)
    if assignment := re.match(_ASSIGNMENT, text):  # as in a script: `const quiz = [...];`
        text = "\n" * assignment[0].count("\n") + text[assignment.end() :].rstrip().removesuffix(";")
    named_json = Path(path).suffix.lower() in (".json", ".jsonl")
    if re.match(r"\s*[\[{/]" if named_json else r'(?:\s|//.*)*+(?:\{\s*["}]|\[\s*[\[{\]])', text):
        lists = _json_lists(_parse_json(text, name))
        if any(len(items) > MAX_ROWS + 1 for _, items in lists):  # and a header
            raise too_many_rows(name)
        return [Sheet(f"JSON, {encoding}", partial(_json_rows, items), key, "item") for key, items in lists]
    lines = text.removesuffix("\n").split("\n")
    return [
        Sheet(f"text separated by {word}, {encoding}", partial(_csv_rows, lines, mark, name), "", "line", mark, lines)
        for mark, word in _DELIMITERS.items()
    ]


def too_many_rows(name: str) -> InputError:
    return InputError(f"{name}: too many rows; the limit is {MAX_ROWS:,}. Split the file")


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _csv_rows(lines: list[str], delimiter: str, name: str, start: int) -> Iterator[Row]:
    """A quoted cell may span lines, and a row is numbered by its first."""
    while start < len(lines):
        offset, source = start, (lines[index] + "\n" for index in range(start, len(lines)))
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = offset + reader.line_num
                if end > start + 1 and all(_is_whole_row(line, delimiter, len(cells)) for line in lines[start:end]):
                    raise InputError(
                        f"{name}, line {start + 1}: a quote opens here and closes on line {end}, which joins several "
                        "rows into one; close or delete it"
                    )
                yield start + 1, cells
                start = end
        except csv.Error:
            # Typed by hand, with spaces after a quoted cell, or with a cell such as: "Big Ben" weighs what?
            mark = re.escape(delimiter)
            line = re.sub(rf'(^|{mark}) *+"([^"{mark}]*+)"(?= *+[^"{mark}])', r'\1"""\2"""', lines[start])
            if len(line) > MAX_CELL or "\n" in "".join(cells := _split(line + "\n", delimiter)):
                raise InputError(
                    f"{name}, line {start + 1}: a quote is never closed, or a cell is over the limit of "
                    f"{MAX_CELL:,} characters"
                ) from None
            start += 1
            yield start, cells


def _is_whole_row(line: str, delimiter: str, width: int) -> bool:
    cells = line.split(delimiter)
    return len(cells) == width and any(cell.strip().replace(".", "").isdigit() for cell in cells)


def _parse_json(text: str, name: str) -> Any:
    """One document, or a list of the objects that follow each other. Comments and trailing commas are skipped."""
    if re.search(r"(?<!:)//|,\s*+[\]}]", text):
        text = re.sub(r'("(?:\\.|[^"\\])*+"?)|//.*|,(?=(?:\s|//.*+)*+[\]}])', r"\1", text)
    decoder = json.JSONDecoder(object_pairs_hook=_json_object, parse_float=Exact, parse_int=Exact, strict=False)
    documents, end, visible = [], 0, re.compile(r"\S")
    try:
        while start := visible.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{name}: the JSON is nested too deeply") from None
    if len(documents) > 1 and not isinstance(documents[0], dict):
        raise InputError(f"{name}: not valid JSON: text after the end")
    return documents[0] if len(documents) == 1 else documents


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        key = key.strip().lower()
        result[key] = Unreadable("given twice") if key in result else value
    return result


def _json_lists(document: Any) -> list[tuple[str, list[Any]]]:
    """Each list of rows that a document could stand for, with its label."""
    if not isinstance(document, dict):
        return [("", document if isinstance(document, list) else [])]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    header = [lists.pop("columns")] if "columns" in lists else []  # as in pandas's "split"
    tables = {
        f"key {quoted(key)}": header + rows if isinstance(rows[0], list) else rows
        for key, rows in lists.items()
        if rows and isinstance(rows[0], list | dict)
    }
    # An object of columns. Each is a list or, as pandas writes it, an object with a key for each row.
    columns = {key: value for key, value in document.items() if isinstance(value, dict)}
    columns |= {key: {str(row): cell for row, cell in enumerate(cells)} for key, cells in lists.items()}
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    missing = Unreadable("missing: the columns do not have the same rows")
    names = list(columns)[: MAX_COLUMNS + 1]
    rows = [{key: columns[key].get(label, missing) for key in names} for label in labels]
    # Or else it is a single row, or has a key for each row.
    single_row = {key: value for key, value in document.items() if key not in columns}
    return [*tables.items(), ("", [single_row]), ("", rows), ("", list(columns.values()))]


def _json_rows(items: list[Any], start: int) -> Iterator[Row]:
    counts = Counter(key for item in items if isinstance(item, dict) for key in item)
    keys = [key if count == len(items) else Occasional(key) for key, count in counts.items()]
    if keys and not start:
        yield 1, keys
    start = max(start - bool(keys), 0)
    for number, item in enumerate(items[start:], start + 1):
        if isinstance(item, dict):
            item = [item.get(key) for key in keys[:MAX_COLUMNS]]
        yield number, [_json_cell(value) for value in (item if isinstance(item, list) else [item])]


def _json_cell(value: Any) -> str:
    if isinstance(value, list | dict):
        return Unreadable("a list or an object, where one value belongs")
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    return Unreadable("half of a Unicode character") if re.search("[\ud800-\udfff]", value) else value


@contextlib.contextmanager
def _reading_workbook(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise InputError(f"{name} is damaged, or is an archive but no .xlsx workbook ({quoted(error)})") from None


def _workbook_sheets(data: bytes, name: str) -> list[Sheet]:
    load = partial(require("openpyxl", "xlsx").load_workbook, read_only=True, keep_links=False)
    with _reading_workbook(name), warnings.catch_warnings(action="ignore"):  # about styles, which hold no data
        unpacked = _unpack(data, name)
        calculated = not re.search(_UNCALCULATED, unpacked)
        books = [load(io.BytesIO(unpacked), data_only=values).worksheets for values in (True, False)]
    return [
        Sheet("Excel workbook", partial(_sheet_rows, name, sheet, formulas, calculated), f"sheet {quoted(sheet.title)}")
        for sheet, formulas in zip(*books, strict=True)
    ]


def _unpack(data: bytes, name: str) -> bytes:
    """The same archive without compression, so that the limits apply before the slow parsing."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(result, "w") as copy:
        size, limit = sum(part.file_size for part in archive.infolist()), min(2**30, max(2**24, 100 * len(data)))
        if size > limit:
            raise InputError(f"{name} is too large: it unpacks to {size:,} bytes, over its limit of {limit:,}")
        for part in archive.namelist():
            content = archive.read(part) if part.endswith((".xml", ".rels")) else b""
            if b"<!DOCTYPE" in content:  # its entities could expand without end
                raise InputError(f"{name}: {plain(part)} declares a document type; no workbook does")
            if content.count(b"</row>") > MAX_ROWS + MAX_TITLE_LINES:
                raise too_many_rows(name)
            # openpyxl does not know the namespaces of Strict Open XML.
            copy.writestr(
                part, re.sub(rb"purl\.oclc\.org/ooxml/(\w+)", rb"schemas.openxmlformats.org/\1/2006", content)
            )
    return result.getvalue()


def _sheet_rows(name: str, sheet: Any, formulas: Any, calculated: bool, start: int) -> Iterator[Row]:
    from openpyxl.utils import range_boundaries

    with _reading_workbook(name):
        with sheet._get_source() as source:  # a streamed sheet does not offer its merged cells
            xml = source.read()
        merged = [range_boundaries(area.decode()) for area in re.findall(rb'mergeCell ref="(\w+:\w+)"', xml)]
        merged_until = {(top, left - 1): bottom for left, top, _, bottom in merged}
        above: dict[int, tuple[int, str]] = {}  # by column, the last row of a merged cell, and its value
        for each in (sheet, formulas):
            each.reset_dimensions()  # some writers declare too few rows, and openpyxl would stop there
        written = formulas.iter_rows() if re.search(rb"[<:]f[ >]", xml) else ()
        for number, (row, as_written) in enumerate(zip_longest(sheet.iter_rows(), written), 1):
            if number > 2**20:  # all that Excel has
                raise too_many_rows(name)
            cells = [_workbook_cell(cell) if cell.value is not None else "" for cell in row]
            for place, cell in enumerate(as_written or ()):
                no_result = row[place].value is None and row[place].data_type == "n"
                if cell.data_type == "f" and (no_result or (row[place].value == 0 and not calculated)):
                    cells[place] = Unreadable(
                        "a formula that was never calculated; recalculate the workbook and save it"
                    )
            for place, (bottom, value) in above.items():
                if number <= bottom and any(cells):
                    cells += [""] * (place + 1 - len(cells))
                    cells[place] = value
            if merged_until:
                above |= {
                    i: (merged_until[number, i], cell) for i, cell in enumerate(cells) if (number, i) in merged_until
                }
            if number > start:
                yield number, cells


def _workbook_cell(cell: Any) -> str:
    if cell.data_type == "e" and cell.value != "#N/A":
        return Unreadable(f"the spreadsheet error {quoted(cell.value)}")
    if type(cell.value) not in (int, float):
        return str(cell.value).removesuffix(" 00:00:00").replace("_x000D_", "")
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{cell.value * 100:.15g}%"  # as it is shown, and as it would be in a CSV file
    return Exact(repr(cell.value).removesuffix(".0"))
