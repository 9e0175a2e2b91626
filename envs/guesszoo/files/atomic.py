"""Files that are whole or absent after a crash, and JSON documents that say what they are."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.text import read_text
from guesszoo.messages import plain, quoted


def write_atomic(path: str | Path, data: bytes | str) -> None:
    """Replace a file in one step, making its folder if need be. Text is written as UTF-8."""
    content = data.encode() if isinstance(data, str) else data
    target = Path(os.path.realpath(path))  # through a link, so that the link survives
    if target.exists() and not target.is_file():
        raise InputError(f"{plain(path)}: cannot be written: it is a folder or a device, not a file")
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{plain(path)}: cannot be written: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    _sync_folder(target.parent)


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
