"""Replies on disk, so that none is paid for twice."""

import contextlib
import hashlib
import json
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.messages import plain

FILE = "guesszoo-replies.sqlite"
VERSION = 1
_APPLICATION = 0x677A6F6F  # "gzoo"


class Completion(NamedTuple):
    text: str
    prompt_tokens: int
    completion_tokens: int  # with those of the reasoning
    cut_off: bool
    seconds: float
    reasoning: str = ""  # the entries of release 0.2.0 end before this
    reasoning_tokens: int = 0


def request_key(*request: Any) -> bytes:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).digest()


class Cache:
    """One SQLite file, which threads and processes may share. Each reply is committed as it arrives.

    Without a folder, the replies are held in memory.
    """

    def __init__(self, folder: Path | None) -> None:
        self._path, self._lock = ":memory:" if folder is None else folder / FILE, threading.Lock()
        with self._explaining():
            if folder is not None:
                folder.mkdir(parents=True, exist_ok=True)
            self._file = file = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
            weakref.finalize(self, file.close)
            with file:
                file.execute("BEGIN IMMEDIATE")
                self._prepare()
            with contextlib.suppress(sqlite3.OperationalError):  # another process is doing the same
                file.execute("PRAGMA journal_mode = WAL")
            file.execute("PRAGMA synchronous = NORMAL")

    def get(self, key: bytes) -> Completion | None:
        """A damaged entry counts as missing."""
        with self._explaining():
            found = self._file.execute("SELECT reply, checksum FROM replies WHERE key = ?", (key,)).fetchone()
        if found is None or not isinstance(found[0], bytes) or zlib.crc32(key + found[0]) != found[1]:
            return None
        return Completion(*json.loads(found[0]))

    def put(self, key: bytes, completion: Completion) -> None:
        reply = json.dumps(completion).encode()
        with self._explaining():
            self._file.execute("REPLACE INTO replies VALUES (?, ?, ?)", (key, reply, zlib.crc32(key + reply)))

    def forget(self, key: bytes) -> None:
        with self._explaining():
            self._file.execute("DELETE FROM replies WHERE key = ?", (key,))

    def list_keys(self) -> list[bytes]:
        with self._explaining():
            return [key for (key,) in self._file.execute("SELECT key FROM replies")]

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _prepare(self) -> None:
        file = self._file
        application, version = (
            file.execute(f"PRAGMA {key}").fetchone()[0] for key in ("application_id", "user_version")
        )
        if not file.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            file.execute("CREATE TABLE replies (key BLOB PRIMARY KEY, reply BLOB NOT NULL, checksum INTEGER NOT NULL)")
            file.execute(f"PRAGMA application_id = {_APPLICATION}")
            file.execute(f"PRAGMA user_version = {VERSION}")
        elif application != _APPLICATION:
            raise InputError(f"{plain(self._path)} is not a guesszoo reply cache; name another folder as cache")
        elif version > VERSION:
            raise InputError(f"{plain(self._path)} was written by a newer guesszoo (version {version}); upgrade")

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"the reply cache {plain(self._path)} cannot be used: {plain(getattr(error, 'strerror', error))}. "
                "Move it away, or name another folder as cache"
            ) from None
