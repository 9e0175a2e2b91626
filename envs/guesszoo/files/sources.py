"""The files behind a user's Python module, found by reading it and never by running it."""

import ast
import importlib.machinery
import importlib.util
import os
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

__all__: list[str] = []

OWN_PACKAGES = ("guesszoo", "guesszoo_baselines", "guesszoo_evaluation", "guesszoo_training", "guesszoo_cli")
_WRITERS = ("write", "save", "dump", "to_", "touch", "unlink", "connect", "FileHandler", "basicConfig")


class Sources(NamedTuple):
    modules: dict[str, Path]  # by name
    data: dict[str, Path]  # by the text that names them
    written: set[str]  # the variables, arguments and texts that name files which the code writes to


def find_sources(module: str) -> Sources:
    """A module, all that it imports but for installed libraries, and the files that these name in plain strings."""
    found, names = Sources({}, {}, set()), [module]
    trees = []
    for name in names:
        file = _find(name)
        if file is None or (is_installed(str(file)) and name.partition(".")[0] != module.partition(".")[0]):
            continue
        found.modules[name] = file
        try:
            tree = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError):  # an extension, or a mistake that importing reports
            tree = ast.Module([], [])
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        parents = [name[:end] for end, letter in enumerate(name) if letter == "."]
        names += [other for other in dict.fromkeys([*parents, *_imports(tree, package)]) if other not in names]
        trees.append((file, tree))
    found.written.update(_written([node for _, tree in trees for node in ast.walk(tree)]))
    for file, tree in trees:
        for text in dict.fromkeys(_texts(tree)):
            if not {text, Path(text).name} & found.written and (path := existing_file(text, (file.parent, Path()))):
                found.data[text] = path
    return found


def existing_file(text: str, folders: Iterable[Path] = (Path(),)) -> Path | None:
    for folder in folders:
        try:
            if (path := folder / Path(text).expanduser()).is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            break
    return None


def is_installed(path: str) -> bool:
    homes = (*site.getsitepackages(), site.getusersitepackages(), str(Path(os.__file__).parent))
    return any(Path(path).is_relative_to(home) for home in homes)


def _find(name: str) -> Path | None:
    """`find_spec` runs a module's parent packages, so it is asked only about the top one."""
    top, *parts = name.split(".")
    if top in OWN_PACKAGES or top == "__main__" or not all(part.isidentifier() for part in (top, *parts)):
        return None
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return existing_file(getattr(sys.modules.get(name), "__file__", None) or "")
    if spec is None:
        return None
    if not parts:
        return existing_file(str(spec.origin)) if spec.has_location else None
    endings = [f"{os.sep}__init__.py", *importlib.machinery.all_suffixes()]
    stems = [Path(place, *parts) for place in spec.submodule_search_locations or ()]
    return next(filter(None, (existing_file(f"{stem}{ending}") for stem in stems for ending in endings)), None)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, (above, node.module)))
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Call) and _called(node) in ("import_module", "__import__"):
            yield from (package + text if text.startswith(".") else text for text in _texts(node))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.startswith("python:"):
            yield node.value.split(":")[1]


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _texts(tree: ast.AST) -> Iterator[str]:
    """Its strings, and the paths that it joins from them with `/`, `Path` or `join`."""
    for node in ast.walk(tree):
        if parts := _parts(node):
            yield "/".join(parts)


def _parts(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and 0 < len(node.value) < 1000:
        return [node.value]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        return [*_parts(node.left), *_parts(node.right)]
    if isinstance(node, ast.Call) and _called(node) in ("Path", "join", "joinpath"):
        return [part for argument in node.args for part in _parts(argument)]
    return []


def _words(tree: ast.AST) -> set[str]:
    """The variables, attributes and strings in an expression."""
    names = (getattr(node, "attr", getattr(node, "id", "")) for node in ast.walk(tree))
    return {*names, *_texts(tree)} - {"", "self", "Path", "os", "path", "join", "parent", "__file__", "with_name"}


def _written(nodes: list[ast.AST]) -> set[str]:
    """A log or a cache changes as the work goes on, and so must not count among its inputs."""
    words: set[str] = set()
    for node in nodes:
        if not isinstance(node, ast.Call):
            continue
        modes = [text for text in _texts(node) if set(text) <= set("rwaxbt+") and set(text) & set("wax+")]
        if (_called(node) == "open" and modes) or _called(node).startswith(_WRITERS):
            on_path = _called(node).startswith(("write", "touch", "unlink"))
            places = [*([] if on_path else [*node.args, *node.keywords]), *ast.iter_child_nodes(node.func)]
            words.update(*map(_words, places))
    for node in [node for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign)] * 2:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if node.value and any(_words(target) & words for target in targets):
            words |= _words(node.value)
    return words
