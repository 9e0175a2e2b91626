"""Multi-agent reinforcement-learning environments for two guessing games: Records and Wild Guess."""

import importlib
from functools import partial
from typing import Any

import pettingzoo

from guesszoo.errors import InputError, MissingExtraError
from guesszoo.modules import game_module
from guesszoo.registry import GAMES, for_each_game, game_class, game_versions, register_game

__all__ = ["GAMES", "InputError", "MissingExtraError", "game_class", "game_module", "register_game"]
__version__ = "0.3.0"


def _make(game: str, maker: str, /, **options: Any) -> Any:
    return getattr(game_module(game), maker)(**options)


def _register_with_pettingzoo(game: str) -> None:
    for version in game_versions(game):
        for kind, maker in (("aec", "env"), ("parallel", "parallel_env")):
            entry = f"guesszoo.{game}_v{version}:{maker}" if game in GAMES else partial(_make, game, maker)
            pettingzoo.register(kind, f"guesszoo/{game}-v{version}", entry)


for_each_game(_register_with_pettingzoo)


def __getattr__(name: str) -> Any:
    # The games load Numba, so they wait until they are asked for.
    if name in (f"{game}_v{version}" for game in GAMES for version in game_versions(game)):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module 'guesszoo' has no attribute {name!r}")
