"""How likely a hunch is under a knowledge model. The noise and the sureness are counted in draws from the model."""

import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.game import Carried
from guesszoo.records.game import Records
from guesszoo.records.hunches import draw_error
from guesszoo.records.knowledge import CARRIED, carried_knowledge
from guesszoo.records.numbers import same
from guesszoo.records.state import UNKNOWN
from guesszoo.seeds import spread

# A seat's skill, and how hard a question is, are normal numbers. Each is summed over a few values, with these weights.
SKILLS = 3
_SKILL_VALUES, SKILL_WEIGHTS = hermegauss(SKILLS)
_HARDNESSES, HARDNESS_WEIGHTS = hermegauss(7)

_DRAWS, _BINS = 40_000, 256  # for each spread
_SMALL = 1e-3  # the scale of the draws, at which none reaches the limit on errors
_UNSEEN = 0.01  # the count for a bin that no draw fell into
# Each share of the model rounds the three leading digits to a multiple of this. A prompt shows five of the others.
_STEPS = {"one_digit": 100, "halves": 50, "two_digits": 10, "three_digits": 1}
_UNROUNDED = 0.01


@inline
def _bin_of(error: float) -> Any:
    """From 0 to `_BINS`, for an error in units of the seat's scale. The bins widen toward the tails."""
    return (1 + error / (1 + abs(error))) * (_BINS / 2)


@kernel
def _count_errors(games: Array, rules: Array, keys: Array, counts: Array) -> None:
    for key in keys:
        error, sureness = draw_error(games[0], rules[0], 0, key)
        counts[sureness, 1 + int(_bin_of(error / _SMALL))] += 1


@kernel
def _add_chances(below: Array, ranges: Array, middle: float, step: float, scale: float, chances: Array) -> None:
    """By centre of a `Grid` and by spread, the chance that the centre plus a seat's own noise falls into the ranges."""
    for piece in range(len(ranges)):
        for at in range(len(chances)):
            centre = middle + step * (at - len(chances) // 2)
            for end in range(2):
                place = _bin_of((ranges[piece, end] - centre) / scale)
                whole, share = int(place), ranges[piece, 2] * (2 * end - 1)
                lower, upper = share * (whole + 1 - place), share * (place - whole)
                for each in range(below.shape[1]):
                    chances[at, each] += lower * below[whole, each] + upper * below[whole + 1, each]


@functools.cache
def _noise(parameters: tuple[tuple[str, float], ...]) -> Array:
    """By sureness, edge of a bin and spread: the share of draws with that sureness and an error below that edge."""
    model = dict(parameters)
    table = Records(questions="v0", knowledge=model | {"scale": _SMALL, "bias": 0})
    table.rules["bias_sd"] = table.rules["question_sd"] = table.rules["exact"] = 0  # these are put in by the callers
    spreads = np.add.outer(model["skill_sd"] * _SKILL_VALUES, model["question_sd"] * _HARDNESSES).ravel()
    counts = np.full((len(spreads), UNKNOWN + 1, _BINS + 1), _UNSEEN)
    for each, skill in enumerate(spreads):
        table.games["skill"] = skill
        _count_errors(table.games, table.rules, spread(each, _DRAWS), counts[each])
    return np.ascontiguousarray(counts.cumsum(axis=2).transpose(1, 2, 0) / _DRAWS)


class Grid(NamedTuple):
    middle: float
    step: float
    reach: int  # in steps, on each side

    def points(self) -> Array:
        return self.middle + self.step * np.arange(-self.reach, self.reach + 1)


def guesser(knowledge: Mapping[str, Any], carried: Carried) -> "Guesser":
    """The same one for all seats that know as much, since it keeps its latest results."""
    own = carried_knowledge(knowledge, carried.get("knowledge", {}))
    return _guesser(tuple((key, value[0] if key in CARRIED else value) for key, value in own.items()))


@functools.cache
def _guesser(parameters: tuple[tuple[str, float], ...]) -> "Guesser":
    return Guesser(dict(parameters))


class Guesser:
    """One seat's knowledge. All numbers but hunches and answers are in log10."""

    def __init__(self, knowledge: Mapping[str, float]) -> None:
        self.bias, self._scale = knowledge["bias"], knowledge["scale"]
        self._exact = knowledge["exact"]
        self._shares = {step: knowledge[name] for name, step in _STEPS.items()}
        self._unrounded = max(1 - sum(self._shares.values()), 0.0)
        by_sureness = _noise(tuple((key, value) for key, value in knowledge.items() if key not in CARRIED))
        self._below = dict(enumerate(by_sureness)) | {None: by_sureness.sum(axis=0)}
        self.sureness_shares = by_sureness[:, -1] @ np.outer(SKILL_WEIGHTS, HARDNESS_WEIGHTS).ravel()
        self._ranges = functools.lru_cache(maxsize=8192)(self._rounded_from)
        self.chances = functools.lru_cache(maxsize=32)(self._chances)

    def _chances(self, hunch: float, sureness: int | None, centres: Grid, answer: float | None) -> Array:
        """The chance of this hunch and sureness, by the table's centre (the answer plus its bias), skill and hardness.

        A rival's `sureness` is `None`. Without an `answer`, it is taken not to be the hunch itself.
        """
        below = self._below[sureness]
        chances = np.zeros((2 * centres.reach + 1, below.shape[1]))
        _add_chances(below, self._ranges(hunch), centres.middle, centres.step, self._scale, chances)
        if answer is not None and same(answer, hunch):
            chances += self._exact * below[-1]
        return chances.reshape(-1, SKILLS, len(_HARDNESSES))

    def _rounded_from(self, hunch: float) -> Array:
        """Each range of numbers that may be written as this hunch, less the seat's bias, and how often it is."""
        mantissa, exponent = f"{hunch:.11e}".split("e")
        digits = round(100 * float(mantissa), 9)
        shares = {step: share for step, share in self._shares.items() if share and digits % step == 0}
        ranges = []
        for step, share in (shares | {_UNROUNDED: self._unrounded}).items():
            ends = digits - step / (20 if digits == 100 else 2), digits + step / 2  # below 100, steps are finer
            ranges.append(
                [*(math.log10(end) + int(exponent) - 2 - self.bias for end in ends), share * (1 - self._exact)]
            )
        return np.array(ranges)
