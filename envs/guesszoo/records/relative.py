"""The `relative` action modes, whose spaces are the same for every table size and every spread of estimates.

Distances here are log10 ratios to the seat's own hunch, on the question's scale (see `history.py`).
"""

from typing import Any

import numpy as np

from guesszoo.compiled.intrinsics import part, put_softened
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.records.history import ratio_on_scale, scaled_ratio
from guesszoo.records.hunches import get
from guesszoo.records.numbers import rounded_to_spread
from guesszoo.records.seats import players, seat_after
from guesszoo.records.spread import NARROWEST, UNANIMOUS
from guesszoo.records.state import (
    FIRST,
    FIRST_BIAS,
    FIRST_ERROR,
    HUNCH,
    HUNCH_BIAS,
    HUNCH_ERROR,
    LANES,
    LAST_FIRST,
    MAX_PLAYERS,
    SECOND_ERROR,
    SECOND_ROUND,
    UNKNOWN,
)

STEPS_EACH_WAY = 20  # of `relative_discrete`, whose actions are evenly spaced over the range of `relative`
OWN_SIZE, RIVAL_SIZE = 17, 8  # values in an observation
LIMIT = 4  # they all lie within this distance of 0

_BLUFF_REACH = 2  # the furthest first estimate, in orders of magnitude
_ABSENT = np.float32(np.inf)  # sorts after every real distance
_ZERO, _HALF, _ONE, _TINY = np.float32(0), np.float32(0.5), np.float32(1), np.float32(NARROWEST)
_TWO, _LIMIT, _USUAL_ERROR = np.float32(2), np.float32(LIMIT), np.float32(0.3)
_PER_SPACE, _PER_CARD = np.float32(1 / 8), np.float32(1 / 8)


@inline
def _ordered(a: Any, b: Any) -> tuple[Any, Any]:
    return min(a, b), max(a, b)


