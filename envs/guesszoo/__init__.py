"""Multi-agent reinforcement-learning environments for two guessing games: Records and Wild Guess."""

from typing import Any

import pettingzoo

from guesszoo.registry import GAMES, game_module

__version__ = "0.1.0"

for _game in GAMES:
    pettingzoo.register("aec", f"guesszoo/{_game}-v0", f"guesszoo.{_game}_v0:env")
    pettingzoo.register("parallel", f"guesszoo/{_game}-v0", f"guesszoo.{_game}_v0:parallel_env")


def __getattr__(name: str) -> Any:
    # The games load Numba, so they wait until they are asked for.
    if name.endswith("_v0") and name.removesuffix("_v0") in GAMES:
        return game_module(name.removesuffix("_v0"))
    raise AttributeError(f"module 'guesszoo' has no attribute {name!r}")
