"""The exact verdict on an endgame of Wild Guess: a game for two in which every card is known."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.options import whole
from guesszoo.wild_guess.game import WildGuess
from guesszoo_baselines.wild_guess.proof import PERFECT, PROOF, QUESTION, WON, prove, workspace

BUDGET = 200_000  # positions
Verdict = Literal["unsolved", "won", "lost", "drawn"]
_VERDICTS: tuple[Verdict, ...] = ("unsolved", "won", "lost", "drawn")


@dataclass(frozen=True)
class Solution:
    verdict: Verdict  # for the seat to move; "drawn" means that neither seat can force a win within `max_turns`
    turns: int | None  # of both seats, until best play has won or lost
    action: int | None  # begins the quickest win
    positions: int  # visited


def require_two(setting: Game, what: str) -> None:
    if setting.num_players != 2:
        raise InputError(f"{what} is for two players, and this table has {setting.num_players}")


def in_endgame(games: Array) -> Array:
    """Which of these games run on with every card known to both seats."""
    known: Array = (games["over"] == 0) & (games["bottom"][:, 0] == 0) & (games["bottom"][:, 1] == 0)
    return known


class Prover:
    """Asks the compiled search about copies of games, and keeps its working memory from one call to the next."""

    def __init__(self, setting: Game, budget: int = BUDGET) -> None:
        self.budget, self._rules = whole("budget", budget, 1, 10**9), setting.rules.copy()
        self._work = workspace(self.budget)

    def __call__(
        self, games: Array, seats: Any, *, defence: int = PERFECT, turns: Any = 0, budget: Any = None
    ) -> Array:
        """A `PROOF` for that seat of each game. It takes every card to be known."""
        questions, proofs = np.zeros(len(games), QUESTION), np.zeros(len(games), PROOF)
        questions["seat"], questions["defence"], questions["turns"] = seats, defence, turns
        questions["budget"] = self.budget if budget is None else budget
        prove(games, self._rules, questions, self._work, proofs)
        return proofs


def solve(env: Any, row: int = 0, *, budget: int = BUDGET) -> Solution:
    """Solve the game in a Wild Guess env, or one `row` of a batch, visiting at most `budget` positions.

    It must have two players, who have both used up their dealt piles. The game is left as it is.
    """
    setting = getattr(getattr(env, "unwrapped", env), "game", None)
    if not isinstance(setting, WildGuess):
        raise InputError(f"solve takes an env or a batch of Wild Guess; got {type(env).__name__}")
    require_two(setting, "solve")
    rows = np.array([whole("row", row, 0, len(setting.games) - 1)])
    game = setting.games[rows]
    if game["over"][0] or not game["guess_size"][0, :2].all():
        raise InputError("there is nothing to solve: the game is over, or was never dealt")
    if not in_endgame(game)[0]:
        raise InputError("some cards are still unknown: the endgame begins when both dealt piles are used up")
    verdict, turns, action, positions = Prover(setting, budget)(game, game["to_move"])[0].tolist()
    return Solution(_VERDICTS[verdict], turns or None, action if verdict == WON else None, positions)
