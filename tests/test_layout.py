"""The shape of the source: what may import what, and that shared code names no game."""

import ast
import graphlib
import re
from pathlib import Path

import pytest
from guesszoo._moved import MOVED

from guesszoo import GAMES

ROOT = Path(__file__).parents[1]
FLOORS = ["envs", "baselines", "evaluation", "training", "cli"]
FILES = {
    ".".join(path.relative_to(ROOT / floor).with_suffix("").parts).removesuffix(".__init__"): path
    for floor in FLOORS
    for path in (ROOT / floor).rglob("*.py")
}
TREES = {module: ast.parse(path.read_text("utf-8")) for module, path in FILES.items()}
# Not in a game's folder, but each serves one game by its very subject.
FOR_ONE_GAME = (
    "guesszoo_baselines.networks.layers.",
    "guesszoo_evaluation.humans.",
    "guesszoo_training.recipes.",
    "guesszoo_cli.highscores",
    "guesszoo_training.records.layers.",
)


def statements(node, at_import):
    """Import statements, without those for the type checker; `at_import` leaves out those in functions too."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING":
            continue
        elif not (at_import and isinstance(child, ast.FunctionDef)):
            yield from statements(child, at_import)


def imports(module, at_import=False):
    names = set()
    for statement in statements(TREES[module], at_import):
        for alias in statement.names:
            whole = f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name
            names.add(whole if whole in FILES or whole in MOVED else getattr(statement, "module", whole))
    return {name for name in names if name.startswith("guesszoo")}


def floor(module):
    return FLOORS.index(FILES[module].relative_to(ROOT).parts[0])


def test_no_package_imports_one_below_it():
    assert [(module, other) for module in FILES for other in imports(module) if floor(other) > floor(module)] == []


def test_there_are_no_import_circles():
    order = graphlib.TopologicalSorter({module: imports(module, at_import=True) for module in FILES}).static_order()
    assert set(order) == set(FILES)


def test_the_source_uses_no_moved_path():
    # The kernel cache follows imports to their files, so one through an old path could serve stale code.
    assert [(module, other) for module in FILES for other in imports(module) if other not in FILES] == []


@pytest.mark.parametrize("game", GAMES)
def test_shared_code_names_no_game(game):
    own = re.compile(rf"\.{game}(_v\d+)?(\.|$)")
    found = []
    for module, tree in TREES.items():
        if own.search(module) or module.startswith(FOR_ONE_GAME) or module == "guesszoo.registry":
            continue
        found += [(module, other) for other in imports(module) if own.search(other)]
        found += [(module, n.lineno) for n in ast.walk(tree) if isinstance(n, ast.Constant) and n.value == game]
    assert found == []
