"""The games by name, and what each declares beyond its rules."""

import importlib
import importlib.metadata
import os
import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import choice, with_defaults

if TYPE_CHECKING:
    from guesszoo.game import Game


_SHIPPED = {  # each game's classes, by version
    "records": ("guesszoo.records.game:RecordsV0", "guesszoo.records.game:Records"),
    "wild_guess": ("guesszoo.wild_guess.game:WildGuess",),
}
GAMES = tuple(_SHIPPED)
GAMES_VARIABLE = "GUESSZOO_GAMES"  # names, with commas between them, the modules that register other games
_PARTS = (
    "roster",
    "behaviour",
    "scenarios",
    "recorder",
    "describe",
    "picture",
    "prompts",
    "algorithms",
    "starter",
    "screen",
    "page",
    "checker",
    "judge",
    "positions",
)
_T = TypeVar("_T")

_outside: dict[str, "tuple[type[Game], dict[str, Any]]"] = {}
_listeners: list[Callable[[str], None]] = []


def register_game(game: "type[Game]", **parts: Any) -> None:
    """Make a game of your own known by its `name`. Call it in the module that defines the class.

    `parts` replace the plain defaults for its bots, behaviour measures and so on.
    """
    from guesszoo.game import Game

    if not (isinstance(game, type) and issubclass(game, Game)):
        raise InputError(f"register_game takes a subclass of guesszoo.game.Game; got {game!r}")
    if missing := [name for name in Game.__annotations__ if "ClassVar" in str(Game.__annotations__[name])
                   and not hasattr(game, name)]:  # fmt: skip
        raise InputError(f"{game.__name__} lacks the class attributes {', '.join(missing)}")
    if not re.fullmatch("[a-z][a-z0-9_]*", game.name):
        raise InputError(f"a game's name is made of lower-case letters, digits and underscores; got {game.name!r}")
    with_defaults("part of a game", parts, dict.fromkeys(_PARTS))
    again = game.name in _outside  # as when a notebook's cell is run twice
    if game.name in GAMES or (again and _outside[game.name][0].__module__ != game.__module__):
        raise InputError(f"there is already a game called {game.name!r}")
    _outside[game.name] = game, parts
    for listener in () if again else _listeners:
        listener(game.name)


def for_each_game(listener: Callable[[str], None]) -> None:
    """Call `listener` with the name of each game, now and whenever another is registered."""
    _listeners.append(listener)
    for name in (*GAMES, *_outside):
        listener(name)


def game_names() -> tuple[str, ...]:
    """All games, after importing those that the environment or an installed package announces."""
    announced = [point.module for point in importlib.metadata.entry_points(group="guesszoo.games")]
    for module in filter(None, (*announced, *map(str.strip, os.environ.get(GAMES_VARIABLE, "").split(",")))):
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            raise InputError(f"the game module {module!r} cannot be imported: {plain(error)}") from None
    return (*GAMES, *_outside)


def known_game(name: Any) -> str:
    """The name itself, checked."""
    if isinstance(name, str) and (name in GAMES or name in _outside):
        return name
    names = game_names()
    try:
        return choice("game", name, names)
    except InputError as error:
        raise InputError(f"{error}. For a game of your own, import its module or name it in {GAMES_VARIABLE}") from None


def game_title(name: str) -> str:
    return name.replace("_", " ").title()


def outside_modules() -> list[str]:
    """What another process must import to know the games that were registered here."""
    return sorted({game.__module__ for game, _ in _outside.values()} - {"__main__"})


def game_versions(name: str) -> range:
    return range(len(_SHIPPED[name]) if name in _SHIPPED else 1)


def game_class(name: str) -> "type[Game]":
    """A game's class. Calling it with env options checks them and gives layouts and spaces."""
    if known_game(name) in _outside:
        return _outside[name][0]
    found: type[Game] = pkgutil.resolve_name(_SHIPPED[name][-1])
    return found


class ByGame(Mapping[str, _T]):
    """A table by game that is looked up when it is read, so that it has every game however late that came."""

    def __init__(self, look_up: Callable[[str], _T]) -> None:
        self._look_up = look_up

    def __getitem__(self, game: str) -> _T:
        try:
            known_game(game)
        except InputError as error:
            raise _UnknownGameError(error) from None
        return self._look_up(game)

    def __iter__(self) -> Iterator[str]:
        return iter(game_names())

    def __len__(self) -> int:
        return len(game_names())


class _UnknownGameError(InputError, KeyError):
    __str__ = InputError.__str__  # KeyError's would put the message in quotes


def game_part(shipped: Mapping[str, Mapping[str, str]], part: str, default: _T) -> Mapping[str, _T]:
    """By game, one of its parts, or `default` where it has none.

    A game of your own gives its parts to `register_game`. Those of the shipped games are in `shipped`, the table in a
    package's `games.py`, each as `module:attribute`.
    """

    def look_up(game: str) -> Any:
        if game in _outside:
            return _outside[game][1].get(part, default)
        return pkgutil.resolve_name(shipped[game][part]) if part in shipped[game] else default

    return ByGame(look_up)
