"""The question bank: cards of three questions, each with a true answer."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from guesszoo.errors import InputError
from guesszoo.files.tabular.table import read_table
from guesszoo.messages import name_key, plain, quoted
from guesszoo.options import listed, suggest

QUESTIONS_PER_CARD = 3
MAX_ANSWER = 1e30
SPLITS = ("all", "train", "test")
_TEST_EVERY = 5
SHIPPED_BANKS = ("v0", "v1")
# A question's spread is the factor by which a guess at it is typically off.
ORDINARY_SPREAD, SPREAD_RANGE = 2.0, (1.001, 10.0)
_NO_UNIT = ("NA", "nan", "NaN", "<NA>", "#N/A")  # a blank, as R, pandas and spreadsheets write it
_DIGITS = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Question:
    """What the reader reads out. The text is as in the file: pass it through `plain` to print it."""

    text: str
    unit: str
    category: str


@dataclass(frozen=True, eq=False, repr=False)
class Bank:
    """Questions in file order. Card `c` is rows `3c` to `3c + 2`, and the last card may be short."""

    name: str
    answers: NDArray[np.float64]  # (questions,), read-only
    spreads: NDArray[np.float64]  # likewise
    format: str  # the file's format and encoding, in words
    notes: tuple[str, ...]  # what the reader skipped or assumed, safe to print
    _texts: tuple[str, ...]
    _units: tuple[str, ...]
    _categories: tuple[str, ...]
    _sources: tuple[str, ...]
    _not_positive: str  # where the first zero or negative answer is

    def __post_init__(self) -> None:
        self.answers.flags.writeable = self.spreads.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()  # pickling forgets the flag, and Numba compiles anew for a writable array

    def __deepcopy__(self, memo: dict[int, Any]) -> "Bank":
        return self

    def __len__(self) -> int:
        return len(self._texts)

    def __repr__(self) -> str:
        return f"<Bank of {len(self):,} questions from {self.name}>"

    def question(self, index: int) -> Question:
        """A row without its answer, or the source that could give it away."""
        return Question(self._texts[index], self._units[index], self._categories[index])

    def rows(self) -> list[dict[str, Any]]:
        """Every row as it was read; an absent column is blank. A bank whose spreads are all ordinary has none."""
        columns = {
            "question": self._texts,
            "answer": self.answers.tolist(),
            "unit": self._units,
            "category": self._categories,
            "source": self._sources,
        } | ({"spread": self.spreads.tolist()} if self.has_spreads else {})
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @property
    def has_spreads(self) -> bool:
        return bool((self.spreads != ORDINARY_SPREAD).any())

    def cards(self, split: str = "all") -> NDArray[np.int64]:
        """The numbers of a split's cards, from 0. Every fifth card is a test card."""
        if not isinstance(split, str) or split not in SPLITS:
            raise InputError(f"split must be one of {', '.join(map(quoted, SPLITS))}, not {quoted(split)}")
        cards = np.arange(-(-len(self) // QUESTIONS_PER_CARD), dtype=np.int64)
        if split != "all":
            cards = cards[(cards % _TEST_EVERY == _TEST_EVERY - 1) == (split == "test")]
        if not len(cards):
            raise InputError(
                f'{self.name}: the split "{split}" is empty: it is every fifth card, which takes at least '
                f"{(_TEST_EVERY - 1) * QUESTIONS_PER_CARD + 1} questions, and the file has {len(self)}"
            )
        return cards

    def rows_in_play(self, split: str = "all", categories: Any = None) -> NDArray[np.int64]:
        """The rows of a split, in order; with `categories`, only theirs. Each three in turn make a card."""
        cards = np.arange(len(self)) // QUESTIONS_PER_CARD
        rows: NDArray[np.int64] = np.flatnonzero(np.isin(cards, self.cards(split)))
        if categories is None:
            return rows
        known = sorted(set(self._categories))
        wanted = [categories] if isinstance(categories, str) else listed("categories", categories)
        chosen: set[str] = set()
        for name in wanted:
            spellings = [each for each in known if isinstance(name, str) and name_key(each) == name_key(name)]
            chosen.update(spellings)
            if not spellings:
                shown = ", ".join(map(quoted, known[:30]))
                raise InputError(f"{self.name} has no category {quoted(name)}{suggest(name, known)}; it has {shown}")
        rows = np.compress([self._categories[row] in chosen for row in rows.tolist()], rows)
        if not len(rows):
            raise InputError(f'{self.name}: no question of the split "{split}" is in the categories {plain(wanted)}')
        return rows

    def require_positive(self) -> None:
        """Refuse answers that have no logarithm."""
        if self._not_positive:
            raise InputError(
                f"{self._not_positive}, but the log-scale action modes need positive answers; zero and "
                'negative ones are allowed when every seat has action_mode="number"'
            )


def load_bank(path: str | Path | None = None, *, spreads: bool = True) -> Bank:
    """Read a question file, or a bank that ships with guesszoo: `"v0"`, or by default `"v1"`.

    Without `spreads`, the column of that name is ignored.
    """
    if path is None or path in SHIPPED_BANKS:
        return _shipped(path or SHIPPED_BANKS[-1], spreads)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"questions must be the path of a file, not {quoted(path)}")
    needed, others = ("question", "answer"), ("unit", "category", "source", *["spread"] * spreads)
    table = read_table(path, needed, others, numbers=("answer", "spread"), filled=needed, largest=MAX_ANSWER)
    texts, answers, units = table.text("question"), table.numbers("answer"), table.text("unit")
    for row, unit in enumerate(units):
        if _DIGITS.fullmatch(unit):
            table.blame(row, f"the unit {quoted(unit)} is a number; put quotes around an answer that has a comma")
    factors = np.nan_to_num(table.numbers("spread", blank=True), nan=ORDINARY_SPREAD)
    for row in np.flatnonzero(factors != factors.clip(*SPREAD_RANGE)).tolist():
        limits = " to ".join(f"{limit:g}" for limit in SPREAD_RANGE)
        table.blame(row, f"the spread is {factors[row]:g}, but must be a factor from {limits}, such as 1.05 for 5%")
    table.refuse()
    low = np.flatnonzero(answers <= 0)
    among = f" (one of {len(low):,} that are zero or negative)" if len(low) > 1 else ""
    return Bank(
        plain(path),
        answers,
        factors,
        table.format,
        tuple(table.notes),
        tuple(texts),
        tuple("" if unit in _NO_UNIT else unit for unit in units),
        tuple(table.text("category")),
        tuple(table.text("source")),
        f"{table.where(low[0])}: the answer is {answers[low[0]]:g}{among}" if len(low) else "",
    )


@cache
def _shipped(name: str, spreads: bool) -> Bank:
    return load_bank(Path(__file__).with_name("data") / f"questions_{name}.csv", spreads=spreads)
