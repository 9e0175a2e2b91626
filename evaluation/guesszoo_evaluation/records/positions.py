"""The positions of Records: second estimates at tables of four. A number's worth is its expected points."""

import functools
from collections.abc import Sequence

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.game import Game
from guesszoo.records.rules import score
from guesszoo.records.state import SECOND_ROUND
from guesszoo.records.text import show_number
from guesszoo_baselines.games import find_scenario
from guesszoo_evaluation.positions.examiner import Examiner, Topic, Worths
from guesszoo_evaluation.records.posterior import SEATS, Posterior, write_numbers

_SKILLS = {
    "people": "crowd",
    "expert": "expert",
    "liar": "liar",
    "overestimators": "bias",
    "tight": "tight",
    "turncoat": "turncoat",
    "wary_4": "crowd",
    "novice": "expert",
    "unbiased": "bias",
}
# As in the suite, half of the positions are at tables with a first round.
_ONCE_MORE = ("liar", "turncoat", "wary_4")
_CARDS = range(4, 12)  # scored before the position; the same in all scenarios, so that it tells nothing about them
_TRIED = 16  # numbers of each kind, in the search for the best


@kernel
def _mean_points(answers: Array, seconds: Array, number: float, estimates: Array, points: Array) -> float:
    total = 0
    for world in range(len(answers)):
        estimates[0] = number
        for rival in range(1, SEATS):
            estimates[rival] = seconds[world, rival - 1]
        score(estimates, SEATS, answers[world], points)
        total += points[0]
    return total / len(answers)


def _worth(answers: Array, seconds: Array, number: float) -> float:
    return _mean_points(answers, seconds, float(number), np.empty(SEATS), np.empty(SEATS, np.int64))


def _commonest(values: Array) -> list[float]:
    distinct, counts = np.unique(values, return_counts=True)
    return list(distinct[np.argsort(-counts, kind="stable")[:_TRIED]])


@functools.cache
def _posterior(honest: bool) -> Posterior:
    scenarios = [find_scenario("records", name) for name in _SKILLS]
    return Posterior([each for each in scenarios if each.options.get("honest", False) == honest])


class RecordsExaminer(Examiner):
    version = 1
    clock = "cards_used"
    references = ("median", "skeptic", "random")
    topics = tuple(Topic(_SKILLS[scenario], scenario, _CARDS) for scenario in (*_SKILLS, *_ONCE_MORE))

    def appraise(self, topic: Topic, setting: Game, history: Sequence[Array], seat: int, seed: int) -> Worths | None:
        if history[-1]["round"][0] != SECOND_ROUND:
            return None
        answers, seconds = _posterior(setting.options["honest"]).worlds(history, seat, seed)
        worth = functools.partial(_worth, answers, seconds)
        # The worth peaks where a number may be exactly right, and where it may share a place with a rival's.
        evenly = np.quantile(answers, np.linspace(0.1, 0.9, _TRIED), method="lower")
        tried = {float(f"{number:.12g}") for number in (*evenly, *_commonest(answers), *_commonest(seconds))}
        return Worths(worth, max(sorted(tried), key=worth), least=1.0)

    def name_answer(self, answer: float) -> str:
        return show_number(answer)

    def answers(self, game: Game, rows: Array, seats: Array, actions: Array) -> Array:
        numbers = np.empty(len(rows))
        write_numbers(game.games, game.rules, rows, seats, actions, numbers)
        return numbers
