"""What a user's code rests on: its own modules, and the files that it opens."""

import ast
import collections
import functools
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

_OUR_PACKAGES = ("guesszoo", "guesszoo_baselines", "guesszoo_evaluation", "guesszoo_training", "guesszoo_cli")
_NOT_THE_USERS = (*_OUR_PACKAGES, "__main__")  # a script counts only in part, so it is fingerprinted in another way

# By the source file whose code opened them, some paths and whether each was ever opened for writing.
_opened: collections.defaultdict[str, dict[str, bool]] = collections.defaultdict(dict)


@functools.cache
def is_installed(path: str) -> bool:
    """Judged by the folder's name, since an environment may borrow another one's packages."""
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return in_packages or Path(path).is_relative_to(Path(os.__file__).parent)


def loaded_modules() -> list[str]:
    """The user's own modules that this process has imported."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return sorted(name for name, file in files.items() if file and not is_installed(str(file)) and _find(name))


def own_modules(names: Iterable[str]) -> dict[str, Path]:
    """The files of these modules and of the user's other modules that they import, inside functions too."""
    waiting, found = list(names), {}
    packages = {name.partition(".")[0] for name in waiting}  # these are the user's, even if pip installed them
    for name in waiting:
        file = module_file(name)
        if file and (name.partition(".")[0] in packages or not is_installed(str(file))):
            found[name] = file
            imported = _imports(file, name if file.stem == "__init__" else name.rpartition(".")[0])
            parents = (name[:end] for end, letter in enumerate(name) if letter == ".")
            waiting += [other for other in dict.fromkeys([*parents, *imported]) if other not in waiting]
    return found


def module_file(name: str) -> Path | None:
    """Where a module is, if it is there and not one of guesszoo's. It is not run."""
    spec = _find(name)
    return Path(spec.origin).absolute() if spec and spec.origin and spec.has_location else None


def import_root(name: str, file: Path) -> Path:
    """The folder on `sys.path` in which a module was found."""
    return file.parents[name.count(".") + (file.stem == "__init__")]


def _find(name: str) -> ModuleSpec | None:
    package, _, last = name.rpartition(".")
    if package:  # `find_spec` would run the package
        above = _find(package)
        return above and PathFinder.find_spec(last, list(above.submodule_search_locations or ()))
    try:
        return None if name in _NOT_THE_USERS else importlib.util.find_spec(name)
    except ValueError:  # an empty name, or a module that was made without an import
        return None


def _imports(file: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # a compiled extension, or a mistake that importing it reports
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                above = package.rsplit(".", level - 1)[0] if level else ""
                base = ".".join(filter(None, (above, module)))
                yield from (base, *(f"{base}.{alias.name}" for alias in names))
            case ast.Call(function, [ast.Constant(str(name)), *_]) if ast.unparse(function).endswith("import_module"):
                yield package + name if name.startswith(".") else name
            case ast.Constant(str(text)) if text.startswith("python:"):
                yield text.split(":")[1]


@functools.cache
def watch_files() -> None:
    """From now on, note the files that this process opens. Call it before the user's code is imported."""
    sys.addaudithook(_note_open)


def opened_by(source: Path) -> dict[str, bool]:
    """The paths that a module has opened, itself or through a library, and for each whether it was to write."""
    return dict(_opened.get(str(source), {}))


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not isinstance(arguments[0], int):
        writing = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    elif event == "sqlite3.connect":
        writing = True
    else:
        return
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        source = frame.f_code.co_filename
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _NOT_THE_USERS:
            return
        if not is_installed(source):
            opened, path = _opened[os.path.abspath(source)], os.fsdecode(arguments[0])  # noqa: PTH100
            opened[path] = writing or opened.get(path, False)
            return
