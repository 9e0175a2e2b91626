"""The user's files that decide a run, a sweep or a tournament, and their fingerprints."""

import contextlib
import hashlib
import importlib.machinery
import io
import os
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from guesszoo.files.changes import data_label, fingerprint, module_label
from guesszoo.files.sources import is_installed, opened_by, own_modules
from guesszoo.registry import game_class
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_baselines.networks.run_folders import runs_in

_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/")  # libraries read these on behalf of the user's code


class FilesUsed(NamedTuple):
    """What some of the user's code rests on. A file that it writes, such as a log, is no input."""

    inputs: dict[str, str]  # fingerprints, by the label that a message gives each file
    outputs: list[str]  # labels


def merged(*parts: FilesUsed) -> FilesUsed:
    """The first fingerprint of each file, unless any part has seen that file written."""
    outputs = {label for part in parts for label in part.outputs}
    inputs = {label: digest for part in reversed(parts) for label, digest in part.inputs.items()}
    return FilesUsed({label: inputs[label] for label in sorted(inputs.keys() - outputs)}, sorted(outputs))


def files_used(modules: Iterable[str], settings: Any = None) -> FilesUsed:
    """These modules, what they import, what they have opened in this process, and any file that `settings` name."""
    files, written = {text: Path(text).expanduser() for text in _texts(settings)}, set()
    for module, source in own_modules(modules).items():
        files[module_label(module, source)] = source
        for path, writing in opened_by(source).items():
            if not (is_installed(path) or path.startswith(_SYSTEM_FOLDERS) or ".cache" in Path(path).parts):
                files[data_label(module, source, path)] = Path(path)
            if writing:
                written.add(os.path.realpath(path))
    outputs = [label for label, file in files.items() if os.path.realpath(file) in written]
    inputs = {label: file for label, file in files.items() if label not in outputs and os.path.isfile(file)}  # noqa: PTH113
    return FilesUsed({label: fingerprint(file) for label, file in inputs.items()}, outputs)


def code_used(name: str, settings: Any = None) -> FilesUsed:
    """The same for `python:module:name` with its arguments. Of the running script, only what it names counts."""
    head, arguments = split_name(name)
    module, _, attribute = head.removeprefix("python:").partition(":")
    if module != "__main__":
        return files_used([module], [arguments, settings])
    inputs, pickler = {}, StablePickler()
    with contextlib.suppress(Exception):  # what cannot be pickled cannot be compared, but may still train
        inputs[f"the script's {attribute}"] = pickler.fingerprint(getattr(sys.modules[module], attribute))
    return merged(FilesUsed(inputs, []), files_used(pickler.modules, [arguments, settings]))


def game_code_used(game: str) -> FilesUsed:
    """Nothing for a game that ships."""
    return code_used(f"python:{game_class(game).__module__}:{game_class(game).__name__}")


def checkpoint_of(name: str, game: str) -> Path | None:
    """The file behind an agent's name, if the name is a path; or the folder, if it is a folder of runs."""
    head = split_name(name)[0]
    if head in ROSTERS[game].bots or head.partition(":")[0] in ("python", "pretrained", "llm", ""):
        return None
    place = Path(head).expanduser()
    return place / FILE_NAME if place.is_dir() and not runs_in(place) else place


def data_fingerprints(game: str, options: Mapping[str, Any], agents: Iterable[str]) -> dict[str, str]:
    """Of the files that guesszoo itself reads: the deck or bank in the env's `options`, and checkpoints."""
    files = {f"{key} {path}": path for key, path in game_class(game).named_files(options).items()}
    for place in filter(None, (checkpoint_of(agent, game) for agent in agents)):
        files |= {file.as_posix(): file for file in [run / FILE_NAME for run in runs_in(place)] or [place]}
    return {label: fingerprint(file) for label, file in files.items()}


def _texts(value: Any) -> Iterator[str]:
    """Those that name a file. A run folder stands for its checkpoint."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif isinstance(value, str) and value:
        paths = (value, f"{value}/{FILE_NAME}")
        yield from (path for path in paths if os.path.isfile(os.path.expanduser(path)))  # noqa: PTH111, PTH113


def is_importable(module: str) -> bool:
    """False for a module that is loaded here, such as the running script, but that a new process would not find."""
    if module == "__main__":
        return False
    if module not in sys.modules or module in sys.builtin_module_names or module.startswith("guesszoo"):
        return True
    installed = is_installed(str(getattr(sys.modules[module], "__file__", "")))
    return installed or importlib.machinery.PathFinder.find_spec(module.partition(".")[0]) is not None


class StablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles without what differs between two runs of one script: addresses, line numbers and the order of sets."""

    def __init__(self) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)
        self._classes: set[type] = set()
        self.modules: set[str] = set()  # the user's own, to which the pickle refers

    def fingerprint(self, value: Any) -> str:
        self.dump(value)
        return hashlib.sha256(self._file.getbuffer()).hexdigest()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType | types.FunctionType | type):
            module = value if isinstance(value, types.ModuleType) else sys.modules.get(value.__module__)
            if module and not is_installed(str(getattr(module, "__file__", os.__file__))):
                self.modules.add(module.__name__)
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return hashlib.sha256(value.detach().cpu().double().numpy().tobytes()).hexdigest()
        if type(value).__module__.startswith("numba."):  # a compiled function has a new id in each process
            return getattr(value, "py_func", None)
        if not isinstance(value, type) or is_importable(value.__module__):
            return None
        if value in self._classes:
            return value.__name__
        self._classes.add(value)
        members = vars(value).items()
        return value.__bases__, [
            (key, member)
            for key, member in members
            if isinstance(member, types.FunctionType) or not key.startswith(("__", "_abc"))
        ]
