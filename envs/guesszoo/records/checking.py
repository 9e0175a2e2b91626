"""A question bank as `guesszoo check` shows it."""

from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.reading import Checker, Reading
from guesszoo.messages import plain
from guesszoo.records.bank import load_bank

_HEAD, _TAIL = 15, 5  # rows shown of a long bank
_LONGEST = 300  # characters shown of a cell


def _describe_bank(path: str) -> Reading:
    bank = load_bank(path)
    rows, notes, cards = bank.rows(), list(bank.notes), len(bank.cards())
    try:
        bank.require_positive()
    except InputError as error:
        notes.append(str(error))
    if repeats := len(rows) - len({row["question"] for row in rows}):
        notes.append(f"rows that repeat an earlier question, and are kept: {repeats:,}")
    shown = [f"{bank.name}: a question bank ({bank.format})", f"Questions: {len(rows):,}. Cards: {cards:,}."]
    if (left_out := len(rows) - _HEAD - _TAIL) > 0:
        shown += [*map(_show_row, rows[:_HEAD]), f"... and {left_out:,} more, which --json lists ..."]
    shown += map(_show_row, rows[-_TAIL:] if left_out > 0 else rows)
    return Reading("questions", {"format": bank.format, "questions": rows}, shown, notes)


def _show_row(row: dict[str, Any]) -> str:
    cells = {
        key: plain(text[:_LONGEST]) + "..." * (len(text) > _LONGEST) for key, text in row.items() if key != "answer"
    }
    answer = repr(row["answer"]).removesuffix(".0")  # every digit and no separators, since those are what is in doubt
    rest = "".join(f" | {key}: {cells[key]}" for key in ("unit", "category", "source") if cells[key])
    return f"  {cells['question']}\n      answer: {answer}{rest}"


def _notes_on_bank(game: Any) -> list[str]:
    return [f"{game.bank.name}: {note}" for note in game.bank.notes] if game.named_files(game.options) else []


CHECKER = Checker(_describe_bank, notes=_notes_on_bank)
