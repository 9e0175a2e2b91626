"""Columns as the lines of a CSV file. Compiled, since even pyarrow's writer takes longer than playing the games."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.intrinsics import copy_items
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.messages import spreadsheet_text

_DIGITS = 15  # as many as any decimal keeps through a float64, and as a spreadsheet shows
_LONGEST_NUMBER = 24
_CELLS = 2**17  # turned into text at once
_LARGEST = 1e290  # beyond it, or as far below 1, scaling to whole digits could overflow
_POWERS = np.array([float(f"1e{power}") for power in range(309)])
_WHOLE_POWERS = 10 ** np.arange(19, dtype=np.uint64)
_ZERO, _POINT, _MINUS, _E, _COMMA, _NEWLINE = b"0.-e,\n"
_TEN = np.uint64(10)


@inline
def _put_digits(text: Array, at: int, digits: int, after_point: int) -> int:
    """Write `digits / 10 ** after_point` at `at`, and return where it ends."""
    count, rest = after_point + 1, np.uint64(digits)
    while rest >= _WHOLE_POWERS[natural(count)]:
        count += 1
    end = at = at + count + (after_point > 0)
    for place in range(count):
        if place == after_point > 0:
            at -= 1
            text[natural(at)] = _POINT
        at -= 1
        text[natural(at)], rest = _ZERO + rest % _TEN, rest // _TEN
    return end


@inline
def _put_number(text: Array, at: int, value: float) -> int:
    if 0 <= value < 10 and value == int(value):  # the commonest kind
        text[natural(at)] = _ZERO + int(value)
        return at + 1
    text[natural(at)] = _MINUS
    at, size = at + (value < 0), min(abs(value), _LARGEST)
    if size < 1 / _LARGEST or (size < 1e15 and size == int(size)):
        return _put_digits(text, at, int(size), 0)
    places = _DIGITS - 1 - math.floor(math.log10(size))
    digits = int(np.rint(size * _POWERS[places] if places >= 0 else size / _POWERS[-places]))
    while digits % 10_000 == 0:
        digits, places = digits // 10_000, places - 4
    while digits % 10 == 0:
        digits, places = digits // 10, places - 1
    if 0 <= places < len(_WHOLE_POWERS) - 1:
        return _put_digits(text, at, digits, places)
    at = _put_digits(text, at, digits, 0)
    text[at], text[at + 1] = _E, _MINUS
    return _put_digits(text, at + 1 + (places > 0), abs(places), 0)


@kernel
def _put_lines(
    cells: Array, rows: int, first_words: Array, word_starts: Array, words: Array, above: Array, text: Array
) -> int:
    """`cells` is by column. A column with a `first_words` of 0 or more holds places among the words from there.

    Most cells repeat the one above them, so `above` keeps where each column's latest text starts, and its length.
    """
    at = 0
    for row in range(rows):
        for column in range(len(cells)):
            value, start = cells[column, row], at
            if row and value == cells[column, natural(row - 1)] and above[column, 1] <= _LONGEST_NUMBER:
                copy_items(text, at, text, above[column, 0], _LONGEST_NUMBER)  # a fixed length needs no loop
                at += above[column, 1]
            elif first_words[column] < 0:
                at = at if math.isnan(value) else _put_number(text, at, value)
            elif value >= 0:
                word = natural(first_words[column] + int(value))
                for letter in range(word_starts[word], word_starts[word + 1]):
                    text[natural(at)], at = words[natural(letter)], at + 1
            above[column, 0], above[column, 1] = start, at - start
            text[natural(at)], at = _COMMA, at + 1
        text[at - 1] = _NEWLINE
    return at


def csv_lines(columns: Mapping[str, Array], labels: Mapping[str, Sequence[str]]) -> Iterator[memoryview]:
    """A part at a time, each valid until the next. A column in `labels` holds places there; NaN and -1 stay empty."""
    words: list[bytes] = []
    first_words, longest_line = np.full(len(columns), -1), 0
    for place, (name, values) in enumerate(columns.items()):
        own = [_cell(word) for word in (("False", "True") if values.dtype == bool else labels.get(name, ()))]
        if own and values.max() >= len(own):
            raise IndexError(f"the column {name} has a value without a label")
        first_words[place] = len(words) if own else -1
        longest_line += 1 + max(map(len, own), default=_LONGEST_NUMBER)
        words += own
    word_starts, letters = np.cumsum([0, *map(len, words)]), np.frombuffer(bytearray().join(words), np.uint8)
    total, rows = len(next(iter(columns.values()))), -(-_CELLS // len(columns))
    cells, text = np.empty((len(columns), rows)), np.empty(rows * longest_line + _LONGEST_NUMBER, np.uint8)
    above = np.empty((len(columns), 2), np.int64)
    for first in range(0, total, rows):
        count = min(rows, total - first)
        for place, values in enumerate(columns.values()):
            cells[place, :count] = values[first : first + count]
        yield text.data[: _put_lines(cells, count, first_words, word_starts, letters, above, text)]


def _cell(word: str) -> bytes:
    text = spreadsheet_text(word)
    return (text if text.isidentifier() else '"' + text.replace('"', '""') + '"').encode()
