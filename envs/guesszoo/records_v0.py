"""Records with the first question bank, and actions that multiply the seat's own hunch."""

from guesszoo.interfaces.makers import Makers, RawEnv
from guesszoo.records.game import RecordsV0

__all__ = ["GAME", "batch", "env", "parallel_env", "raw_env", "text_env"]

GAME = RecordsV0
_makers = Makers(GAME)
env, parallel_env, text_env, batch = _makers.env, _makers.parallel_env, _makers.text_env, _makers.batch


class raw_env(RawEnv, game=GAME):
    pass
