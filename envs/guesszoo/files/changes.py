"""What has changed since some work was begun: its settings, or the contents of its files."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.sources import import_root, module_file
from guesszoo.messages import plain, quoted

_SHOWN = 5
_OF_A_MODULE = re.compile(r"the module (?P<module>[\w.]+)(?: \(.+\)|'s file (?P<data>.+))")


def fingerprint(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{plain(os.fspath(path))}: cannot be read: {error.strerror}") from None


def changed_settings(old: Mapping[str, Any], new: Mapping[str, Any], above: str = "") -> Iterator[str]:
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if isinstance(was, Mapping) and isinstance(now, Mapping):
            yield from changed_settings(was, now, f"{above}{key}.")
        elif was != now:
            was, now = ("not set" if value is None else quoted(value) for value in (was, now))
            yield f"{plain(f'{above}{key}')} was {was} and is now {now}"


def module_label(module: str, file: Path) -> str:
    """What the fingerprint of a module is stored under, and what a message calls it."""
    return f"the module {module} ({file.name})"


def data_label(module: str, file: Path, data: str) -> str:
    """The same for a file that a module opened. One that lies with the module is named so that both may move."""
    root = import_root(module, file)
    if not Path(data).is_relative_to(root):
        return data
    return f"the module {module}'s file {Path(data).relative_to(root).as_posix()}"


def labelled_module(label: str) -> str:
    """The module that a label names, or whose file it names. Empty for any other label."""
    return named["module"] if (named := _OF_A_MODULE.fullmatch(label)) else ""


def labelled_file(label: str, folders: Iterable[Path] = ()) -> Path | None:
    """The file that a label stands for on this machine. Any other label is a path, here or in one of `folders`."""
    if not (named := _OF_A_MODULE.fullmatch(label)):
        places = [folder / os.path.expanduser(label) for folder in (Path(), *folders)]  # noqa: PTH111
    elif file := module_file(named["module"]):
        places = [import_root(named["module"], file) / named["data"] if named["data"] else file]
    else:
        places = []
    return next(filter(os.path.isfile, places), None)


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """Of two sets of fingerprints. What `new` lacks is looked for by its label. What only it has is no change."""
    for label, before in old.items():
        if label in new:
            now = new[label]
        elif file := labelled_file(label):
            now = fingerprint(file)
        else:
            yield f"{plain(label)} is gone or no longer used"
            continue
        if now != before:
            yield f"the contents of {plain(label)} differ"


def _in_todays_labels(stored: Mapping[str, str]) -> dict[str, str]:
    """Release 0.2.0 named a module's data from that module's folder, and hashed a script in a way that is gone."""
    modules = (labelled_file(label) for label in stored if _OF_A_MODULE.fullmatch(label))
    folders = [file.parent for file in modules if file]
    moved = {label: labelled_file(label, folders) for label in stored if not labelled_file(label)}
    return {
        str(moved.get(label) or label): digest
        for label, digest in stored.items()
        if not label.endswith(" in the running script")
    }


def refuse_changes(
    folder: str | os.PathLike[str],
    settings: tuple[Mapping[str, Any], Mapping[str, Any]] = ({}, {}),
    files: tuple[Any, Mapping[str, str]] = (None, {}),
    advice: str = "",
) -> None:
    """Refuse to resume in `folder` if either pair of old and new differs.

    The old fingerprints are as they were read from the folder, and None if it was made before they were kept.
    """
    where, (old, new) = plain(os.fspath(folder)), files
    if not isinstance(old, Mapping | None):
        raise InputError(f"cannot resume {where}: its list of fingerprints is damaged")
    old = _in_todays_labels(old or {})
    changes = list(itertools.islice(itertools.chain(changed_settings(*settings), changed_files(old, new)), 100))
    if changes:
        shown = "; ".join(changes[:_SHOWN] + ["and more"] * (len(changes) > _SHOWN))
        advice = advice or "Undo that, or start again in another --out"
        raise InputError(f"cannot resume {where}, which was started with other settings or files: {shown}. {advice}")
