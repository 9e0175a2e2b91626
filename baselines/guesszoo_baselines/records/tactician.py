"""The bots of Records that play for a place, not for accuracy."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.records.modes import REACH
from guesszoo.records.numbers import LN10
from guesszoo.records.state import HISTORY, LAST_FIRST, LAST_SECOND, MAX_PLAYERS
from guesszoo_baselines.records.bayes import Bayes
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, median, to_action
from guesszoo_baselines.records.posterior import MODEL, cards_used, posterior

# A rival's move is taken to be linear in four cues, with weights that a Kalman filter learns card by card.
# The cues: the table's median less its own number, the table's mean and the posterior's less that median, and 1.
_CUES = 4
HABITS = np.dtype(
    [
        ("weights", "f4", (MAX_PLAYERS, _CUES)),  # by place from the observer on
        ("doubt", "f4", (MAX_PLAYERS, _CUES, _CUES)),  # their covariance, in units of the noise's variance
        ("squares", "f4", (MAX_PLAYERS,)),  # the summed squares of that noise
        ("lessons", "f4"),  # how many cards that sum stands for
        ("together", "f4"),  # this over `in_all` is the correlation between the rivals' noises
        ("in_all", "f4"),
        ("cards", "f4"),  # `cards_used` at the last revision
        ("centre", "f4"),  # the posterior's mean then, less the own first estimate
    ],
    align=True,
)
_STRANGERS = np.zeros((), HABITS)
_STRANGERS["weights"], _STRANGERS["doubt"] = (0.7, 0.1, 0.2, 0.02), np.diag([15, 30, 30, 2])
_STRANGERS["squares"], _STRANGERS["lessons"] = 0.05**2, 1
_STRANGERS["together"], _STRANGERS["in_all"] = 0.003, 0.01

# The candidates are a grid, in SDs from the posterior's mean, and a number just either side of each rival.
_GRID = np.linspace(-1.2, 1.0, 12)
_SIDE = 1.5  # in SDs of where the rival lands
_DRAWS = 32
_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / _DRAWS) for i in range(_DRAWS)])
# A lattice of normal draws: row 0 is the noise that rivals share, the others are their own.
_NOISE = np.array(
    [_QUANTILES[(np.arange(_DRAWS) * step + step // 2) % _DRAWS] for step in (1, 7, 13, 19, 23, 27)], "f4"
)
WORK = np.dtype(
    [
        ("first", "f4", (MAX_PLAYERS,)),
        ("cues", "f4", (_CUES,)),
        ("gain", "f4", (_CUES,)),
        ("candidates", "f4", (len(_GRID) + 2 * MAX_PLAYERS,)),
        ("expected", "f4", (MAX_PLAYERS,)),  # by rival, counting those who move as one once
        ("landings", "f4", (MAX_PLAYERS, _DRAWS)),
        # By draw: the quantiles of the answer beyond which one rival, or two, would be closer than a candidate.
        *[(name, "f4", (_DRAWS,)) for name in ("above", "far_above", "below", "far_below")],
    ],
    align=True,
)
_SETTINGS = np.dtype([("model", MODEL), ("work", WORK), ("opening", "f8")], align=True)
_ONE, _HALF = np.float32(1), np.float32(0.5)
_BREADTH = 1.8  # matches the quartiles of that t distribution to those of the answers
_SAME = 0.003  # in log10: what rounding to three digits can do
_FAR = 0.3  # in log10; a rival this far from the median has much more room for whims
_FADE = 0.8  # the first cards' surprises come from not knowing a rival yet


@inline
def _centres(first: Array) -> tuple[float, float]:
    total = 0.0
    for estimate in first:
        total += estimate
    return median(first), total / len(first)


@inline
def _predict(
    habits: Record, work: Record, place: int, middle: float, mean: float, centre: float
) -> tuple[float, float]:
    """Where a rival will land, and the variance of that in units of its noise's. Leaves `work.gain` for `_learn`."""
    gap = middle - work.first[place]
    work.cues[0], work.cues[1], work.cues[2], work.cues[3] = gap, mean - middle, centre - middle, 1.0
    landing, variance = 0.0 + work.first[place], 0.5 + (gap / _FAR) ** 2
    for i in range(_CUES):
        work.gain[i] = 0.0
        for j in range(_CUES):
            work.gain[i] += habits.doubt[place, i, j] * work.cues[j]
        landing += habits.weights[place, i] * work.cues[i]
        variance += work.gain[i] * work.cues[i]
    return landing, variance


@inline
def _learn(habits: Record, work: Record, model: Record, observation: Array) -> None:
    """Take in how the rivals revised on the last card."""
    for place in range(model.num_players):
        work.first[place] = observation[model.seat0_first_bias + HISTORY * place + LAST_FIRST]
    middle, mean = _centres(work.first[: model.num_players])
    total = squares = 0.0
    for place in range(1, model.num_players):
        landing, variance = _predict(habits, work, place, middle, mean, work.first[0] + habits.centre)
        surprise = observation[model.seat0_first_bias + HISTORY * place + LAST_SECOND] - landing
        habits.squares[place] = _FADE * habits.squares[place] + surprise * surprise / variance
        total, squares = total + surprise, squares + surprise * surprise
        for i in range(_CUES):
            habits.weights[place, i] += work.gain[i] * surprise / variance
            for j in range(_CUES):
                habits.doubt[place, i, j] -= work.gain[i] * work.gain[j] / variance
    habits.lessons = _FADE * habits.lessons + 1
    habits.together += (total * total - squares) / max(model.num_players - 2, 1)
    habits.in_all += squares


