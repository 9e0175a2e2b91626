"""Where results may go: never over anything of the user's.

A folder is ours if it is empty or holds our marker. A file is ours while it is byte for byte what we wrote, which
a receipt shows. So an output that somebody has edited is safe, whatever its format. Receipts lie beside the files in
a folder of ours, so that they move with it, and otherwise in the user's cache folder.
"""

import contextlib
import filecmp
import glob
import hashlib
import itertools
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import platformdirs

from guesszoo.errors import InputError
from guesszoo.files.atomic import DRAFT_ENDING, destination, draft_stem, open_atomic, read_versioned, write_atomic
from guesszoo.files.lock import LOCK, locked
from guesszoo.messages import plain, quoted

AnyPath = str | os.PathLike[str]

_CLUTTER = (".DS_Store", ".gitignore", ".gitkeep", ".keep", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini")
_REPORT = "report"  # the kind of all tables and pages in our own folders
_being_written: dict[Path, str] = {}  # by this process, with their kinds


def check_outputs(outputs: Mapping[str, AnyPath | None], others: Iterable[AnyPath | None] = ()) -> None:
    """Refuse, before the work, files that must not be written. `outputs` has the path, or None, of each kind of output.

    `others` are the paths that the same work reads, or writes in its own folder.
    """
    taken = {Path(os.path.realpath(Path(path).expanduser())): "another purpose" for path in others if path is not None}
    for kind, path in outputs.items():
        if path is None:
            continue
        target, name = destination(path), plain(path)
        for other, use in taken.items():
            # Without regard to case, as on Windows and macOS. Nor can one path be the other's folder.
            ours, theirs = Path(str(target).casefold()), Path(str(other).casefold())
            if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
                raise InputError(f"{name} is also used for {use}; give the {kind} another name")
        taken[target] = f"the {kind}"
        _check_writable(target.parent, name)
        if target.exists() and not os.access(target, os.R_OK | os.W_OK):
            raise InputError(f"{name}: cannot be written: it is read-only")
        if _is_users(target, kind):
            raise InputError(
                f"{name} exists, and guesszoo did not write it here as the {kind}, or it has been changed since. "
                "It is left alone; delete it, or choose another name"
            )


@contextlib.contextmanager
def output_file(path: AnyPath, kind: str) -> Iterator[None]:
    """Goes around the atomic write of a file that the user named: it checks the path, and lets a rerun replace it."""
    check_outputs({kind: path})
    target = destination(path)
    if _being_written.get(target, kind) != kind:
        raise InputError(f"{plain(path)} is also used for the {_being_written[target]}; give the {kind} another name")
    for draft in target.parent.glob(glob.escape(draft_stem(target)) + DRAFT_ENDING):  # left by a kill
        draft.unlink(missing_ok=True)
    _being_written[target] = kind
    try:
        yield
    finally:
        _being_written.pop(target, None)
    _write_receipt(target, kind)


@contextlib.contextmanager
def open_output(path: AnyPath, kind: str, text: bool = False) -> Iterator[IO[Any]]:
    """An `output_file` that is written bit by bit. If the user saves a file there meanwhile, that is moved aside."""
    with output_file(path, kind), open_atomic(path, text) as file:
        yield file
        if _is_users(target := destination(path), kind):
            _tell_of_move(path, _move_aside(target))


@contextlib.contextmanager
def report_file(path: Path) -> Iterator[None]:
    """Goes around the atomic write of a table or page in a folder of ours. One that may be edited is moved aside."""
    target = destination(path)
    kept = _move_aside(target) if _is_users(target, _REPORT) else None
    try:
        yield
        _write_receipt(target, _REPORT)
    finally:
        if kept and (not target.exists() or filecmp.cmp(kept, target, shallow=False)):
            kept.replace(target)
        elif kept:
            _tell_of_move(path, kept)


def _is_users(target: Path, kind: str) -> bool:
    """Whether this file holds something that no receipt shows to be our own output of this kind."""
    if not (target.exists() and target.stat().st_size):
        return False
    with contextlib.suppress(OSError):
        return _receipt_path(target, kind).read_text("utf-8", "replace") != _describe(target, kind)
    return True


def _move_aside(target: Path) -> Path:
    names = (target.with_stem(f"{target.stem}.earlier-{number}") for number in itertools.count(1))
    return target.rename(next(name for name in names if not name.exists()))


def _tell_of_move(path: AnyPath, kept: Path) -> None:
    warnings.warn(f"{plain(path)} may hold your own changes, so it is kept as {plain(kept.name)}", stacklevel=4)


def _describe(target: Path, kind: str) -> str:
    with target.open("rb") as file:
        return f"{kind} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _receipt_path(target: Path, kind: str) -> Path:
    if kind == _REPORT:
        return target.with_name(".receipts") / f"{target.name}.sha256"
    name = hashlib.sha256(os.fsencode(target)).hexdigest()
    return platformdirs.user_cache_path("guesszoo", appauthor=False) / "outputs" / name


def _write_receipt(target: Path, kind: str) -> None:
    with contextlib.suppress(InputError, OSError):  # without a receipt, the file merely counts as the user's
        write_atomic(_receipt_path(target, kind), _describe(target, kind))


def check_folder(
    out: AnyPath, kind: str, markers: Sequence[str] = (), resume: bool = False, *, may_start: bool = False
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
    out: AnyPath, kind: str, markers: Sequence[str] = (), resume: bool = False, *, may_start: bool = False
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
    """Delete what a kill left of our own writes in a folder that we hold, but not in other work's folders below it."""
    for draft in list(folder.rglob(f".*{DRAFT_ENDING}")):
        if not any((folder / above / LOCK).exists() for above in draft.relative_to(folder).parents[:-1]):
            draft.unlink(missing_ok=True)


def _leaves_empty(path: Path) -> bool:
    # Taking the lock empties its file, so one with contents is somebody else's.
    our_lock = path.name == LOCK and path.is_file() and not path.stat().st_size
    return our_lock or path.name in _CLUTTER or path.match(f".*{DRAFT_ENDING}")


def _check_writable(folder: Path, name: str) -> None:
    above = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not above.is_dir():
        raise InputError(f"{name}: cannot be written: {plain(above)} is a file, not a folder")
    if not os.access(above, os.W_OK | os.X_OK):
        raise InputError(f"{name}: cannot be written: the folder {plain(above)} is read-only")
