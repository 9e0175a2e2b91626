"""The manual's generated tables match the code."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_table_has_drifted():
    tool = runpy.run_path(str(ROOT / "tools" / "doc_tables.py"))
    made, used = tool["tables"](), set()
    for page in (ROOT / "docs").glob("*.md"):
        text = page.read_text("utf-8")
        assert text == tool["refreshed"](text, made), f"{page.name} has drifted: run python tools/doc_tables.py"
        used |= {match[2] for match in tool["MARKED"].finditer(text)}
    assert used == set(made)
