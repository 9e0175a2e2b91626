"""Files as data, for workers that share no disk with the driver.

Ray's `runtime_env` uploads local files only when a connection is made, and ours may be given one that is open already.
"""

import contextlib
import hashlib
import importlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.changes import changed_files, labelled_file, labelled_module
from guesszoo.files.sources import import_root, is_installed, module_file
from guesszoo.files.text import read_bytes
from guesszoo.messages import plain
from guesszoo.registry import outside_modules
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_baselines.networks.run_folders import runs_in

IN_BUNDLE = "<inputs>/"  # begins the name of a file in a bundle
MAX_CODE_BYTES = 256 * 2**20
_CODE = "modules"


class FileBundle:
    """Add files on the driver and put their new names in jobs. On a worker, `locate` them in the `unpacked` folder."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._expected: dict[str, str] = {}
        self._game_modules: list[str] = []

    def add_file(self, path: str | os.PathLike[str], prefix: str = "") -> str:
        """It is named by its contents, so two copies of a file are one unless their `prefix` differs.

        Of a folder of runs, the checkpoints are added.
        """
        if runs := runs_in(Path(path).expanduser()):
            return self._add_runs(runs, prefix)
        content = read_bytes(Path(path).expanduser())
        name = prefix + hashlib.sha256(content).hexdigest()[:16] + Path(path).suffix
        self.files[name] = content
        return IN_BUNDLE + name

    def _add_runs(self, runs: Sequence[Path], prefix: str) -> str:
        contents = {f"{run.name}/{FILE_NAME}": read_bytes(run / FILE_NAME) for run in runs}
        folder = prefix + hashlib.sha256(b"".join(contents.values())).hexdigest()[:16]
        self.files |= {f"{folder}/{name}": content for name, content in contents.items()}
        return IN_BUNDLE + folder

    def add_code(self, inputs: Mapping[str, str]) -> None:
        """Send the modules among these fingerprints, with their data. A worker must have the other files itself."""
        self._expected |= inputs
        self._game_modules = outside_modules()
        code: dict[str, Path] = {}
        for label in inputs:
            source = module_file(module := labelled_module(label))
            if source and not is_installed(str(source)):
                root = import_root(module, source)
                files = [labelled_file(label) or source, *_companions(source, root)]
                code |= {f"{_CODE}/{file.relative_to(root).as_posix()}": file for file in files}
        if sum(file.stat().st_size for file in code.values()) > MAX_CODE_BYTES:
            largest = max(code.values(), key=lambda file: file.stat().st_size)
            raise InputError(f"your code, with {plain(largest)}, is too large to send; install it on the nodes")
        self.files |= {name: file.read_bytes() for name, file in code.items()}

    @contextlib.contextmanager
    def unpacked(self) -> Iterator[Path]:
        """A temporary folder with the files, from which the modules can be imported meanwhile."""
        with tempfile.TemporaryDirectory(prefix="guesszoo-") as folder:
            for name, content in self.files.items():
                (Path(folder) / name).parent.mkdir(parents=True, exist_ok=True)
                (Path(folder) / name).write_bytes(content)
            code, loaded = Path(folder) / _CODE, set(sys.modules)
            sys.path.append(str(code))  # last, since on a shared disk the originals have all their data beside them
            importlib.invalidate_caches()
            try:
                if change := next(changed_files(self._expected, {}), None):
                    raise InputError(
                        f"on a node of the Ray cluster, {change}. A file that settings or arguments name is not sent: "
                        "give its absolute path, and keep the same file there on every node"
                    )
                for module in self._game_modules:
                    importlib.import_module(module)
                yield Path(folder)
            finally:
                sys.path.remove(str(code))
                # Ray uses a worker again, where a module that stayed imported would have lost its files.
                sent = {path.stem for path in code.glob("*")}
                for name in sys.modules.keys() - loaded:
                    if name.partition(".")[0] in sent:
                        del sys.modules[name]


def _companions(source: Path, root: Path) -> list[Path]:
    """A module's whole package; or, for one that stands alone, the files beside it that it mentions."""
    if source.parent == root:
        text = source.read_text("utf-8", "replace")
        return [file for file in root.iterdir() if file.name.removeprefix(source.stem) in text and file.is_file()]
    files = (file for file in (root / source.relative_to(root).parts[0]).rglob("*") if file.is_file())
    return [file for file in files if not any(p.startswith((".", "__pycache__")) for p in file.relative_to(root).parts)]


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of plain data in which every text, keys included, has gone through `change`."""
    if isinstance(value, Mapping):
        return {map_texts(key, change): map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def locate(value: Any, folder: Path) -> Any:
    """Plain data with every name from a bundle turned into a path in `folder`."""

    def as_path(text: str) -> str:
        return f"{folder}{os.sep}{text.removeprefix(IN_BUNDLE)}" if text.startswith(IN_BUNDLE) else text

    return map_texts(value, as_path)
