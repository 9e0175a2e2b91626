"""Files that are whole or absent after a crash, and JSON documents that say what they are."""

import contextlib
import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from guesszoo.errors import InputError
from guesszoo.files.text import read_text
from guesszoo.messages import plain, quoted

DRAFT_ENDING = f".{'[0-9a-f]' * 12}.tmp"  # as a glob pattern


def write_atomic(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Replace a file in one step, making its folder if need be. Text is written as UTF-8."""
    with open_atomic(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextlib.contextmanager
def open_atomic(path: str | os.PathLike[str], text: bool = False) -> Iterator[IO[Any]]:
    """A draft to write bit by bit, which replaces `path` only if the block ends well."""
    target = destination(path)
    draft = target.with_name(f"{draft_stem(target)}.{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("x", encoding="utf-8", newline="") if text else draft.open("xb") as file:
            with contextlib.suppress(OSError):  # there may be no old file
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        disk_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if not disk_full and error.filename not in map(str, (draft, *target.parents)):
            raise  # from something else that the block did
        hint = "; close it if another program has it open" if isinstance(error, PermissionError) else ""
        raise InputError(f"{plain(path)}: cannot be written: {error.strerror}{hint}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def draft_stem(target: Path) -> str:
    """How the names of a file's drafts start. A long name would leave no room for the rest."""
    return f".{target.name if len(target.name) <= 50 else hashlib.sha256(os.fsencode(target.name)).hexdigest()}"


def destination(path: str | os.PathLike[str]) -> Path:
    """The file that a write to `path` replaces. Links are followed, so that they survive."""
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
        folder_or_device = target.exists() and not target.is_file()
    except (OSError, TypeError, ValueError, RuntimeError):
        raise InputError(f"{plain(path)}: not a possible file name") from None
    if folder_or_device:
        raise InputError(f"{plain(path)}: cannot be written: it is a folder or a device, not a file")
    return target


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
