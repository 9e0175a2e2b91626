"""The bots of Records that play for a place, not for accuracy."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from guesszoo.game import Game
from guesszoo.jit import Array, Record, inline, kernel
from guesszoo.options import number
from guesszoo.records.modes import REACH
from guesszoo.records.numbers import LN10
from guesszoo.records.state import HISTORY, LAST_FIRST, LAST_SECOND, MAX_PLAYERS
from guesszoo_baselines.agent import grown
from guesszoo_baselines.records.bayes import Bayes
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, median, to_action
from guesszoo_baselines.records.posterior import cards_used, posterior

# A rival's move is taken to be linear in three cues, with weights that a Kalman filter learns card by card.
# The cues: the table's median less its own number, the table's mean less that median, and 1.
_CUES = 3
HABITS = np.dtype(
    [
        ("weights", "f4", (MAX_PLAYERS, _CUES)),  # by place from the observer on
        ("doubt", "f4", (MAX_PLAYERS, _CUES, _CUES)),  # their covariance, in units of the noise's variance
        ("squares", "f4", (MAX_PLAYERS,)),  # the summed squares of that noise
        ("lessons", "f4"),  # how many cards that sum stands for
        ("cards", "f4"),  # `cards_used` at the last lesson
    ],
    align=True,
)
_STRANGERS = np.zeros((), HABITS)
_STRANGERS["weights"], _STRANGERS["doubt"] = (0.7, 0.2, 0.02), np.diag([8, 8, 0.5])
_STRANGERS["squares"], _STRANGERS["lessons"] = 0.1**2, 1

# Each candidate number is tried against each possible answer. Both are in SDs from the posterior's mean.
_CANDIDATES = np.linspace(-1.3, 1.1, 17)
_ANSWERS = np.array([NormalDist().inv_cdf((i + 0.5) / 24) for i in range(24)])
_PAIRS = len(_CANDIDATES) * len(_ANSWERS)
WORK = np.dtype(
    [
        ("first", "f4", (MAX_PLAYERS,)),
        ("cues", "f4", (_CUES,)),
        ("gain", "f4", (_CUES,)),
        ("answer", "f4", (len(_ANSWERS),)),
        # By pair: the range in which a rival is closer, and the chances that none is, and that exactly one is.
        *[(name, "f4", (_PAIRS,)) for name in ("low", "high", "none", "one")],
    ],
    align=True,
)
_ONE, _HALF = np.float32(1), np.float32(0.5)
_BLUR = 0.06  # in SDs; smooths over the gaps between the possible answers


@inline
def _centres(first: Array) -> tuple[float, float]:
    total = 0.0
    for estimate in first:
        total += estimate
    return median(first), total / len(first)


@inline
def _predict(habits: Record, work: Record, place: int, middle: float, mean: float) -> tuple[float, float]:
    """Where a rival will land, and the variance of that in units of its noise's. Leaves `work.gain` for `_learn`."""
    work.cues[0], work.cues[1], work.cues[2] = middle - work.first[place], mean - middle, 1.0
    landing, variance = 0.0 + work.first[place], 1.0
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
    for place in range(1, model.num_players):
        landing, variance = _predict(habits, work, place, middle, mean)
        surprise = observation[model.seat0_first_bias + HISTORY * place + LAST_SECOND] - landing
        habits.squares[place] += surprise * surprise / variance
        for i in range(_CUES):
            habits.weights[place, i] += work.gain[i] * surprise / variance
            for j in range(_CUES):
                habits.doubt[place, i, j] -= work.gain[i] * work.gain[j] / variance
    habits.lessons += 1


@inline
def _share_below(z: Any) -> Any:
    """The distribution function of Student's t with two degrees of freedom, less a half and rescaled."""
    return _HALF * z / np.sqrt(_ONE + z * z)


@inline
def _best_shift(habits: Record, work: Record, model: Record, observation: Array) -> float:
    centre, variance = posterior(model, observation)
    spread = min(max(math.sqrt(variance), 1e-4), 1.0)
    # Places go by plain distance, so from here on numbers are plain, in units of the posterior's centre.
    for i in range(len(_ANSWERS)):
        work.answer[i] = math.exp(LN10 * spread * _ANSWERS[i])
    for candidate in range(len(_CANDIDATES)):
        own = np.float32(math.exp(LN10 * spread * _CANDIDATES[candidate]))
        for i in range(len(_ANSWERS)):
            pair, mirrored = candidate * len(_ANSWERS) + i, work.answer[i] + work.answer[i] - own
            work.low[pair], work.high[pair] = min(own, mirrored), max(own, mirrored)
            work.none[pair], work.one[pair] = 1.0, 0.0
    for place in range(model.num_players):
        work.first[place] = observation[model.first_estimates + place]
    middle, mean = _centres(work.first[: model.num_players])
    for place in range(1, model.num_players):
        landing, doubt = _predict(habits, work, place, middle, mean)
        width = LN10 * math.sqrt(doubt * habits.squares[place] / habits.lessons + (_BLUR * spread) ** 2)
        plain = np.float32(math.exp(LN10 * (landing - centre)))
        per_width = np.float32(1 / (plain * width))
        for pair in range(_PAIRS):
            closer = _share_below((work.high[pair] - plain) * per_width)
            closer -= _share_below((work.low[pair] - plain) * per_width)
            work.one[pair] += (work.none[pair] - work.one[pair]) * closer
            work.none[pair] *= _ONE - closer
    best, most = 0.0, -1.0
    for candidate in range(len(_CANDIDATES)):
        extra_spaces = np.float32(0)
        for pair in range(candidate * len(_ANSWERS), (candidate + 1) * len(_ANSWERS)):
            extra_spaces += work.none[pair] + work.none[pair] + work.one[pair]
        if extra_spaces > most:
            best, most = _CANDIDATES[candidate], float(extra_spaces)
    return centre + spread * best


@kernel
def _choose(
    observations: Array, ids: Array, models: Array, memory: Array, works: Array, opening: float, actions: Array
) -> None:
    for row in range(len(actions)):
        observation, habits = observations[row], memory[ids[row]]
        actions[row] = opening
        if observation[SECOND_ROUND_AT]:
            cards = cards_used(models[0], observation)
            if cards > habits.cards:
                habits.cards = cards
                _learn(habits, works[0], models[0], observation)
            actions[row] = to_action(_best_shift(habits, works[0], models[0], observation))


class Tactician(Bayes):
    """Picks the number that moves furthest on average, given the posterior and where each rival tends to land."""

    def __init__(self, setting: Game, seed: int | None, *, seat: int | None = None) -> None:
        super().__init__(setting, seed, seat=seat)
        self._memory = np.zeros(0, HABITS)
        self._works = np.zeros(1, WORK)
        self._opening = 0.0

    def forget(self, ids: Array) -> None:
        self._memory = grown(self._memory, ids)
        self._memory[ids] = _STRANGERS

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        actions = np.empty(len(ids), np.float32)
        _choose(observations, ids, self._models, self._memory, self._works, self._opening, actions)
        return actions


class Bluffer(Tactician):
    """Announces `factor` times its hunch to lead the others astray, and then revises like `tactician`."""

    def __init__(self, setting: Game, seed: int | None, *, factor: float = 0.03, seat: int | None = None) -> None:
        super().__init__(setting, seed, seat=seat)
        self._opening = math.log10(number("factor", factor, 10**-REACH, 10**REACH)) / REACH
