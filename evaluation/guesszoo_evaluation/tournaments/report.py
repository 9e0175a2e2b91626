"""report.html: one page with no script, and nothing to fetch."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from guesszoo.messages import plain
from guesszoo.registry import game_title
from guesszoo_evaluation.behaviour import Measure, show_measure
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.tournaments.ratings import AVERAGE
from guesszoo_evaluation.tournaments.resampling import RESAMPLES
from guesszoo_evaluation.tournaments.terminal import show_entrant, show_rank

_FURTHEST = 900  # rating points below the best that the plot reaches, so that the hopeless do not squeeze the rest


class Axis:
    """Round ticks around some values, and places between them in per cent."""

    def __init__(self, low: float, high: float) -> None:
        rough = max(high - low, 1e-3) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
        first, last = math.floor(low / step - 0.05), math.ceil(high / step + 0.05)
        self.low, self.high = first * step, last * step
        self.ticks = [tick * step for tick in range(first, last + 1)]

    def at(self, value: float) -> str:
        return f"{100 * min(max((value - self.low) / (self.high - self.low), 0), 1):.2f}%"


def report_pages(*folders: Path) -> jinja2.Environment:
    """The templates here and in these folders. All may extend report_page.html and use report_parts.html."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"plain": plain, "count": "{:,}".format, "percent": "{:.1%}".format}
    return pages


def render_report(found: dict[str, Any], samples: Sequence[dict[str, Any]], replays: Sequence[Any]) -> str:
    pages = report_pages()
    pages.filters |= {"rank": show_rank, "detail": show_entrant}
    rows, behaviour, even = found["standings"], BEHAVIOURS[found["game"]], 1 / found["num_players"]
    shown = [row for row in rows if row["rating"] >= rows[0]["rating"] - _FURTHEST]
    ends = [end for row in shown for end in row["rating_ci95"]]
    seat_ends = [even, *(end for seat in found["seats"] for end in seat["win_rate_ci95"])]
    return pages.get_template("report.html").render(
        **found,
        title=game_title(found["game"]),
        length_unit=behaviour.length[1],
        even=even,
        average=AVERAGE,
        resamples=RESAMPLES,
        rating_axis=Axis(min(ends), max(ends)),
        seat_axis=Axis(min(seat_ends), max(seat_ends)),
        measures=behaviour.measures,
        bars={measure.key: _bars(measure, rows) for measure in behaviour.measures},
        heat=_heat,
        samples=samples,
        replays=replays,
    )


def _bars(measure: Measure, rows: list[dict[str, Any]]) -> list[tuple[str, str, str]]:
    """Each entrant's value, interval and bar length. Factors are drawn in logs, the two errors on one scale."""
    values = [row["behaviour"][measure.key]["value"] for row in rows]
    factor = measure.unit == "factor"
    lengths = [abs(math.log10(value or 1)) if factor else max(value or 0, 0) for value in values]
    top = 1.0 if factor and measure.key.startswith("error") else max(1.0, *lengths)
    cells = []
    for row, value, length in zip(rows, values, lengths, strict=True):
        ends = row["behaviour"][measure.key]["ci95"] or ()
        text = "\u2013" if value is None else "\u00d7" * factor + show_measure(measure, value)
        interval = "\u2013".join(show_measure(measure, end, 1).removesuffix("%") for end in ends)
        cells.append((text, interval, f"{100 * min(length / top, 1):.1f}%"))
    return cells


def _heat(share: float) -> str:
    """A cell's colours: blue for ahead and orange for behind, which colour-blind eyes tell apart too."""
    depth = min(abs(share - 0.5) * 2, 1) ** 0.7
    end = (23, 92, 170) if share > 0.5 else (184, 76, 12)
    red, green, blue = (round(pale + (deep - pale) * depth) for pale, deep in zip((245, 245, 243), end, strict=True))
    return f"background:rgb({red},{green},{blue});color:{'#fff' if depth > 0.68 else '#14181f'}"
