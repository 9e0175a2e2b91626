"""Files as data, for workers that share no disk with the driver."""

import contextlib
import hashlib
import importlib
import importlib.util
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic
from guesszoo.files.sources import OWN_PACKAGES, find_sources
from guesszoo.files.sources import is_installed as is_installed
from guesszoo.files.text import read_bytes
from guesszoo.messages import plain
from guesszoo.registry import GAMES, game_class, outside_modules
from guesszoo_baselines.factory import BOTS, split_name
from guesszoo_baselines.networks.checkpoint import FILE_NAME

FILE_OPTIONS = tuple(key for game in GAMES for key in game_class(game).file_options)
MAX_MODULE_BYTES = 256 * 2**20
_MARK = "<luggage>/"  # stored tournaments hold it
_MODULES = "modules"


class FileBundle:
    """Pack on the driver and put the returned names in jobs; on the worker, `locate` them in the `unpacked` folder."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._games: list[str] = []

    def pack_file(self, path: str | os.PathLike[str]) -> str:
        content = read_bytes(Path(path))
        name = hashlib.sha256(content).hexdigest()[:16] + Path(path).suffix
        self.files[name] = content
        return _MARK + name

    def pack_options(self, options: Mapping[str, Any], game: str | None = None) -> dict[str, Any]:
        """Env options, with the files that they name packed."""
        named = FILE_OPTIONS if game is None else game_class(game).file_options
        return {key: self.pack_file(v) if key in named and v is not None else v for key, v in options.items()}

    def pack_agent(self, name: str | os.PathLike[str], game: str) -> str:
        """An agent's name, with its checkpoint or its module packed."""
        head, _ = split_name(name)
        if head.startswith("python:"):
            self.pack_module(head.split(":")[1])
        elif head not in BOTS[game] and head != "llm" and head.partition(":")[0] != "pretrained":
            checkpoint = Path(head) / FILE_NAME if Path(head).is_dir() else head
            return self.pack_file(checkpoint) + os.fspath(name).removeprefix(head)
        return os.fspath(name)

    def pack_games(self) -> None:
        """The modules of the user's own games, which `unpacked` imports."""
        self._games = outside_modules()
        for module in self._games:
            self.pack_module(module)

    def pack_module(self, name: str) -> None:
        """A module and those that it imports, each with its whole package and the files beside it that it names.

        What pip installed is left for the workers to have.
        """
        sources = find_sources(name)
        for top in dict.fromkeys(module.partition(".")[0] for module in (name, *sources.modules)):
            self._pack_package(top)
        for module, file in sources.modules.items():
            home = file.absolute().parents[module.count(".") + (file.stem == "__init__")]
            for data in () if is_installed(str(file)) else sources.data.values():
                if data.is_relative_to(home) and ".." not in data.parts:
                    content = read_bytes(data, MAX_MODULE_BYTES)
                    self.files[f"{_MODULES}/{data.relative_to(home).as_posix()}"] = content

    def _pack_package(self, top: str) -> None:
        try:
            spec = importlib.util.find_spec(top)
        except (ImportError, ValueError):
            spec = None
        if spec is None or top in OWN_PACKAGES:
            return
        for place in spec.submodule_search_locations or [str(spec.origin)] * spec.has_location:
            if is_installed(place):
                continue
            root = Path(place)
            files = [file for file in sorted(root.rglob("*")) if _belongs(file, root)] if root.is_dir() else [root]
            if sum(file.stat().st_size for file in files) > MAX_MODULE_BYTES:
                raise InputError(f"{plain(root)} is too large to send to workers; install it on them with pip")
            self.files |= {f"{_MODULES}/{file.relative_to(root.parent).as_posix()}": read_bytes(file) for file in files}

    @contextlib.contextmanager
    def unpacked(self) -> Iterator[Path]:
        """A temporary folder with the files, in which packed modules can be imported meanwhile."""
        with tempfile.TemporaryDirectory(prefix="guesszoo-") as folder:
            for name, content in self.files.items():
                (Path(folder) / name).parent.mkdir(parents=True, exist_ok=True)
                (Path(folder) / name).write_bytes(content)
            modules = str(Path(folder) / _MODULES)
            sys.path.append(modules)  # last, since on the driver's own disk the originals have their data beside them
            importlib.invalidate_caches()
            try:
                for module in self._games:
                    importlib.import_module(module)
                yield Path(folder)
            finally:
                sys.path.remove(modules)
                _forget_modules(modules)


def _forget_modules(folder: str) -> None:
    """Ray uses a worker again, where a module that stayed imported would have lost its files, or be out of date."""
    for name, module in list(sys.modules.items()):
        known = getattr(module, "__dict__", {})
        places = [known.get("__file__"), *getattr(known.get("__path__"), "_path", ())]  # the latter: a namespace's
        if any(isinstance(place, str) and place.startswith(folder) for place in places):
            del sys.modules[name]
    for place in [place for place in sys.path_importer_cache if str(place).startswith(folder)]:
        del sys.path_importer_cache[place]


def locate(value: Any, folder: Path) -> Any:
    """`value`, or any dict or list, with every packed name turned into a path in `folder`."""
    if isinstance(value, Mapping):
        return {locate(key, folder): locate(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [locate(item, folder) for item in value]
    if isinstance(value, str) and value.startswith(_MARK):
        return f"{folder}{os.sep}{value.removeprefix(_MARK)}"
    return value


def read_folder(folder: str | os.PathLike[str]) -> dict[str, bytes]:
    """A folder of results, to send back."""
    files = (file for file in sorted(Path(folder).rglob("*")) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def write_folder(folder: str | os.PathLike[str], files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_atomic(Path(folder) / name, content)


def _belongs(file: Path, package: Path) -> bool:
    return file.is_file() and not any(p.startswith(".") or p == "__pycache__" for p in file.relative_to(package).parts)
