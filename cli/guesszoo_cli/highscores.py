"""The eternal high score list of Records, in SQLite, whose transactions outlast kills and rival writers."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from rich.table import Table
from rich.text import Text

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.records.bank import SHIPPED_BANKS, Bank

VERSION = 1  # stored as SQLite's user_version
FIRST_BANK, NEWEST_BANK = "", SHIPPED_BANKS[-1]  # as an entry names them
PLAYER_COUNTS = range(2, 7)
_APPLICATION = int.from_bytes(b"gzoo")
_WAIT_SECONDS = 60  # for another writer
_SMALLEST_FILE = 512  # SQLite would take a one-byte file for an empty one, and write over it
_SCHEMA = """
CREATE TABLE scores (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    players INTEGER NOT NULL,
    cards INTEGER NOT NULL,
    bank TEXT NOT NULL,  -- empty for the first bank, and the name of any other
    day TEXT NOT NULL
)
"""


class Score(NamedTuple):
    name: str
    players: int
    cards: int
    bank: str
    day: str


def scores_path() -> Path:
    return platformdirs.user_data_path("guesszoo", appauthor=False) / "scores.sqlite"


def name_bank(bank: Bank) -> str:
    """Own banks differ in difficulty, so each has a list of its own. Other answers make it another bank."""
    return f"{Path(bank.name).name} ({hashlib.sha256(repr(sorted(bank.answers.tolist())).encode()).hexdigest()[:6]})"


def sections(game: Any) -> dict[int, list[Score]]:
    """By number of players, the entries for the questions that this game is played with."""
    bank = _bank_of(game)
    scores = [score for score in read_scores() if score.bank == bank]
    return {players: [score for score in scores if score.players == players] for players in PLAYER_COUNTS}


def enter(game: Any, names: Sequence[str]) -> None:
    """Enter the people who have won this game."""
    add_scores(names, game.num_players, game.snapshot(0)["cards_used"], _bank_of(game))


def _bank_of(game: Any) -> str:
    if game.named_files(game.options):
        return name_bank(game.bank)
    return FIRST_BANK if game.options["questions"] == SHIPPED_BANKS[0] else str(game.options["questions"])


def read_scores() -> list[Score]:
    """Every entry, fewest cards first; of equals, the earlier."""
    if not (path := scores_path()).exists():
        return []
    with _transaction(path, "DEFERRED") as database:
        return _read(database, path) if _has_schema(database, path) else []


def add_scores(names: Sequence[str], players: int, cards: int, bank: str = NEWEST_BANK) -> None:
    """Enter one game's winners, all or none."""
    path = scores_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _transaction(path, "IMMEDIATE") as database:
        if _has_schema(database, path):
            _read(database, path)  # a list that cannot be read is not added to
        else:
            database.execute(_SCHEMA)
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
            database.execute(f"PRAGMA user_version = {VERSION}")
        rows = [Score(name, players, cards, bank, date.today().isoformat()) for name in names]
        database.executemany("INSERT INTO scores (name, players, cards, bank, day) VALUES (?, ?, ?, ?, ?)", rows)


@contextlib.contextmanager
def _transaction(path: Path, kind: str) -> Iterator[sqlite3.Connection]:
    if path.is_file() and 0 < path.stat().st_size < _SMALLEST_FILE:
        raise _damaged(path, "it is cut short")
    try:
        # Closing without a commit rolls back.
        with contextlib.closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
            database.execute(f"BEGIN {kind}")
            yield database
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR:  # a lost table, bad text
            raise _damaged(path, error) from None
        raise InputError(f"{plain(path)}: the high score list cannot be used: {plain(error)}") from None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise _damaged(path, error) from None


def _has_schema(database: sqlite3.Connection, path: Path) -> bool:
    """False for a new file, or one whose first write was cut off. Anything else but our list is refused."""
    application, version, tables = (
        database.execute(query).fetchone()[0]
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if not (application or version or tables):
        return False
    if application != _APPLICATION or version < 1:
        raise _damaged(path, "it is some other database")
    if version > VERSION:
        raise InputError(
            f"{plain(path)}: written by a newer guesszoo (scores version {version}; this one reads up to "
            f"version {VERSION}). Upgrade guesszoo"
        )
    if path.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0]:  # SQLite would read zeros there
        raise _damaged(path, "it is cut short")
    if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise _damaged(path, " ".join(verdict.split()))
    return True


def _read(database: sqlite3.Connection, path: Path) -> list[Score]:
    rows = database.execute("SELECT name, players, cards, bank, day FROM scores ORDER BY cards, id").fetchall()
    if any(tuple(map(type, row)) != (str, int, int, str, str) or row[1] not in PLAYER_COUNTS for row in rows):
        raise _damaged(path, "an entry makes no sense")
    return [Score(*row) for row in rows]


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{plain(path)}: the high score list is damaged ({plain(cause)}). It has been left as it is; "
        "restore it, or move it away to start a new list"
    )


def show_section(players: int, scores: Sequence[Score], top: int) -> list[Text | Table]:
    """The best of the entries for one number of players. Equal card counts share a place."""
    heading = Text(f"{players} players", "bold")
    if not scores:
        return [heading, Text("  no entries yet", "dim")]
    table, cards = Table.grid(padding=(0, 0, 0, 2), pad_edge=True), [score.cards for score in scores]
    for justify in ("right", "left", "right", "left"):
        table.add_column(justify=justify, overflow="fold")
    for score in scores[:top]:
        cells = (f"{cards.index(score.cards) + 1}.", plain(score.name), f"{score.cards} cards", plain(score.day))
        table.add_row(*map(Text, cells))
    more = [Text(f"  and {len(scores) - top} more", "dim")] if len(scores) > top else []
    return [heading, table, *more]
