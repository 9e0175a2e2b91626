"""The shape of the source: what may import what, and that shared code names no game."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

from guesszoo import GAMES

ROOT = Path(__file__).parents[1]
PACKAGES = ["envs", "baselines", "evaluation", "training", "cli"]  # each may import those before it
FILES = {
    ".".join(path.relative_to(ROOT / package).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}
TREES = {module: ast.parse(path.read_text("utf-8")) for module, path in FILES.items()}
TABLES = re.compile(r"guesszoo\w*\.games|guesszoo\.registry")  # these name each game's parts as "module:attribute"
OF_LIBRARIES = ("_replace", "_asdict", "_fields", "_cache")  # a named tuple's, and a Numba dispatcher's
# Not in a game's folder, but each serves one game by its very subject.
FOR_ONE_GAME = ("guesszoo_evaluation.humans.", "guesszoo_cli.highscores")


def run_time_nodes(node):
    """All of the code, that in functions too, but for what only the type checker reads."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield child
            yield from run_time_nodes(child)


def imports(module):
    names = set()
    for node in run_time_nodes(TREES[module]):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            whole = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in FILES else node.module for name in whole}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and TABLES.fullmatch(module):
            names |= {node.value.partition(":")[0]} if re.fullmatch(r"guesszoo\w*\.[\w.:]+", node.value) else set()
    return {name for name in names if name.startswith("guesszoo") and name != "guesszoo.games"} | (
        names & {"guesszoo.games"} if module != "guesszoo.registry" else set()  # there it names an entry point group
    )


def level(module):
    return PACKAGES.index(FILES[module].relative_to(ROOT).parts[0])


def test_every_import_of_ours_exists():
    assert [(module, other) for module in FILES for other in imports(module) if other not in FILES] == []


def test_no_package_imports_one_after_it():
    assert [(module, other) for module in FILES for other in imports(module) if level(other) > level(module)] == []


def test_there_are_no_import_circles():
    order = graphlib.TopologicalSorter({module: imports(module) for module in FILES}).static_order()
    assert set(order) == set(FILES)


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name not in OF_LIBRARIES


def own_names(tree):
    """The private names that a module itself defines."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            yield node.attr


def test_no_module_uses_the_private_names_of_another():
    """Those of other libraries are left to review, since a few of them have no public form."""
    defined = {module: set(filter(is_private, own_names(tree))) for module, tree in TREES.items()}
    ours, found = set().union(*defined.values()), []
    for module, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("guesszoo"):
                found += [(module, alias.name) for alias in node.names if is_private(alias.name)]
            elif isinstance(node, ast.Attribute) and node.attr in ours - defined[module]:
                found += [] if ast.unparse(node.value) == "super()" else [(module, ast.unparse(node))]
    assert found == []


@pytest.mark.parametrize("game", GAMES)
def test_shared_code_names_no_game(game):
    own = re.compile(rf"\.{game}(_v\d+)?(\.|$)")
    found = []
    for module, tree in TREES.items():
        if own.search(module) or module.startswith(FOR_ONE_GAME) or TABLES.fullmatch(module):
            continue
        found += [(module, other) for other in imports(module) if own.search(other)]
        found += [(module, n.lineno) for n in ast.walk(tree) if isinstance(n, ast.Constant) and n.value == game]
    assert found == []
