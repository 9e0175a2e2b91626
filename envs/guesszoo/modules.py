"""A game's PettingZoo-style module, by the game's name."""

import importlib
from typing import Any

from guesszoo.registry import GAMES, game_class, game_versions, known_game


def game_module(name: str) -> Any:
    """The newest module of a game, or a stand-in for one, with its `env`, `parallel_env` and `batch`."""
    if known_game(name) in GAMES:
        return importlib.import_module(f"guesszoo.{name}_v{game_versions(name)[-1]}")
    from guesszoo.interfaces.makers import Makers  # this loads Numba, which `import guesszoo` does not

    return Makers(game_class(name))
