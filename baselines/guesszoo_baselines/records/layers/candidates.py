"""The `candidates` layer: describes the number that each discrete action would write, by where it lies at the table.

The layers after it rate each number alike, so what they learn about one action holds for all. Checkpoints depend on
the order and meaning of these features.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from guesszoo.compiled.jit import READY, Array, inline, kernel
from guesszoo.records.game import Records
from guesszoo.records.layouts import observation_layouts
from guesszoo.records.modes import GRID, KEEP, REPEAT
from guesszoo.records.numbers import LN10, LOG_UNIT, rounded
from guesszoo.records.state import FINISH, HISTORY
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest
from guesszoo_baselines.records.bots import median

_SEGMENTS = ("first_estimates", "first_roundness", "hunch_mantissa", "sureness", "cards_used", "seat0_first_bias")
_BESIDE = 0.02  # in log10: the scale on which it matters who is just above whom
_EQUAL = 1e-5
_FACTORS = 10**GRID
_RATED_AT_ONCE = 128  # observations; their candidates then stay in the processor's cache
_SHARED = 16  # features, besides two for each rival


def feature_count(players: int) -> int:
    return _SHARED + 2 * (players - 1)


@inline
def squash(value: Any) -> Any:
    return value / (1 + abs(value))


@inline
def _sort(values: Array) -> None:
    for end in range(1, len(values)):
        for at in range(end, 0, -1):
            values[at - 1], values[at] = min(values[at - 1], values[at]), max(values[at - 1], values[at])


@inline
def _write_table(seen: Array, at: Array, scratch: Array, out: Array) -> tuple[float, float]:
    """The features that all actions share. Returns the median first estimate, and the spread around it."""
    count = len(scratch)
    middle = median(seen[at[0] : at[0] + count])
    spread, roundness = 0.0, 0.0
    for place in range(count):
        scratch[place] = abs(seen[at[0] + place] - middle)
        spread += min(scratch[place], 1.0) / count
        roundness += seen[at[1] + place] / count
    spread = (spread + median(scratch)) / 2 + _BESIDE
    for place in range(count):
        scratch[place] = seen[at[5] + HISTORY * place]
    cards = seen[at[4]] * FINISH
    out[0], out[1], out[2] = math.log(5 * spread), 2 * roundness - 1, seen[at[3] + 2] - seen[at[3]]
    out[3] = cards / (cards + 4)
    out[4] = 3 * out[3] * squash(2 * median(scratch))  # the median, since some may have bluffed
    return middle, spread


@kernel
def _describe(observations: Array, at: Array, scratch: Array, features: Array) -> None:
    count = len(scratch)
    for row in range(len(observations)):
        seen, shared = observations[row], features[row, 0]
        middle, spread = _write_table(seen, at, scratch, shared)
        mantissa, rivals = seen[at[2]], scratch[1:]
        hunch = math.exp(LN10 * mantissa)
        for place in range(count):
            scratch[place] = seen[at[0] + place]
        _sort(rivals)
        for action in range(REPEAT + count):
            out = features[row, action]
            for place in range(5):
                out[place] = shared[place]
            shift = GRID[action] if action < REPEAT else seen[at[0] + action - REPEAT]
            value = hunch * (_FACTORS[action] if action < REPEAT else math.exp(LN10 * shift))
            rough = int((mantissa + shift) / LOG_UNIT)
            _, log, roundness = rounded(value, rough, 1.0)
            if action < REPEAT and action != KEEP:
                shift = log * LOG_UNIT - mantissa
            out[5], out[6] = 2 * squash((shift - middle) / spread / 2), 2 * squash(3 * (shift - middle))
            out[7], out[8] = 2 * squash((shift - scratch[0]) / spread / 2), roundness / 3
            # People's second estimates gather on round numbers, so the side of the nearest one matters.
            for place, step in ((9, 100.0), (11, 50.0)):
                beyond = (log - rounded(value, rough, step)[1]) * LOG_UNIT
                out[place], out[place + 1] = squash(4 * beyond / _BESIDE), 2 * squash(beyond / spread)
            out[13] = 2 * ((log * LOG_UNIT) % 1.0) - 1
            out[14] = out[15] = 0.0
            for place in range(count - 1):
                gap = shift - rivals[place]
                out[14] += abs(gap) < _EQUAL
                out[15] += (int(gap > _EQUAL) - int(gap < -_EQUAL)) / 2
                out[_SHARED + 2 * place] = 2 * squash(gap / spread / 2)
                out[_SHARED + 2 * place + 1] = squash(gap / _BESIDE)


@functools.cache
def segment_starts(view: str, segments: tuple[str, ...], size: int) -> tuple[int, Array]:
    """The number of players whose observations have this size, and where each of the segments starts in them."""
    for players in Records.player_counts:
        if (layout := observation_layouts(players)[view]).size == size:
            return players, np.array([layout.slices[name].start for name in segments])
    raise ValueError(f"no table of Records has {view} observations of {size} values")


def describe_candidates(observations: Array) -> Array:
    """From a batch of second-round observations, `(batch, actions, features)`."""
    players, at = segment_starts("discrete", _SEGMENTS, observations.shape[1])
    features = np.empty((len(observations), REPEAT + players, feature_count(players)), np.float32)
    _describe(np.require(observations, np.float32, READY), at, np.empty(players, np.float32), features)
    return features


def rate(describe: Callable[[Array], Array], observations: Array, rest: Rest) -> Array:
    """A logit for each candidate that `describe` gives."""
    logits = []
    for at in range(0, max(len(observations), 1), _RATED_AT_ONCE):
        features = describe(observations[at : at + _RATED_AT_ONCE])
        logits.append(rest(features.reshape(-1, features.shape[2])).reshape(features.shape[:2]))
    return np.concatenate(logits)


class Layer(FirstLayer):
    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        return rate(describe_candidates, observations, rest)
