"""Runs the Python blocks of the README and the manual: a page's blocks in order, sharing a namespace."""

import re
import sys
import textwrap
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def blocks(text):
    """Each block's code, behind as many empty lines as make a traceback name the page's own line."""
    return ["\n" * text.count("\n", 0, match.start(2)) + textwrap.dedent(match[2]) for match in BLOCK.finditer(text)]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if blocks(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = types.ModuleType("docs_example")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # dataclasses and pickle look for it
    for code in blocks(page.read_text("utf-8")):
        exec(compile(code, str(page), "exec"), vars(module))


def test_blocks_are_found_with_their_line_numbers():
    page = "Text\n```python\na = 1\n```\n```sh\nls\n```\n- item\n  ```python\n  b = 2\n  ```\n"
    assert blocks(page) == ["\n" * 2 + "a = 1\n", "\n" * 9 + "b = 2\n"]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")([^)"#:]*)(?:#([^)"]*))?[)"]', page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
