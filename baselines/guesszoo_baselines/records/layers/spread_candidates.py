"""The `spread_candidates` layer: like `candidates`, but for the `spread` mode, and in units of the table's spread.

It offers only the repeats and the steps from the median, so its agent never strays far from the table. Checkpoints
depend on the order and meaning of these features.
"""

import math
from typing import Any

import numpy as np

from guesszoo.compiled.jit import READY, Array, inline, kernel
from guesszoo.records.modes import KEEP, REPEAT
from guesszoo.records.numbers import LN10, digits_at, power_of_ten
from guesszoo.records.spread import FURTHEST_DEVIATION, STEPS
from guesszoo.records.state import FINISH, FIRST_BIAS, FIRST_ERROR, HISTORY
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest
from guesszoo_baselines.records.bots import median
from guesszoo_baselines.records.layers.candidates import rate, segment_starts, squash

_SEGMENTS = ("log_spread", "median_mantissa", "deviations", "sureness", "cards_used", "seat0_first_bias")
_OF_TABLE, _OF_NUMBER, _OF_RIVAL = 8, 13, 4  # features
_ROUND_STEPS = np.array([100.0, 50, 10, 5, 1])  # in units of the last digit that a step of the mode writes
_EQUAL = 5e-7  # in log10
# The logits of the steps from the hunch. Only in a first round is nothing else legal, and then the hunch is announced.
HUNCH_LOGITS = np.where(np.arange(REPEAT) == KEEP, -1e6, -2e6).astype(np.float32)


def feature_count(players: int) -> int:
    return _OF_TABLE + _OF_NUMBER + _OF_RIVAL * (players - 1)


@inline
def _roundness(digits: float, width: float) -> Any:
    """log10 of the roundest step of which `digits` is a multiple, over the `width` of a spread in the same units."""
    for step in _ROUND_STEPS:
        if abs(digits - np.rint(digits / step) * step) < 0.02:
            return math.log10(step / width)
    return -2.0


@inline
def _write_table(seen: Array, at: Array, spread: float, scratch: Array, out: Array) -> Any:
    """The features that all actions share. Returns the mean deviation, weighted by the seats' records."""
    roundness, trust, spare = scratch[0], scratch[1], scratch[2]
    count, cards = len(spare), max(seen[at[4]] * FINISH, 0.0)
    evidence = cards / (cards + 4)
    for seat in range(count):
        spare[seat] = seen[at[5] + HISTORY * seat + FIRST_BIAS]
    bias = median(spare)  # not the mean, since some may have bluffed
    for seat in range(count):
        spare[seat] = abs(seen[at[5] + HISTORY * seat + FIRST_ERROR]) + 1e-6
    error, trusted, weights = median(spare), 0.0, 0.0
    out[:_OF_TABLE] = 0
    for seat in range(count):
        deviation = seen[at[2] + seat]
        log = seen[at[1]] + deviation * spread
        unit = digits_at(log, spread)[1]
        digits = power_of_ten(log - unit)
        roundness[seat] = _roundness(digits, digits * LN10 * min(spread, 0.3)) * (abs(deviation) < FURTHEST_DEVIATION)
        trust[seat] = evidence * min(max(math.log(error / spare[seat]), -2.0), 2.0)
        weight = math.exp(2 * trust[seat])
        trusted, weights = trusted + weight * min(max(deviation, -3.0), 3.0), weights + weight
        out[0] += (min(abs(deviation), 4.0) - 1) / count
        out[1] += roundness[seat] / count
    out[2], out[3] = 2 * spread / (spread + 0.05) - 1, 2 * spread / (spread + 0.3) - 1
    out[4], out[5] = seen[at[3] + 2] - seen[at[3]], evidence
    out[6], out[7] = 2 * evidence * bias / error, 2 * evidence * squash(math.log(error / spread))
    return trusted / weights


@kernel
def _describe(observations: Array, orders: Array, at: Array, scratch: Array, features: Array) -> None:
    """`orders` lists each table's rivals from the lowest first estimate up."""
    roundness, trust, count = scratch[0], scratch[1], scratch.shape[1]
    for row in range(len(observations)):
        seen, shared = observations[row], features[row, 0]
        spread, middle, deviations = power_of_ten(seen[at[0]]), seen[at[1]], seen[at[2] : at[2] + count]
        trusted = _write_table(seen, at, spread, scratch, shared)
        for action in range(features.shape[1]):
            for place in range(_OF_TABLE):
                features[row, action, place] = shared[place]
            log = middle + spread * (deviations[action] if action < count else STEPS[action - count])
            digits, unit = digits_at(log, spread)
            if action < count:
                digits = power_of_ten(log - unit)
            else:
                log = math.log10(digits) + unit
            own, width = (log - middle) / spread, digits * LN10 * min(spread, 0.3)
            out = features[row, action, _OF_TABLE:]
            out[0], out[1], out[2] = 2 * squash(own / 2), 2 * squash(3 * own * spread), 2 * squash((own - trusted) / 2)
            out[3], out[4] = 2 * squash((own - deviations[0]) / 2), _roundness(digits, width)
            # People's second estimates gather on round numbers, so the side of the nearest one matters.
            coarse = int(width < 100) + int(width < 25)
            for place in range(2):
                step = _ROUND_STEPS[coarse + place]
                beyond = digits - np.rint(digits / step) * step
                out[5 + 2 * place], out[6 + 2 * place] = squash(12 * beyond / width), 2 * beyond / step
            out[9] = squash(math.log(_ROUND_STEPS[coarse] / width))
            out[10] = out[11] = out[12] = 0.0
            for seat in range(count):
                equal = abs(own - deviations[seat]) * spread < _EQUAL
                out[10] += equal * (seat > 0)
                out[11] += equal
            for place in range(count - 1):
                rival, of_rival = 1 + orders[row, place], out[_OF_NUMBER + _OF_RIVAL * place :]
                gap = own - deviations[rival]
                out[12] += math.copysign(0.5, gap) * (abs(gap) * spread >= _EQUAL)
                of_rival[0], of_rival[1] = 2 * squash(gap / 2), squash(8 * gap)
                of_rival[2], of_rival[3] = roundness[rival] / 2, trust[rival]


def describe_candidates(observations: Array) -> Array:
    """From a batch of second-round observations, `(batch, actions, features)` for the actions from REPEAT on."""
    players, at = segment_starts("spread", _SEGMENTS, observations.shape[1])
    orders = np.argsort(observations[:, at[2] + 1 :], axis=1, kind="stable")
    features = np.empty((len(observations), players + len(STEPS), feature_count(players)), np.float32)
    _describe(np.require(observations, np.float32, READY), orders, at, np.empty((3, players)), features)
    return features


class Layer(FirstLayer):
    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        logits = rate(describe_candidates, observations, rest)
        return np.hstack([np.tile(HUNCH_LOGITS, (len(logits), 1)), logits])
