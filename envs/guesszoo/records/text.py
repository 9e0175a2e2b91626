"""Records as text."""

from collections.abc import Sequence
from typing import Any

from guesszoo.messages import plain
from guesszoo.records.state import FINISH

_CALENDAR_YEAR = "year"  # as a unit; an age or a duration is in "years"


def show_number(value: float, unit: str = "") -> str:
    """With thousands marks, unless the question's `unit` says that it is a calendar year."""
    return f"{value:.12g}" if unit.lower() == _CALENDAR_YEAR else f"{value:,.12g}"


def show_estimate(value: float, unit: str = "") -> str:
    """Like `show_number`, but without the endless decimals of an unrounded hunch."""
    if float(f"{value:.10g}") != value and abs(value) < 1e7:
        value = round(value) if abs(value) >= 1e5 else float(f"{value:.5g}")
    return show_number(value, unit)


def show_unit(unit: str) -> str:
    """What is written after a number."""
    return "" if unit.lower() == _CALENDAR_YEAR else plain(unit)


def show_amount(value: float, unit: str) -> str:
    return f"{show_number(value, unit)} {show_unit(unit)}".rstrip()


def _read_out(numbers: Sequence[float], reader: int, unit: str) -> str:
    seats = [(reader + place) % len(numbers) for place in range(len(numbers))]
    return "; ".join(f"player_{seat} {show_number(numbers[seat], unit)}" for seat in seats)


def describe(snapshot: dict[str, Any], spectator: bool = False) -> str:
    """What has been read out at the table. A spectator sees the answer and the hunches too."""
    lines = [f"Records, cards used: {snapshot['cards_used']}"]
    finish, unit = snapshot.get("finish", FINISH), snapshot["unit"]
    for seat, position in enumerate(snapshot["positions"]):
        track = "".join("o" if space == min(position, finish) else "." for space in range(finish + 1))
        titled = f"  {snapshot['titles'][seat]}" if snapshot["titles"] else ""
        lines.append(f"  player_{seat} {track} {position:2}{titled}")
    if last := snapshot["last"]:
        lines += [
            f"Last question: {plain(last['question'])}",
            f"  answer: {show_amount(last['answer'], last['unit'])}",
            f"  second estimates: {_read_out(last['second'], last['reader'], last['unit'])}",
        ]
    if snapshot["winners"]:
        return "\n".join([*lines, f"Won by {' and '.join(f'player_{seat}' for seat in snapshot['winners'])}."])
    lines.append(f"player_{snapshot['reader']} reads: {plain(snapshot['question'])}")
    if spectator:
        lines.append(f"  hidden answer: {show_number(snapshot['answer'], unit)}")
        if snapshot["hunches"]:
            lines.append(f"  hidden hunches: {_read_out(snapshot['hunches'], 0, unit)}")
    if snapshot["first"]:
        lines.append(f"  first estimates: {_read_out(snapshot['first'], snapshot['reader'], unit)}")
    lines.append(f"player_{snapshot['to_move']} is to write a {snapshot['phase']} estimate.")
    return "\n".join(lines)
