"""Records as a picture: the track, and one card's estimates on a number line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from guesszoo.pictures.canvas import BACKGROUND, GOLD, MUTED, PANEL, RAISED, RULE, SEATS, TEXT, Canvas, measure
from guesszoo.records.number_line import NumberLine, compact
from guesszoo.records.rules import TITLES
from guesszoo.records.state import FINISH
from guesszoo.records.text import show_amount, show_estimate

_START, _SPACE, _END = 140, 18, 934  # of the track; the finish takes the width that is left
_LEFT, _RIGHT = 140, 664  # of the number line
_FIRST, _SECOND, _MOVES = 766, 872, 932  # the columns' right edges


@dataclass(frozen=True)
class _Card:
    """As much of one card as the picture may show."""

    question: str
    unit: str
    first: Sequence[float] = ()
    second: Sequence[float] = ()
    points: Sequence[int] = ()
    answer: float | None = None
    hunches: Sequence[float] = ()


def seconds(snapshot: dict[str, Any]) -> float:
    """How long an animation stays on a snapshot. It leaves out the middle of a round."""
    return 0 if snapshot["to_move"] else 3.5 if _shows_result(snapshot) else 2.5


def draw(canvas: Canvas, snapshot: dict[str, Any], names: Sequence[str], spectator: bool) -> None:
    last, winners, names = snapshot["last"], snapshot["winners"], names[: len(snapshot["positions"])]
    if winners:
        status = f"{' and '.join(names[seat] for seat in winners)} {'wins' if len(winners) == 1 else 'share the win'}"
    else:
        status = f"{names[snapshot['to_move']]} is writing a {snapshot['phase']} estimate"
    number = snapshot["cards_used"] + (not _shows_result(snapshot))
    canvas.heading("Records", f"card {number}" + ", spectator" * spectator, status, GOLD if winners else MUTED)
    _track(canvas, snapshot, names)
    current = _current(snapshot, spectator)
    canvas.box((12, 490, 948, 532), PANEL, 10)
    if not _shows_result(snapshot):
        _card(canvas, current, names)
        if last:
            _footer(canvas, "Last card", f"{last['question']} Answer: {show_amount(last['answer'], last['unit'])}")
        else:
            _footer(canvas, "Moves", "Closest 3 spaces, next closest 2, everyone else 1. Exactly right: 2 more.")
        return
    _card(canvas, _Card(*(last[key] for key in ("question", "unit", "first", "second", "points", "answer"))), names)
    if winners:
        _titles(canvas, snapshot["titles"])
    else:
        told = "" if current.answer is None else f" (Hidden answer: {show_amount(current.answer, current.unit)})"
        _footer(canvas, "Next card", current.question + told)


def _shows_result(snapshot: dict[str, Any]) -> bool:
    """A scored card stays up until the next one's first estimates are read out, which honest games do at once."""
    fresh = snapshot["phase"] != "second" or (snapshot["honest"] and not snapshot["to_move"])
    return bool(snapshot["last"] and fresh)


def _current(snapshot: dict[str, Any], spectator: bool) -> _Card:
    """The only place that reads hidden things."""
    question, unit, first = snapshot["question"], snapshot["unit"], snapshot["first"] or ()
    if not spectator:
        return _Card(question, unit, first)
    first, second = (first, snapshot["pending"]) if first else (snapshot["pending"], ())
    return _Card(question, unit, first, second, answer=snapshot["answer"], hunches=snapshot["hunches"] or ())


def _lanes(count: int, top: float, bottom: float, widest: float) -> list[float]:
    gap = min((bottom - top) / count, widest)
    return [(top + bottom) / 2 + (seat - (count - 1) / 2) * gap for seat in range(count)]


def _middle(space: int, finish: int) -> float:
    return (
        _START + (space + 0.5) * _SPACE * FINISH / finish if space < finish else (_START + FINISH * _SPACE + _END) / 2
    )


def _track(canvas: Canvas, snapshot: dict[str, Any], names: Sequence[str]) -> None:
    canvas.box((12, 48, 948, 214), PANEL, 10)
    right: float = _END
    finish = snapshot.get("finish", FINISH)
    for zone, (space, title) in enumerate(TITLES):
        left, color = _START + space * _SPACE, MUTED if zone else GOLD
        canvas.box((left + 1, 54, right - 1, 208), RAISED, 6, None if zone else GOLD, 1)
        for row, word in enumerate(title.split()):
            canvas.text(((left + right) / 2, 65 + 13 * row), word, 12, color, "m")
        right = left
    for space in (*range(0, finish, 5), finish):
        canvas.text((_middle(space, finish), 200), str(space), 10, MUTED, "m")
    radius = 8.5 if len(names) > 4 else 11
    for seat, y in enumerate(_lanes(len(names), 87, 194, 38)):
        position = snapshot["positions"][seat]
        canvas.text((26, y), names[seat], 14, SEATS[seat], room=84)
        canvas.text((_START - 9, y), str(position), 14, TEXT, "r")
        for space in range(finish + 1):
            canvas.disc((_middle(space, finish), y), 2.2, RULE)
        canvas.line([(_middle(0, finish), y), (_middle(position, finish), y)], SEATS[seat], 4.4)
        canvas.disc((_middle(0, finish), y), 2.2, SEATS[seat])
        if seat in snapshot["winners"]:
            canvas.disc((_middle(position, finish), y), radius + 2.5, GOLD)
        canvas.piece((_middle(position, finish), y), seat, radius)


