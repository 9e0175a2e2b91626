"""Files that are whole or absent after a crash, and JSON documents that say what they are."""

import contextlib
import io
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from guesszoo.errors import InputError
from guesszoo.files.text import read_text
from guesszoo.messages import plain, quoted

_DRAFT = re.compile(r"\..{1,50}\.[0-9a-f]{12}\.tmp", re.DOTALL)
_PAUSES = (0.05, 0.2, 0.75)  # in seconds, between tries to replace a file that Windows reports as open


def write_atomic(path: str | Path, data: bytes | str) -> None:
    """Replace a file in one step, making its folder if need be. Text is written as UTF-8."""
    with open_atomic(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextlib.contextmanager
def open_atomic(path: str | Path, text: bool = False) -> Iterator[IO[Any]]:
    """A file to write bit by bit, which replaces `path` only if the block ends well.

    A failed write raises an `InputError` that names `path`. With `text` it takes `str`, and keeps line ends as given.
    """
    with _blaming(path):
        target = destination(path)
        draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
        target.parent.mkdir(parents=True, exist_ok=True)
        raw = _Draft(draft, path)
    try:
        with contextlib.suppress(OSError):  # there may be no old file, or no permissions on this disk
            draft.chmod(target.stat().st_mode)
        buffered = io.BufferedWriter(raw)
        file: IO[Any] = io.TextIOWrapper(buffered, "utf-8", newline="") if text else buffered
        yield file
        with _blaming(path):
            file.close()
            if raw.failure:  # the block, or a library in it, went on after a failed write
                raise raw.failure
            _replace(draft, target)
    finally:
        raw.abandon()
        with contextlib.suppress(OSError):
            draft.unlink()
    _sync_folder(target.parent)


def destination(path: str | Path) -> Path:
    """The file that a write to `path` replaces. Links are followed, so that they survive."""
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
    except (ValueError, RuntimeError):
        raise InputError(f"{plain(path)}: not a possible file name") from None
    if target.exists() and not target.is_file():
        raise InputError(f"{plain(path)}: cannot be written: it is a folder or a device, not a file")
    return target


def is_draft(path: Path) -> bool:
    """Whether this is what a killed process left of a write."""
    return _DRAFT.fullmatch(path.name) is not None and path.is_file()


class _Draft(io.FileIO):
    """Tells its own failures from those of whatever else runs while it is open."""

    failure: InputError | None = None

    def __init__(self, draft: Path, path: str | Path) -> None:
        super().__init__(draft, "xb")
        self._path = path

    def write(self, data: Any) -> int:
        with self._remembering():
            return super().write(data)

    def close(self) -> None:
        with self._remembering():
            try:
                if not self.closed:
                    os.fsync(self.fileno())
            finally:
                super().close()

    def abandon(self) -> None:
        with contextlib.suppress(OSError):
            super().close()

    @contextlib.contextmanager
    def _remembering(self) -> Iterator[None]:
        try:
            with _blaming(self._path):
                yield
        except InputError as error:
            self.failure = error
            raise


@contextlib.contextmanager
def _blaming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "; close it if another program has it open" if _maybe_open_elsewhere(error) else ""
        raise InputError(f"{plain(path)}: cannot be written: {error.strerror or error}{hint}") from error


def _maybe_open_elsewhere(error: OSError) -> bool:
    return getattr(error, "winerror", None) in (5, 32)  # access denied, and a sharing violation


def _replace(draft: Path, target: Path) -> None:
    for pause in _PAUSES:  # a virus scanner or an indexer soon lets go
        try:
            draft.replace(target)
            return
        except OSError as error:
            if not _maybe_open_elsewhere(error):
                raise
        time.sleep(pause)
    draft.replace(target)


def _sync_folder(folder: Path) -> None:
    """Make the rename survive a power cut, on systems that can open a folder."""
    with contextlib.suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def write_versioned(path: str | Path, kind: str, version: int, payload: Mapping[str, Any]) -> None:
    """Write `payload` as strict JSON (no NaN), headed by `"format": "guesszoo-<kind>"` and `"version"`."""
    head = {"format": f"guesszoo-{kind}", "version": version}
    write_atomic(path, json.dumps({**head, **payload, **head}, indent=2, allow_nan=False) + "\n")


def read_versioned(path: str | Path, kind: str, version: int) -> dict[str, Any]:
    """The whole document, `format` and `version` included, if it is a `kind` of at most `version`."""
    text, name = read_text(path), plain(path)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: damaged, or not a guesszoo {kind} file: invalid JSON ({error.msg})"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: damaged: a value is too long or nested too deeply") from None
    return check_version(document, kind, version, name)


def check_version(document: object, kind: str, version: int, where: str | Path) -> dict[str, Any]:
    """Return `document` if it is a `kind` of at most `version`; `where` names it in the error."""
    name = plain(where)
    if not isinstance(document, dict) or "format" not in document:
        raise InputError(f'{name}: damaged, or not a guesszoo {kind} file: it has no "format"')
    if document["format"] != f"guesszoo-{kind}":
        raise InputError(f"{name}: not a guesszoo {kind} file: its format is {quoted(document['format'])}")
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise InputError(f'{name}: damaged: "version" must be a whole number from 1, not {quoted(found)}')
    if found > version:
        raise InputError(
            f"{name}: written by a newer guesszoo ({kind} version {found}; this one reads up to "
            f"version {version}). Upgrade guesszoo"
        )
    return document
