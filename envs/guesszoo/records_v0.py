"""Records: estimate a number, hear the others, revise."""

from typing import Any

from guesszoo.interfaces.aec import TurnEnv
from guesszoo.interfaces.base import metadata_of
from guesszoo.interfaces.batch import Batch
from guesszoo.interfaces.parallel import RoundEnv
from guesszoo.interfaces.text import TextEnv
from guesszoo.records.game import Records

__all__ = ["GAME", "batch", "env", "parallel_env", "raw_env", "text_env"]

GAME = Records


def env(**options: Any) -> TurnEnv:
    """A PettingZoo AEC environment. It does its own checks and wears no wrappers."""
    return TurnEnv(GAME, **options)


def parallel_env(**options: Any) -> RoundEnv:
    """A PettingZoo Parallel environment."""
    return RoundEnv(GAME, **options)


def text_env(**options: Any) -> TextEnv:
    """An AEC environment of prompts and replies. Beside the game's options it takes `show` and `text`."""
    return TextEnv(GAME, **options)


def batch(num_envs: int, **options: Any) -> Batch:
    """Many games stepped by one call. Beside the game's options it takes `seed`, `autoreset` and `threads`."""
    return Batch(GAME, num_envs, **options)


class raw_env(TurnEnv):
    """What `env` gives, as a class with `metadata`, like PettingZoo's own games."""

    metadata = metadata_of(GAME)

    def __init__(self, **options: Any) -> None:
        super().__init__(GAME, **options)
