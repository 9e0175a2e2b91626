"""The disk cache of compiled kernels."""

import ast
import functools
import hashlib
import importlib.util
import inspect
import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from guesszoo.compiled.interrupts import ctrl_c_held

_CHECKSUM = hashlib.sha256().digest_size
_announced: set[str] = set()


def _announce(function: Callable[..., Any]) -> None:
    part = function.__module__.rpartition(".")[0].rpartition(".")[2].removeprefix("guesszoo_")
    if part not in _announced and sys.stderr is not None and sys.stderr.isatty():
        _announced.add(part)
        print(f"guesszoo: compiling {part} for this machine, which takes a few seconds", file=sys.stderr)


def _give_up(cause: str) -> None:
    if "" not in _announced:
        _announced.add("")
        warnings.warn(
            f"guesszoo cannot cache compiled code with Numba {numba.__version__} ({cause}), so every process "
            "compiles it anew. Upgrade guesszoo, or install an older Numba",
            RuntimeWarning,
            stacklevel=2,
        )


def _is_followed(name: str) -> bool:
    """Whether a module is ours, or one that the user may edit."""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if name.startswith("guesszoo") or name.partition(".")[0] in (*sys.stdlib_module_names, "numba", "numpy"):
        return name.startswith("guesszoo") and file.endswith(".py")
    from guesszoo.files.sources import is_installed

    return file.endswith(".py") and not is_installed(file)


@functools.cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), sys.modules[module].__package__)
            names += [name if (name := f"{base}.{alias.name}") in sys.modules else base for alias in node.names]
    return source, [name for name in dict.fromkeys(names) if _is_followed(name)]


@functools.cache
def _stamp(module: str) -> str:
    """A hash of a module and of all it imports but libraries: Numba alone misses a changed callee."""
    modules = [module]
    digest = hashlib.sha256()
    for name in modules:
        source, imports = _source_and_imports(name)
        digest.update(source)
        modules += [other for other in imports if other not in modules]
    return digest.hexdigest()


def _identity(value: Any) -> Any:
    """A function with all that it has closed over, the same in every process."""
    value = getattr(value, "py_func", value)
    if isinstance(value, tuple):
        return [_identity(item) for item in value]
    if not inspect.isfunction(value):
        return serialize.dumps(value)
    cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
    return value.__module__, value.__qualname__, _stamp(value.__module__), value.__code__.co_code, _identity(cells)


class NoCache(getattr(caching, "NullCache", object)):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        _announce(self._function)

    def save_overload(self, sig: Any, data: Any) -> None:
        pass


class DiskCache(NoCache):
    """One file for each signature, led by a checksum of its machine code and of the source that this came from.

    Numba's own files have none, and it runs damaged code as it finds it.
    """

    def __init__(self, py_func: Callable[..., Any]) -> None:
        super().__init__(py_func)
        self._impl = caching.CompileResultCacheImpl(py_func)
        self._folder = Path(self._impl.locator.get_cache_path())
        self._source = _stamp(py_func.__module__)  # now, since the file may be edited before the first call

    @property
    def cache_path(self) -> str:
        return str(self._folder)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            file, key = self._place(sig, target_context.codegen())
            content = file.read_bytes()
            if content[:_CHECKSUM] == hashlib.sha256(key + content[_CHECKSUM:]).digest():
                with ctrl_c_held():
                    # Numba's own method first imports its whole compiler, SciPy too: a third of the start-up time.
                    importlib.import_module("numba.core.runtime").rtsys.initialize(target_context)
                    return self._impl.rebuild(target_context, pickle.loads(content[_CHECKSUM:]))
        except OSError:
            pass
        except Exception as error:
            _give_up(repr(error))
        return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        from guesszoo.errors import InputError
        from guesszoo.files.atomic import write_atomic

        try:
            if self._impl.check_cachable(data):
                file, key = self._place(sig, data.codegen)
                code = serialize.dumps(self._impl.reduce(data))
                write_atomic(file, hashlib.sha256(key + code).digest() + code)
        except (InputError, OSError):  # a full disk only costs a compilation
            pass
        except Exception as error:
            _give_up(repr(error))

    def _place(self, sig: Any, codegen: Any) -> tuple[Path, bytes]:
        """The file, and what it must have been made from."""
        closure = _identity(tuple(cell.cell_contents for cell in self._function.__closure__ or ()))
        variant = repr((sig, codegen.magic_tuple(), numba.config.BOUNDSCHECK, closure)).encode()
        file = self._folder / f"{self._impl.filename_base}-{hashlib.sha256(variant).hexdigest()[:12]}.nbc"
        return file, variant + repr((self._source, self._function.__code__.co_code, numba.__version__)).encode()


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Give a dispatcher our cache. That rests on Numba's private parts, so any surprise leaves it without one."""
    try:
        for method in ("load_overload", "save_overload"):
            if len(inspect.signature(getattr(dispatcher._cache, method)).parameters) != 2:
                raise TypeError(f"{method} has other parameters")
        in_file = hasattr(sys.modules.get(function.__module__), "__file__")  # and not in a notebook
        dispatcher._cache = DiskCache(function) if in_file else NoCache(function)
    except (RuntimeError, OSError):  # nothing is writable
        dispatcher._cache = NoCache(function)
    except Exception as error:
        _give_up(repr(error))
