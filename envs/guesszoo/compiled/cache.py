"""The disk cache of compiled kernels."""

import ast
import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

_announced: set[str] = set()


def _announce(function: Callable[..., Any]) -> None:
    part = function.__module__.rpartition(".")[0].rpartition(".")[2].removeprefix("guesszoo_")
    if part not in _announced and sys.stderr is not None and sys.stderr.isatty():
        _announced.add(part)
        print(f"guesszoo: compiling {part} for this machine, which takes a few seconds", file=sys.stderr)


@functools.cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("guesszoo"):
            submodules = [f"{node.module}.{alias.name}" for alias in node.names]
            names += [name if name in sys.modules else node.module for name in submodules]
    return source, names


@functools.cache
def _stamp(module: str) -> str:
    """A hash of a module and of all it imports from the project: Numba alone misses a changed callee."""
    modules = [module]
    digest = hashlib.sha256()
    for name in modules:
        source, imports = _source_and_imports(name)
        digest.update(source)
        modules += [other for other in dict.fromkeys(imports) if other not in modules]
    return digest.hexdigest()


class NoCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce(self._function)


class DiskCache(caching.FunctionCache):  # type: ignore[misc]
    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # One file per signature, so that processes compiling at once cannot mix up each other's code.
        variant = repr((sig, codegen.magic_tuple(), numba.config.BOUNDSCHECK)).encode()
        name = f"{self._impl.filename_base}-{hashlib.sha256(variant).hexdigest()[:12]}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, _stamp(self._py_func.__module__))
        return super()._index_key(sig, codegen)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = None
        with contextlib.suppress(Exception):  # a damaged cache only costs a compilation
            # Numba's own method first imports its whole compiler, SciPy too, which is a third of the start-up time.
            rtsys.initialize(target_context)
            compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _announce(self._py_func)
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            self._index_key(sig, data.codegen)
            self.flush()
            super().save_overload(sig, data)
