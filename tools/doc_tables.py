"""Rewrites the tables that the manual takes from the code: `python tools/doc_tables.py`.

A page marks each one with `<!-- table: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from guesszoo.layout import Layout
from guesszoo.records.knowledge import PARAMETERS, read_knowledge
from guesszoo.registry import GAMES, game_class

DOCS = Path(__file__).parents[1] / "docs"
MARKED = re.compile(r"(<!-- table: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])


def layout_table(layout: Layout) -> str:
    """Without the places and ranges, which `print(layout)` gives."""
    rows = (line.strip("| ").split(" | ") for line in str(layout).splitlines()[2:])
    return markdown(("Segment", "Meaning"), ((row[0], row[-1]) for row in rows))


def knowledge_table() -> str:
    models = [read_knowledge(name, 1) for name in ("gaussian", "human")]
    rows = [
        (f"`{name}`", *(f"{np.ravel(model[name])[0]:g}" for model in models), p.meaning)
        for name, p in PARAMETERS.items()
    ]
    return markdown(("Parameter", "`gaussian`", "`human`", "Meaning"), rows)


def tables() -> dict[str, str]:
    settings = (game_class(game)() for game in GAMES)
    layouts = {f"{each.name} {each.views[0]}": layout_table(each.layouts[each.views[0]]) for each in settings}
    return {"records knowledge": knowledge_table(), **layouts}


def refreshed(text: str, made: dict[str, str]) -> str:
    return MARKED.sub(lambda match: match[1] + made[match[2]] + match[3], text)


if __name__ == "__main__":
    current = tables()
    for page in DOCS.glob("*.md"):
        old = page.read_text("utf-8")
        if (new := refreshed(old, current)) != old:
            page.write_text(new, "utf-8")
            print(f"updated {page.name}")
