"""The files behind a user's Python module, found by reading it and never by running it."""

import ast
import importlib.machinery
import importlib.util
import os
import re
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

OWN_PACKAGES = ("guesszoo", "guesszoo_baselines", "guesszoo_evaluation", "guesszoo_training", "guesszoo_cli")
_WRITERS = ("write", "save", "dump", "to_", "touch", "unlink", "connect", "FileHandler", "basicConfig")


class Sources(NamedTuple):
    modules: dict[str, Path]  # by name
    data: dict[str, Path]  # by the text that names them
    written: set[str]  # the variables, arguments and texts that name files which the code writes to


def find_sources(module: str, tree: ast.Module | None = None) -> Sources:
    """A module, all that it imports but for installed libraries, and the files that these name in plain strings.

    A `tree` stands in for the module's own file.
    """
    found, names = Sources({}, {}, set()), [module]
    trees = [] if tree is None else [(Path(getattr(sys.modules[module], "__file__", module)), tree)]
    names += () if tree is None else dict.fromkeys(_imports(tree, ""))
    folders: list[Path] = []  # that the code may put on `sys.path` itself
    for name in names:
        file = _find(name, folders)
        if file is None or (is_installed(str(file)) and name.partition(".")[0] != module.partition(".")[0]):
            continue
        found.modules[name] = file
        tree = _parse(file)
        if "sys" in (imported := list(_imports(tree, name if file.stem == "__init__" else name.rpartition(".")[0]))):
            places = (above / text for text in ("", *_texts(tree)) for above in (file.parent, file.parent.parent))
            folders += filter(os.path.isdir, places)
        parents = [name[:end] for end, letter in enumerate(name) if letter == "."]
        names += [other for other in dict.fromkeys([*parents, *imported]) if other not in names]
        trees.append((file, tree))
    found.written.update(_written([node for _, tree in trees for node in ast.walk(tree)]))
    for file, tree in trees:
        for text in dict.fromkeys(_texts(tree)):
            whole = file.stem + text if re.fullmatch(r"\.\w+", text) and text != ".py" else text  # as by `with_suffix`
            if not {text, Path(text).name} & found.written and (path := existing_file(whole, (file.parent, Path()))):
                found.data[whole] = path
    return found


def script_part(name: str) -> ast.Module:
    """The statements of the running script that `name` rests on. The rest may change, as to add `resume=True`."""
    file = existing_file(getattr(sys.modules["__main__"], "__file__", ""))
    body, needed, size = _parse(file).body if file else [], {name}, 0
    while size < len(needed):
        size, kept = len(needed), [statement for statement in body if _defined(statement) & needed]
        needed |= {node.id for statement in kept for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return ast.Module(kept, [])


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    imported = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return imported | (stored if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) else set())


def _parse(file: Path) -> ast.Module:
    """Without its `if __name__ == "__main__"` block, which an import does not run."""
    try:
        body = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError, RecursionError):  # an extension, or a mistake that importing reports
        body = []
    return ast.Module([each for each in body if not (isinstance(each, ast.If) and "__main__" in _texts(each.test))], [])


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


def _find(name: str, folders: list[Path]) -> Path | None:
    """`find_spec` runs a module's parent packages, so it is asked only about the top one."""
    top, *parts = name.split(".")
    if top in OWN_PACKAGES or top == "__main__" or not all(part.isidentifier() for part in (top, *parts)):
        return None
    try:
        spec = importlib.util.find_spec(top) or importlib.machinery.PathFinder.find_spec(top, [*map(str, folders)])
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
