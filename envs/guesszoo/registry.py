"""The games by name."""

import importlib
from typing import TYPE_CHECKING, Any

from guesszoo.options import choice

if TYPE_CHECKING:
    from guesszoo.game import Game

GAMES = ("records", "wild_guess")


def game_module(name: str) -> Any:
    """The module with a game's `env`, `parallel_env` and `batch`."""
    return importlib.import_module(f"guesszoo.{choice('game', name, GAMES)}_v0")


def game_class(name: str) -> "type[Game]":
    """A game's class. Calling it with env options checks them and gives layouts and spaces."""
    found: type[Game] = game_module(name).GAME
    return found
