"""The functions that make a game's environments, which its `_vN` module offers."""

from typing import Any

from guesszoo.game import Game
from guesszoo.interfaces.aec import TurnEnv
from guesszoo.interfaces.base import metadata_of
from guesszoo.interfaces.batch import Batch
from guesszoo.interfaces.parallel import RoundEnv
from guesszoo.interfaces.text import TextEnv


class Makers:
    def __init__(self, game: type[Game]) -> None:
        self.GAME = game

    def env(self, **options: Any) -> TurnEnv:
        """A PettingZoo AEC environment. It does its own checks and wears no wrappers."""
        return TurnEnv(self.GAME, **options)

    raw_env = env

    def parallel_env(self, **options: Any) -> RoundEnv:
        """A PettingZoo Parallel environment."""
        return RoundEnv(self.GAME, **options)

    def text_env(self, **options: Any) -> TextEnv:
        """An AEC environment of prompts and replies. Beside the game's options it takes `text`."""
        return TextEnv(self.GAME, **options)

    def batch(self, num_envs: int, **options: Any) -> Batch:
        """Many games stepped by one call. Beside the game's options it takes `seed`, `autoreset` and `threads`."""
        return Batch(self.GAME, num_envs, **options)


class RawEnv(TurnEnv):
    """What `env` gives, as a class with `metadata`, like PettingZoo's own games. A subclass names its game."""

    def __init_subclass__(cls, game: type[Game] | None = None) -> None:
        if game:
            cls.game_class, cls.metadata = game, metadata_of(game)

    def __init__(self, **options: Any) -> None:
        super().__init__(self.game_class, **options)
