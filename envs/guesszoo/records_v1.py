"""Records: estimate a number, hear the others, revise."""

from guesszoo.interfaces.makers import Makers, RawEnv
from guesszoo.records.game import Records

__all__ = ["GAME", "batch", "env", "parallel_env", "raw_env", "text_env"]

GAME = Records
_makers = Makers(GAME)
env, parallel_env, text_env, batch = _makers.env, _makers.parallel_env, _makers.text_env, _makers.batch


class raw_env(RawEnv, game=GAME):
    pass