def _card(canvas: Canvas, card: _Card, names: Sequence[str]) -> None:
    canvas.box((12, 222, 948, 482), PANEL, 10)
    canvas.paragraph((26, 228, 934, 282), card.question, 20)
    lanes = _lanes(len(names), 314, 454, 48)
    values = [*card.first, *card.second, *card.hunches, *([] if card.answer is None else [card.answer])]
    line = NumberLine(values or [1], _LEFT, _RIGHT)
    _axis(canvas, line, card.unit, labelled=bool(values))
    for x, label in ((_FIRST, "first"), (_SECOND, "second"), (_MOVES, "moves")):
        canvas.text((x, 299), label, 12, MUTED, "r")
    canvas.disc((_FIRST - measure("first", 12) - 10, 299), 4.5, None, MUTED, 1.5)
    canvas.disc((_SECOND - measure("second", 12) - 10, 299), 5, MUTED)
    for seat, y in enumerate(lanes):
        canvas.text((26, y), names[seat], 14, SEATS[seat], room=106)
        canvas.line([(_LEFT, y), (_RIGHT, y)], RAISED)
    if not values:
        canvas.text(((_LEFT + _RIGHT) / 2, 299), "Everyone secretly writes a number", 14, MUTED, "m")
    if card.hunches:
        _hunch(canvas, 30, 474)
        canvas.text((40, 470), "hunch", 12, MUTED)
    if card.answer is not None:
        _answer(canvas, line.place(card.answer), show_amount(card.answer, card.unit), hidden=not card.points)
    for seat, y in enumerate(lanes):
        _estimates(canvas, card, line, seat, y)


def _axis(canvas: Canvas, line: NumberLine, unit: str, labelled: bool) -> None:
    taken = -math.inf
    for tick in line.ticks if labelled else ():
        x, label = line.place(tick), compact(tick)
        if x - measure(label, 12) / 2 > taken:
            canvas.line([(x, 314), (x, 456)], RAISED)
            canvas.line([(x, 456), (x, 461)], MUTED)
            canvas.text((x, 470), label, 12, MUTED, "m")
            taken = x + measure(label, 12) / 2 + 14
    canvas.line([(_LEFT, 456), (_RIGHT, 456)], MUTED, 1.5)
    caption = ", ".join(filter(None, (unit, "log scale" * line.logarithmic)))
    canvas.text((_MOVES, 470), caption, 12, MUTED, "r", room=220)


def _answer(canvas: Canvas, x: float, amount: str, hidden: bool) -> None:
    label = f"{'Hidden answer' if hidden else 'Answer'}: {amount}"
    half = min(measure(label[:80], 14), 400) / 2 + 10
    middle = min(max(x, _LEFT + half - 20), _RIGHT - half + 20)
    canvas.line([(x, 305), (x, 456)], GOLD, 2)
    canvas.box((middle - half, 287, middle + half, 310), PANEL if hidden else GOLD, 8, GOLD)
    canvas.text((middle, 298.5), label, 14, GOLD if hidden else BACKGROUND, "m", room=400)


def _hunch(canvas: Canvas, x: float, y: float) -> None:
    canvas.polygon([(x - 4.5, y - 7), (x + 4.5, y - 7), (x, y)], TEXT)


def _estimates(canvas: Canvas, card: _Card, line: NumberLine, seat: int, y: float) -> None:
    color = SEATS[seat]
    if card.hunches:
        _hunch(canvas, line.place(card.hunches[seat]), y - 6)
    for edge, written, ink in ((_FIRST, card.first, MUTED if card.points else TEXT), (_SECOND, card.second, TEXT)):
        shown, ink = (show_estimate(written[seat], card.unit), ink) if seat < len(written) else ("?", RULE)
        canvas.text((edge, y), shown, 15, ink, "r", room=98)
    if seat >= len(card.first):
        return
    start = line.place(card.first[seat])
    end = line.place(card.second[seat]) if seat < len(card.second) else start
    if abs(end - start) > 24:
        canvas.arrow([(start, y), (end - math.copysign(10, end - start), y)], color, 2)
    else:
        canvas.line([(start, y), (end, y)], color, 2)
    canvas.disc((start, y), 6.5, PANEL, color)
    if seat < len(card.second):
        canvas.piece((end, y), seat, 9.5)
    if card.points:
        best = card.points[seat] == max(card.points)
        canvas.box((_MOVES - 36, y - 10, _MOVES, y + 10), GOLD if best else RAISED, 7)
        canvas.text((_MOVES - 18, y), f"+{card.points[seat]}", 14, BACKGROUND if best else TEXT, "m")


def _footer(canvas: Canvas, label: str, text: str) -> None:
    canvas.text((26, 511), label, 13, TEXT)
    canvas.paragraph((_START, 493, _END, 529), text, 13, MUTED)


def _titles(canvas: Canvas, titles: Sequence[str]) -> None:
    room = 914 / len(titles)
    for seat, title in enumerate(titles):
        canvas.piece((34 + seat * room, 511), seat, 9.5)
        canvas.text((49 + seat * room, 511), title, 14, GOLD if title == TITLES[0][1] else TEXT, room=room - 38)
