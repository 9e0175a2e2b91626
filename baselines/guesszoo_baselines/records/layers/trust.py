"""The `trust` layer, which goes before and after the rest of a Records network with discrete actions.

Before, it describes the own seat and then the rivals, sorted by their first estimates. Distances are in a unit that
shrinks at a tight table, so what is learned about wild guesses holds for years too.

After, it reads the network's outputs as a logit for each action, a weight for each seat's number, and a few more
figures. The weighted mean of the numbers, shifted, is the centre of a peak: each logit falls with its action's distance
from that centre. Checkpoints depend on the order and meaning of the features and outputs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import READY, Array, inline, kernel
from guesszoo.records.modes import GRID, REPEAT
from guesszoo.records.state import (
    FINISH,
    FIRST_BIAS,
    FIRST_ERROR,
    HISTORY,
    HUNCH_BIAS,
    HUNCH_ERROR,
    LAST_FIRST,
    LAST_HUNCH,
    LAST_SECOND,
    MOVED,
    SECOND_BIAS,
    SECOND_ERROR,
)
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest
from guesszoo_baselines.records.bots import SECOND_ROUND_AT
from guesszoo_baselines.records.layers.candidates import segment_starts

_SEGMENTS = (
    "cards_used", "sureness", "hunch_mantissa", "hunch_bias", "first_estimates", "first_roundness", "seat0_first_bias"
)  # fmt: skip
_CARDS, _SURENESS, _MANTISSA, _HUNCHES, _FIRSTS, _ROUNDNESS, _RECORDS = range(len(_SEGMENTS))
_SHARED, _EACH = 12, 10  # features of the table, and of each seat
_WIDEST, _NARROWEST = 0.3, 0.003  # the unit, in log10
_AT_ONCE = 1024  # observations; all layers' values then stay in the processor's cache
_GRID = GRID.astype(np.float32)
_ONE = np.float32(1)

# Rows of a table's cues. In the first three, column 0 is the own hunch and the rivals follow in sorted order.
NUMBER = 0  # the number, in units from the hunch
LEAN = 1  # how far that seat's numbers have lain from the own hunches on average, in units
RECORD = 2  # about the log of its mean error over that of the own hunches
REPEATS = 3  # where each repeat action lies, in units
TABLE = 4  # 1 / unit, and the log sharpness that an output of 0 stands for
# The outputs are the logits, a log weight for each seat, how much of each seat's lean to take off, and these three.
DISTRUST, SHIFT, SHARPNESS = -3, -2, -1  # how far a bad record lowers a log weight; in units; as a log
LEAN_GAIN, DISTRUST_GAIN = 0.3, 2.0  # on those outputs, so that all learn at a similar pace
SHARPEST = 5.0  # the log sharpness is cut off here, where the peak is already narrower than the grid
_DEEPEST = np.float32(40)  # a logit falls no further than this, since denormal chances are slow


class Described(NamedTuple):
    features: Array  # what the later layers see
    cues: Array  # what the peak is made from


def feature_count(players: int) -> int:
    return _SHARED + _EACH * players


def output_count(players: int) -> int:
    return REPEAT + 3 * players + 3


@inline
def _squash(value: Any) -> Any:
    """About linear for the usual few units, and at most 4."""
    return value / (_ONE + np.float32(0.25) * abs(value))


@inline
def _contrast(error: Any, own: Any, prior: Any) -> Any:
    """About `log(error / own)`, but from -2 to 2, and nearer to 0 the more the `prior` weighs."""
    return np.float32(2) * (error - own) / (error + own + prior + prior)


@inline
def _describe_table(seen: Array, at: Array, count: int, out: Array) -> tuple[Any, Any]:
    """Returns the unit, and the prior that tempers a record."""
    cards, second = np.float32(np.rint(seen[at[_CARDS]] * FINISH)), seen[SECOND_ROUND_AT]
    own_error, spread = seen[at[_HUNCHES] + HUNCH_ERROR], 0.0
    for place in range(1, count):
        spread += min(abs(seen[at[_FIRSTS] + place]), _WIDEST) / (count - 1)
    usual = (second * spread + cards * own_error) / (second + cards) if second + cards > 0 else _WIDEST
    unit = np.float32(min(max(3 * usual, _NARROWEST), _WIDEST))
    prior = unit / max(cards, _ONE)
    out[0], out[1], out[2] = 2 * second - 1, cards == 0, 3 * cards / (cards + 4) - 1.5
    out[3], out[4] = seen[at[_SURENESS] + 2] - seen[at[_SURENESS]], seen[at[_SURENESS] + 3]
    out[5], out[6] = 2 * seen[at[_MANTISSA]] - 1, 2 * seen[at[_MANTISSA] + 1] - 1
    out[7], out[8] = (
        _contrast(unit, np.float32(_WIDEST), np.float32(0.03)),
        _contrast(own_error, unit, prior) * (cards > 0),
    )
    out[9] = _squash(2 * seen[at[_HUNCHES] + HUNCH_BIAS] / (unit + prior + prior))
    out[10], out[11] = _squash(seen[at[_HUNCHES] + LAST_HUNCH] / unit), second * _squash(2 * spread / unit - 1)
    return unit, prior


@kernel
def _describe(observations: Array, at: Array, features: Array, cues: Array) -> None:
    count = cues.shape[2]
    for row in range(len(observations)):
        seen, out, cue = observations[row], features[row], cues[row]
        unit, prior = _describe_table(seen, at, count, out)
        per_unit, second, firsts, hunches = _ONE / unit, seen[SECOND_ROUND_AT], at[_FIRSTS], at[_HUNCHES]
        cue[TABLE, 0], cue[TABLE, 1] = per_unit, 1.5 * (second - 1)
        own_error, steady = seen[hunches + HUNCH_ERROR], _ONE / (unit + prior)
        for place in range(count):
            first, rank = seen[firsts + place], int(place > 0)
            for other in range(1, count * rank):
                rank += (seen[firsts + other] < first) | ((seen[firsts + other] == first) & (other < place))
            past, to = at[_RECORDS] + HISTORY * place, _SHARED + _EACH * rank
            number, lean = first * per_unit, (seen[past + FIRST_BIAS] - seen[hunches + HUNCH_BIAS]) * per_unit
            record = _contrast(seen[past + FIRST_ERROR], own_error, prior)
            cue[REPEATS, place], cue[NUMBER, rank] = number, number * (place > 0)
            cue[LEAN, rank], cue[RECORD, rank] = lean * (place > 0), record * (place > 0)
            out[to], out[to + 1], out[to + 2] = _squash(number), second * _squash(number - lean), _squash(lean)
            out[to + 3], out[to + 4] = record + record, second * (2 * seen[at[_ROUNDNESS] + place] - 1)
            out[to + 5] = _contrast(abs(seen[past + LAST_FIRST]), abs(seen[hunches + LAST_HUNCH]), unit)
            out[to + 6] = _squash(2 * (seen[past + SECOND_BIAS] - seen[hunches + HUNCH_BIAS]) * steady)
            out[to + 7] = 2 * _contrast(seen[past + SECOND_ERROR], own_error, prior)
            out[to + 8] = _squash(seen[past + MOVED] * per_unit)
            out[to + 9] = _squash((seen[past + LAST_SECOND] - seen[past + LAST_FIRST]) * per_unit)


@inline
def weigh(cue: Array, outputs: Array, weights: Array) -> Any:
    """The weighted mean of the numbers. Leaves the weights, which add up to 1."""
    count, total, mean = len(weights), 0.0, 0.0
    for seat in range(count):
        log = outputs[REPEAT + count + seat] - DISTRUST_GAIN * outputs[DISTRUST] * cue[RECORD, seat]
        weights[seat] = math.exp(min(max(log, -30.0), 30.0))
        total += weights[seat]
    for seat in range(count):
        weights[seat] /= total
        mean += weights[seat] * corrected(cue, outputs, seat)
    return mean


@inline
def corrected(cue: Array, outputs: Array, seat: int) -> Any:
    return cue[NUMBER, seat] - LEAN_GAIN * outputs[REPEAT + 2 * cue.shape[1] + seat] * cue[LEAN, seat]


@inline
def place_peak(cue: Array, outputs: Array, mean: float, offsets: Array) -> Any:
    """The peak's sharpness. Leaves how far above its centre each action lies."""
    centre, per_unit = np.float32(mean + outputs[SHIFT]), cue[TABLE, 0]
    for action in range(REPEAT):
        offsets[action] = _GRID[action] * per_unit - centre
    for place in range(cue.shape[1]):
        offsets[REPEAT + place] = cue[REPEATS, place] - centre
    return np.float32(math.exp(min(outputs[SHARPNESS] + cue[TABLE, 1], SHARPEST)))


