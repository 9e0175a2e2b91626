"""One process at a time in a folder of results."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from guesszoo.errors import InputError
from guesszoo.messages import plain

LOCK = ".lock"


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and hold it. The lock dies with its process, so killed work can be resumed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{plain(folder)} is a file; the results need a folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is working in {plain(folder)} right now") from None
    try:
        yield
    finally:
        lock.release()
