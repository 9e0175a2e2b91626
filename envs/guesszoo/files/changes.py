"""What has changed since some work was begun: its settings, or the contents of its files."""

import hashlib
import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.messages import plain, quoted

_SHOWN = 5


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


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """Of two sets of fingerprints. A file that only `new` has is no change: the work may have written it."""
    for name in sorted(old, key=lambda name: name not in new):
        if name not in new:
            yield f"{plain(name)} is gone or no longer used"
        elif new[name] != old[name]:
            yield f"the contents of {plain(name)} differ"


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
    changes = list(itertools.islice(itertools.chain(changed_settings(*settings), changed_files(old or {}, new)), 100))
    if changes:
        shown = "; ".join(changes[:_SHOWN] + ["and more"] * (len(changes) > _SHOWN))
        advice = advice or "Undo that, or start again in another --out"
        raise InputError(f"cannot resume {where}, which was started with other settings or files: {shown}. {advice}")
