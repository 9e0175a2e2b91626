"""Where results may go: never into a folder, or over a file, that was made for something else."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from guesszoo.errors import InputError
from guesszoo.files.atomic import destination, is_draft, read_versioned
from guesszoo.files.lock import LOCK, locked
from guesszoo.messages import plain, quoted

_CLUTTER = (".DS_Store", ".gitignore", ".gitkeep", ".keep", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini")


def check_folder(
    out: str | os.PathLike[str],
    kind: str,
    markers: Sequence[str] = (),
    resume: bool = False,
    *,
    may_start: bool = False,
) -> Path:
    """The folder `out`, if it is new or empty or if `resume` goes on with the work of this `kind` in it.

    Any of the files `markers` shows such work, and one that is JSON must have the format `guesszoo-<kind>`.
    `may_start` lets `resume` start in a folder that does not exist. Nothing is written.
    """
    where = plain(os.fspath(out))
    try:
        folder = Path(out).expanduser()
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{where} is a file; a {kind} needs a folder")
        if found := [folder / name for name in markers if (folder / name).is_file()]:
            if found[0].suffix == ".json":
                read_versioned(found[0], kind, sys.maxsize)
            if not resume:
                raise InputError(f"{where} already holds a {kind}: go on with it with --resume, or use another --out")
        elif folder.exists():
            if other := min((path.name for path in folder.iterdir() if not _leaves_empty(path)), default=None):
                raise InputError(
                    f"{where} is not empty and holds no {kind}: {quoted(other)} is there; choose another --out"
                )
        elif resume and not may_start:
            raise InputError(f"{where} holds no {kind} to resume; leave out --resume to start one")
        _check_writable(folder, where)
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{where} cannot be used as a folder: {getattr(error, 'strerror', error)}") from None
    return folder


@contextlib.contextmanager
def claimed(
    out: str | os.PathLike[str],
    kind: str,
    markers: Sequence[str] = (),
    resume: bool = False,
    *,
    may_start: bool = False,
) -> Iterator[Path]:
    """Hold the folder that `check_folder` allows. A new one goes again if the block fails with nothing written."""
    folder = check_folder(out, kind, markers, resume, may_start=may_start)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    with locked(folder):
        check_folder(folder, kind, markers, resume)  # again, now that nobody else can start here
        remove_drafts(folder)
        try:
            yield folder
        except BaseException:
            with contextlib.suppress(OSError):
                if made and all(path.name == LOCK for path in folder.iterdir()):
                    (folder / LOCK).unlink(missing_ok=True)
                    for path in made:
                        path.rmdir()
            raise


def remove_drafts(folder: Path) -> None:
    """Delete what a kill left of our own writes in a folder that we hold, and nothing else."""
    for path in folder.glob(".*.tmp"):
        if is_draft(path):
            path.unlink(missing_ok=True)


def check_output_file(path: str | os.PathLike[str], what: str, same_kind: bytes | Callable[[Path], bool]) -> None:
    """Refuse, before the work, a file that cannot be written or that exists and is not `what`, such as "a GIF".

    `same_kind` tells an earlier output, which may be replaced: it is a test, or bytes from the start of such a file.
    """
    name = plain(os.fspath(path))
    try:
        target = destination(os.fspath(path))
        _check_writable(target.parent, name)
        if not target.exists():
            return
        if not os.access(target, os.W_OK):
            raise InputError(f"{name}: cannot be written: it is read-only")
        with target.open("rb") as file:
            head = file.read(256)
        if head and not (same_kind in head if isinstance(same_kind, bytes) else same_kind(target)):
            raise InputError(f"{name} exists and is not {what}, so it is left alone; choose another name")
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror or error}") from None


def _leaves_empty(path: Path) -> bool:
    # Taking the lock empties its file, so one with contents is somebody else's.
    return path.name in _CLUTTER or is_draft(path) or (path.name == LOCK and path.is_file() and not path.stat().st_size)


def _check_writable(folder: Path, name: str) -> None:
    above = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not above.is_dir():
        raise InputError(f"{name}: cannot be written: {plain(above)} is a file, not a folder")
    if not os.access(above, os.W_OK | os.X_OK):
        raise InputError(f"{name}: cannot be written: the folder {plain(above)} is read-only")
