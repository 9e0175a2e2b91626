"""The positions of Wild Guess, all at tables of two. Every worth is exact."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.game import Game
from guesszoo.wild_guess.deck import CALLS
from guesszoo.wild_guess.game import WildGuess
from guesszoo.wild_guess.rules import play
from guesszoo_baselines.wild_guess.endgame import Prover, in_endgame
from guesszoo_baselines.wild_guess.planner import Planner
from guesszoo_baselines.wild_guess.proof import LOST, WON, right_and_wrong
from guesszoo_evaluation.positions.examiner import Examiner, Topic, Worths

_BUDGET = 2000  # positions for one proof, which keeps the wins within reach of some thought
_LEAST_GAP = 0.08  # between the likeliest call and the least likely
_FEWEST_UNSEEN = 3  # in the own pile; nearer to the endgame, a miss may be better than a hit
_STARTS = {"memory": range(30, 40), "counting": range(10, 22), "planned miss": range(30, 31)}


@kernel
def _hit_and_miss(games: Array, rules: Array) -> bool:
    """Plays a right call in the first of two like games and a wrong one in the second. Returns whether one is wrong."""
    right, wrong = right_and_wrong(games[0], rules[0])
    play(games[0], rules[0], right)
    if wrong >= 0:
        play(games[1], rules[0], wrong)
    return wrong >= 0


class WildGuessExaminer(Examiner):
    version = 1
    clock = "turns"
    references = ("counter", "random")
    topics = tuple(
        Topic(skill, scenario, _STARTS[skill])
        for scenario in ("counter_2", "planner_2")
        for skill in ("memory", "counting", "memory", "planned miss")
    )

    def appraise(self, topic: Topic, setting: Game, history: Sequence[Array], seat: int, seed: int) -> Worths | None:
        self._table.games[:] = history[-1]
        (full,), (mask,) = self._table.observe(np.zeros(1, np.int64), np.array([seat]), "full")
        by_call = self._chances(full, mask, seat) if topic.skill == "counting" else self._wins(seat, topic.skill)
        if by_call is None:
            return None
        worths = {float(call): float(by_call[call]) for call in np.flatnonzero(mask)}
        best, least = max(worths, key=worths.__getitem__), min(worths.values())
        return Worths(worths.__getitem__, best, least) if worths[best] - least >= _LEAST_GAP else None

    def name_answer(self, answer: float) -> str:
        return CALLS[int(answer)]

    @cached_property
    def _table(self) -> WildGuess:
        return WildGuess(num_players=2)

    @cached_property
    def _prove(self) -> Prover:
        return Prover(self._table, _BUDGET)

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self._table, 0)

    def _chances(self, full: Array, mask: Array, seat: int) -> Array | None:
        """By call, the chance that it is right for a card that has not been seen.

        A less likely call can be the better one if its cards pass on more. Such decisions are left out.
        """
        game = self._table.games[0]
        if not game["bottom"][seat] or game["guess_size"][seat] <= _FEWEST_UNSEEN:
            return None
        unseen = full[self._table.layouts["full"].slices["unseen_kinds"]].astype(np.int64)
        right = self._table.rules[0]["right_calls"][1 : len(unseen) + 1, None] >> np.arange(len(CALLS)) & 1
        chances: Array = unseen @ right / unseen.sum()
        calls, gains = np.flatnonzero(mask), self._planner.action_values(full[None], np.zeros(1, np.uint64))[0]
        return chances if chances[calls[gains[calls].argmax()]] == chances[calls].max() else None

    def _wins(self, seat: int, skill: str) -> Array | None:
        """By call, 1 for a proven win and 0 for a proven loss, if only a hit wins or if only a miss does."""
        games, rules, by_hitting = self._table.games, self._table.rules, skill == "memory"
        if not in_endgame(games)[0] or (by_hitting and games["peek"][0, seat]):  # a card in sight tests no memory
            return None
        after = games.repeat(2)
        if not _hit_and_miss(after, rules):
            return None
        winning, losing = (after[:1], after[1:]) if by_hitting else (after[1:], after[:1])
        if self._prove(winning, seat)["verdict"][0] != WON or self._prove(losing, seat)["verdict"][0] != LOST:
            return None
        hits = rules[0]["right_calls"][after["card"][0, seat]] >> np.arange(len(CALLS)) & 1
        return np.asarray(hits == by_hitting)
