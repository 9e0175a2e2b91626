"""Rewrites the tables that the manual takes from the code: `python tools/doc_tables.py`.

A page marks each one with `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from guesszoo.layout import Layout
from guesszoo.records.game import Records
from guesszoo.records.knowledge import PARAMETERS, read_knowledge
from guesszoo.records.modes import GRID, KEEP, REPEAT
from guesszoo.records.spread import STEPS
from guesszoo.registry import game_class

DOCS = Path(__file__).parents[1] / "docs"
EXTENDS = {"full": "recall", "spread": "discrete"}  # views that begin with the whole of another
MARKED = re.compile(r"(<!-- table: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def layout_table(layouts: dict[int, Layout], players: int, skip: int = 0) -> str:
    """One row a segment, with the seats' repeats folded into one. The first `skip` values are left out."""
    layout, rows = layouts[players], []
    for segment in layout.segments:
        name, start = segment.name, layout.slices[segment.name].start
        if start < skip or re.match(r"seat[1-9]_", name):
            continue
        place = str(start)
        if name.startswith("seat0_"):
            place += f" + {layout.slices[name.replace('0', '1', 1)].start - start}k"
        bounds = f"{np.min(segment.low):.3g} to {np.max(segment.high):.3g}"
        rows.append((f"`{name.replace('seat0_', 'seat{k}_')}`", place, segment.size, bounds, segment.meaning))
    sizes = ", ".join(f"{each.size} with {count}" for count, each in layouts.items()).replace(",", " players,", 1)
    caption = f"`{layout.dtype}` values: {sizes}. Starts and sizes are for {players} players.\n\n"
    return caption + markdown(("Segment", "Start", "Size", "Range", "Meaning"), rows)


def knowledge_table() -> str:
    models = [read_knowledge(name, 1) for name in ("gaussian", "human")]
    rows = [
        (f"`{name}`", *(f"{np.ravel(model[name])[0]:g}" for model in models), f"{p.low:g} to {p.high:g}", p.meaning)
        for name, p in PARAMETERS.items()
    ]
    return markdown(("Parameter", "`gaussian`", "`human`", "Range", "Meaning"), rows)


def grid_table() -> str:
    steps = ", ".join(f"{step:g}" for step in GRID[KEEP + 1 :])
    rows = [
        (KEEP, "The hunch itself, unrounded"),
        (f"{KEEP + 1} to {REPEAT - 1}", f"The hunch times 10^x, to 3 significant digits, for x = {steps}"),
        (f"{KEEP - 1} down to 0", "The hunch divided by the same factors"),
        (f"{REPEAT} + k", "Exactly the first estimate of the seat k places after one's own, for k from 0 to n - 1"),
        (
            f"{REPEAT} + n to {REPEAT + len(STEPS) - 1} + n",
            f"In `spread` mode only: the median times 10^(z * spread), for z rising from {STEPS[0]:g} to "
            f"{STEPS[-1]:g}. The values of z are 0 and plus or minus {', '.join(f'{z:g}' for z in STEPS[STEPS > 0])}",
        ),
    ]
    return markdown(("Action", "Writes"), rows)


def tables() -> dict[str, str]:
    made = {"records knowledge": knowledge_table(), "records grid": grid_table()}
    for name in ("records", "wild_guess"):
        kind = game_class(name)
        games, players = {n: kind(num_players=n) for n in kind.player_counts}, kind.defaults["num_players"]
        made[f"{name} state"] = layout_table({n: game.state_layout for n, game in games.items()}, players)
        for view in kind.all_views:
            skip = games[players].layouts[EXTENDS[view]].size if view in EXTENDS else 0
            made[f"{name} {view}"] = layout_table({n: game.layouts[view] for n, game in games.items()}, players, skip)
    plain = {n: Records(num_players=n, action_mode="number").state_layout for n in Records.player_counts}
    players = Records.defaults["num_players"]
    made["records number state"] = layout_table(plain, players, plain[players].slices["answer"].start)
    return made


def refreshed(text: str, made: dict[str, str]) -> str:
    return MARKED.sub(lambda match: match[1] + made[match[2]] + match[3], text)


if __name__ == "__main__":
    current = tables()
    for page in DOCS.glob("*.md"):
        old = page.read_text("utf-8")
        if (new := refreshed(old, current)) != old:
            page.write_text(new, "utf-8")
            print(f"updated {page.name}")
