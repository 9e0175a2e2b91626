"""Wild Guess: call the cards of a face-down pile."""

from guesszoo.interfaces.makers import Makers, RawEnv
from guesszoo.wild_guess.game import WildGuess
from guesszoo.wild_guess.sampling import sample_games

__all__ = ["GAME", "batch", "env", "parallel_env", "raw_env", "sample_games", "text_env"]

GAME = WildGuess
_makers = Makers(GAME)
env, parallel_env, text_env, batch = _makers.env, _makers.parallel_env, _makers.text_env, _makers.batch


class raw_env(RawEnv, game=GAME):
    pass