@inline
def _sorted(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> tuple[Any, ...]:
    """A sorting network, which needs no array and no branch."""
    (a, f), (b, d), (c, e) = _ordered(a, f), _ordered(b, d), _ordered(c, e)
    (b, c), (d, e) = _ordered(b, c), _ordered(d, e)
    (a, d), (c, f) = _ordered(a, d), _ordered(c, f)
    (a, b), (c, d), (e, f) = _ordered(a, b), _ordered(c, d), _ordered(e, f)
    (b, c), (d, e) = _ordered(b, c), _ordered(d, e)
    return a, b, c, d, e, f


@inline
def _nth(values: tuple[Any, ...], place: int) -> Any:
    """`values[place]` as plain choices, which the compiler can make for all seats at once."""
    a, b, c, d, e, f = values
    return (a if place == 0 else b if place == 1 else c) if place < 3 else (d if place == 3 else e if place == 4 else f)


@inline
def _heard(first: int, other: int, listener: tuple[Any, ...]) -> Any:
    """How far another seat's first estimate lies from a listener's hunch, which stands in for its own estimate."""
    seat, hunch, count, per_scale = listener
    distance = ratio_on_scale(np.float64(first), np.float64(hunch), per_scale)  # vectors of int64 convert slowly
    return _ABSENT if other >= count else _ZERO if other == seat else distance


@inline
def find_medians(game: Record, rules: Record) -> None:
    """For each seat, the median of its hunch and its rivals' first estimates, and their spread.

    The seat's own first estimate is left out, so that its bluff does not mislead itself. The loop has no branch and a
    fixed length, so the compiler works on all seats at once.
    """
    count, per_scale = players(rules), game.per_scale
    firsts, hunches = game.log[FIRST], part(game.log, HUNCH * MAX_PLAYERS, (LANES,))  # spare lanes are never read
    said = firsts[0], firsts[1], firsts[2], firsts[3], firsts[4], firsts[5]  # read once, before anything is written
    for seat in range(LANES):
        listener = seat, hunches[seat], count, per_scale
        heard = _sorted(
            _heard(said[0], 0, listener),
            _heard(said[1], 1, listener),
            _heard(said[2], 2, listener),
            _heard(said[3], 3, listener),
            _heard(said[4], 4, listener),
            _heard(said[5], 5, listener),
        )
        game.median[seat] = median = (_nth(heard, (count - 1) // 2) + _nth(heard, count // 2)) * _HALF
        a, b, c, d, e, f = heard
        gaps = _sorted(
            abs(a - median), abs(b - median), abs(c - median), abs(d - median), abs(e - median), abs(f - median)
        )
        game.spread[seat] = _nth(gaps, count // 2)


@inline
def _unit(game: Record, rules: Record, seat: int) -> Any:
    """Of revisions. A few numbers' spread is often small by luck, so it is averaged with the seat's usual error."""
    if game.cards_used:
        return max((game.spread[seat] + game.hunch_history[seat, HUNCH_ERROR]) * _HALF, _TINY)
    if game.spread[seat]:
        return max(game.spread[seat], _TINY)
    widest, listener = _ZERO, (seat, game.log[HUNCH, seat], players(rules), game.per_scale)
    for other in range(rules.num_players):
        widest = max(widest, abs(_heard(game.log[FIRST, other], other, listener) - game.median[seat]))
    return max(widest * _HALF or np.float32(UNANIMOUS), _TINY)


@inline
def relative_estimate(game: Record, rules: Record, seat: int, action: float) -> tuple[float, int, int]:
    """The number that an action from -1 to 1 writes. Cubes make the steps fine near 0 and still reach far."""
    if game.round == SECOND_ROUND:
        unit = _unit(game, rules, seat)
        shift, spread = game.median[seat] + unit * (action + 2 * action**3), min(2 * unit, 0.1)
    elif action == 0:
        return get(game, HUNCH, seat)
    else:
        shift = _BLUFF_REACH * action**3
        spread = min(max(abs(shift), 0.004), 0.1)
    return rounded_to_spread(game.log[HUNCH, seat], shift * game.scale, max(spread * game.scale, NARROWEST))


@inline
def _squashed(value: Any) -> tuple[Any, ...]:
    """For `put_softened`: about the value itself near 0, and never beyond LIMIT."""
    return value, _ZERO, _LIMIT, _LIMIT


@inline
def _compared(error: Any, usual: Any) -> tuple[Any, ...]:
    """For `put_softened`: from -2 where `error` is much the smaller, to 2 where it is much the larger."""
    return error, usual, _TWO, usual + _TINY


@inline
def write_relative(game: Record, rules: Record, seat: int, out: Array) -> None:
    """All but the phase. `layouts.py` names the places."""
    count, position = players(rules), np.float32(game.position[seat])
    median, spread, per_unit = _ZERO, _ZERO, _ZERO  # so that what is not yet announced comes out as 0
    announced = game.round == SECOND_ROUND
    if announced:
        median, spread, per_unit = game.median[seat], game.spread[seat], _ONE / _unit(game, rules, seat)
    history, bias, error = game.history, game.hunch_history[seat, HUNCH_BIAS], game.hunch_history[seat, HUNCH_ERROR]
    per_error = _ONE / (error + _TINY)
    front = _ZERO
    for place in range(1, MAX_PLAYERS):
        at = OWN_SIZE + RIVAL_SIZE * (place - 1)
        if place >= count:
            for offset in range(RIVAL_SIZE):
                out[at + offset] = _ZERO
            continue
        other = seat_after(rules, seat, place)
        # Not just multiplied by 0, since the sign of that zero would tell of an estimate that is still secret.
        heard = scaled_ratio(game, game.log[FIRST, other], game.log[HUNCH, seat]) - median if announced else _ZERO
        lean, ahead = history[other, FIRST_BIAS], np.float32(game.position[other])
        front = max(front, ahead)
        rival = (
            (_ONE, _ZERO, _TWO, _ONE),  # 1, for a seat that is taken
            _squashed(heard * per_unit),
            _squashed((heard - lean) * per_unit),
            _squashed(lean * per_error),
            _compared(history[other, FIRST_ERROR], error),
            _compared(history[other, SECOND_ERROR], error),
            _compared(abs(history[other, LAST_FIRST]), error),
            _squashed((ahead - position) * _PER_SPACE),
        )
        put_softened(out, at, rival)
    later = _squashed(_ZERO)  # holds a place that is written below
    own = (
        _squashed(np.float32(game.cards_used) * _PER_CARD),
        ((np.float32(rules.finish) - max(front, position)) * _PER_SPACE, _ZERO, _TWO, _LIMIT),  # squashed and halved
        _squashed((position - front) * _PER_SPACE),
        later,
        _compared(error if game.cards_used else _USUAL_ERROR, _USUAL_ERROR),
        later,
        _squashed(history[seat, FIRST_BIAS] * per_error),
        _compared(history[seat, FIRST_ERROR], error),
        _compared(history[seat, SECOND_ERROR], error),
        _compared(_ONE, _USUAL_ERROR * per_unit if announced else _ONE),
        later,
        _squashed(-median * per_unit),
        _squashed((-median - bias) * per_unit),
        later,
    )
    put_softened(out, 3, own)
    out[6] = _ZERO if game.sureness[seat] == UNKNOWN else np.float32(game.sureness[seat]) - _ONE
    out[8] = bias * per_error
    out[13] = spread * per_unit
    out[16] = scaled_ratio(game, game.log[FIRST, seat], game.log[HUNCH, seat]) if announced else _ZERO
