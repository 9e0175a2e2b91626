"""What a game declares, as `CHECKER` in its `checking` module, so that `guesszoo check` can show its files."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Reading(NamedTuple):
    kind: str
    contents: dict[str, Any]  # JSON-ready
    shown: list[str]  # safe to print, as are the notes
    notes: list[str]


class Checker(NamedTuple):
    read: Callable[[str], Reading]  # takes a file's path
    keys: tuple[str, ...] = ()  # the top keys that mark a TOML file as this game's; none if its file is not TOML
    notes: Callable[[Any], list[str]] = lambda game: []  # on the files of a game that a config has set up
