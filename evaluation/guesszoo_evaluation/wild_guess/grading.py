"""What grading needs of Wild Guess: the solver's verdicts."""

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo_baselines.wild_guess import proof
from guesszoo_baselines.wild_guess.endgame import BUDGET, Prover, in_endgame, require_two
from guesszoo_evaluation.judge import DRAWN, LOST, TOO_EARLY, UNSOLVED, WON, Judge

_HURRIED_BUDGET = 10_000
_VERDICTS = {proof.UNSOLVED: UNSOLVED, proof.WON: WON, proof.LOST: LOST, proof.DRAWN: DRAWN}


class WildGuessJudge(Judge):
    perfect_player = "solver"

    def __init__(self, setting: Game, budget: int | None = None) -> None:
        require_two(setting, "grading")
        self._prove = Prover(setting, BUDGET if budget is None else budget)

    def __call__(self, game: Game, rows: Array, seats: Array, hurry: Array) -> Array:
        verdicts = np.full(len(rows), TOO_EARLY)
        known = (in_endgame(game.games) | (game.games["over"] != 0))[rows]
        if known.any():
            budgets = np.where(hurry[known], min(_HURRIED_BUDGET, self._prove.budget), self._prove.budget)
            proofs = self._prove(game.games[rows[known]], seats[known], budget=budgets)
            verdicts[known] = [_VERDICTS[verdict] for verdict in proofs["verdict"].tolist()]
        return verdicts


JUDGE = WildGuessJudge