@inline
def _tied_before(work: Record, model: Record, observation: Array, place: int) -> bool:
    """Whether a rival tied with an earlier one last time and should again. Then they take one place between them."""
    last = model.seat0_first_bias + LAST_SECOND
    for other in range(1, place):
        tied = abs(observation[last + HISTORY * place] - observation[last + HISTORY * other]) < _SAME
        if tied and abs(work.expected[place] - work.expected[other]) < 10 * _SAME:
            return True
    return False


@inline
def _foresee(habits: Record, work: Record, model: Record, observation: Array, centre: float) -> int:
    """Draw where the rivals land, as multiples of the centre, and add candidates. Returns how many rivals count."""
    for place in range(model.num_players):
        work.first[place] = observation[model.first_estimates + place]
    middle, mean = _centres(work.first[: model.num_players])
    alike = min(max(habits.together / habits.in_all, 0.0), 1.0)
    rivals = 0
    for place in range(1, model.num_players):
        landing, doubt = _predict(habits, work, place, middle, mean, centre)
        work.expected[place] = landing
        if _tied_before(work, model, observation, place):
            continue
        width = min(math.sqrt(doubt * habits.squares[place] / habits.lessons) + _SAME, 1.0)
        work.candidates[len(_GRID) + 2 * rivals] = landing - _SIDE * width
        work.candidates[len(_GRID) + 2 * rivals + 1] = landing + _SIDE * width
        plain = np.float32(math.exp(LN10 * (landing - centre)))
        shared, own = np.float32(LN10 * width * math.sqrt(alike)), np.float32(LN10 * width * math.sqrt(1 - alike))
        for i in range(_DRAWS):
            noise = shared * _NOISE[0, i] + own * _NOISE[place, i]
            work.landings[rivals, i] = plain * (noise + np.sqrt(_ONE + noise * noise))  # about exp(noise)
        rivals += 1
    return rivals


@inline
def _extra_spaces(work: Record, rivals: int, own: Any, breadth: Any) -> float:
    """Twice the chance of being closest plus twice that of being among the closest two, summed over the draws."""
    for i in range(_DRAWS):
        work.above[i] = work.far_above[i] = _ONE
        work.below[i] = work.far_below[i] = -_ONE
    for rival in range(rivals):
        for i in range(_DRAWS):
            # Places go by plain distance, so a rival is closer once the answer lies past the halfway point.
            halfway = _HALF * (own + work.landings[rival, i])
            # Its quantile, from -1 to 1, under a log-Student-t with two degrees of freedom.
            quantile = (halfway - _ONE) / np.sqrt(breadth * halfway + (halfway - _ONE) * (halfway - _ONE))
            above = quantile if halfway > own else _ONE
            below = -_ONE if halfway > own else quantile
            work.far_above[i] = min(work.far_above[i], max(work.above[i], above))
            work.far_below[i] = max(work.far_below[i], min(work.below[i], below))
            work.above[i], work.below[i] = min(work.above[i], above), max(work.below[i], below)
    total = np.float32(0)
    for i in range(_DRAWS):
        total += work.above[i] - work.below[i] + work.far_above[i] - work.far_below[i]
    return float(total)


@inline
def _best_shift(habits: Record, work: Record, model: Record, observation: Array) -> float:
    centre, variance = posterior(model, observation)
    habits.centre = centre - observation[model.first_estimates]
    for i in range(len(_GRID)):
        work.candidates[i] = centre + math.sqrt(variance) * _GRID[i]
    rivals = _foresee(habits, work, model, observation, centre)
    best, most = centre, -1.0
    for shift in work.candidates[: len(_GRID) + 2 * rivals]:
        own = np.float32(math.exp(LN10 * (shift - centre)))
        spaces = _extra_spaces(work, rivals, own, np.float32(_BREADTH * LN10 * LN10 * variance))
        if spaces > most:
            best, most = shift, spaces
    return best


@kernel
def _choose(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array, memory: Array) -> None:
    own = settings[0]
    for row in range(len(actions)):
        observation, habits = observations[row], memory[row]
        actions[row] = own.opening
        if observation[SECOND_ROUND_AT]:
            cards = cards_used(own.model, observation)
            if cards > habits.cards:
                habits.cards = cards
                _learn(habits, own.work, own.model, observation)
            actions[row] = to_action(_best_shift(habits, own.work, own.model, observation))


class Tactician(Bayes):
    """Picks the number that moves furthest on average, given the posterior and where each rival tends to land."""

    kernel = staticmethod(_choose)
    settings = np.zeros(1, _SETTINGS)
    memory = _STRANGERS


class Bluffer(Tactician):
    """Announces `factor` times its hunch to lead the others astray, and then revises like `tactician`."""

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 0.03, seat: int | None = None) -> None:
        super().__init__(setting, seed, seat=seat)
        self.settings["opening"] = math.log10(number("factor", factor, 10**-REACH, 10**REACH)) / REACH