@kernel
def _add_peaks(cues: Array, outputs: Array, weights: Array, offsets: Array, logits: Array) -> None:
    for row in range(len(cues)):
        cue, own = cues[row], outputs[row]
        sharpness = place_peak(cue, own, weigh(cue, own, weights), offsets)
        nearest = abs(offsets[0])
        for offset in offsets:
            nearest = abs(offset) if abs(offset) < nearest else nearest
        for action in range(len(offsets)):
            fall = sharpness * (abs(offsets[action]) - nearest)
            logits[row, action] = own[action] - (fall if fall < _DEEPEST else _DEEPEST)


def describe_seats(observations: Array) -> Described:
    count, (players, at) = len(observations), segment_starts("discrete", _SEGMENTS, observations.shape[1])
    described = Described(
        np.empty((count, feature_count(players)), np.float32), np.empty((count, TABLE + 1, players), np.float32)
    )
    _describe(np.require(observations, np.float32, READY), at, *described)
    return described


def add_peaks(cues: Array, outputs: Array) -> Array:
    """A logit for each action."""
    count, _, players = cues.shape
    if outputs.shape != (count, output_count(players)):
        raise ValueError(f"it has {outputs.shape[-1]} outputs")
    logits = np.empty((count, REPEAT + players), np.float32)
    scratch = np.empty(players), np.empty(REPEAT + players, np.float32)
    _add_peaks(cues, np.require(outputs, np.float32, READY), *scratch, logits)
    return logits


class Layer(FirstLayer):
    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        logits = []
        for at in range(0, max(len(observations), 1), _AT_ONCE):
            features, cues = describe_seats(observations[at : at + _AT_ONCE])
            logits.append(add_peaks(cues, rest(features)))
        return np.concatenate(logits)
