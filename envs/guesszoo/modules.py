"""A game's PettingZoo-style module, by the game's name."""

import importlib
from functools import partial
from types import SimpleNamespace
from typing import Any

from guesszoo.registry import GAMES, game_class, known_game


def game_module(name: str) -> Any:
    """The module, or a stand-in for one, with a game's `env`, `parallel_env` and `batch`."""
    if known_game(name) in GAMES:
        return importlib.import_module(f"guesszoo.{name}_v0")
    from guesszoo.interfaces import aec, batch, parallel  # these load Numba, which `import guesszoo` does not

    game = game_class(name)
    makers = {"env": aec.TurnEnv, "raw_env": aec.TurnEnv, "parallel_env": parallel.RoundEnv, "batch": batch.Batch}
    return SimpleNamespace(GAME=game, **{key: partial(maker, game) for key, maker in makers.items()})
