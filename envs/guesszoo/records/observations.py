"""What a seat of Records may know. `layouts.py` names the places."""

import math

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.intrinsics import copy_items
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.records.history import scaled_ratio
from guesszoo.records.modes import NUMBER, RELATIVE, REPEAT, SPREAD
from guesszoo.records.numbers import LOG_UNIT, mantissa_of
from guesszoo.records.relative import write_relative
from guesszoo.records.seats import players, seat_after
from guesszoo.records.spread import FURTHEST_DEVIATION, NARROWEST, STEPS, WIDEST, median_and_spread
from guesszoo.records.state import (
    FINISH,
    FIRST,
    FIRST_ROUND,
    HISTORY,
    HUNCH,
    HUNCH_HISTORY,
    LARGEST,
    MAX_PLAYERS,
    SECOND_ROUND,
    UNKNOWN,
)

_ALONG, _THIRDS = (np.arange(256) / FINISH).astype(np.float32), (np.arange(4) / 3).astype(np.float32)
_ONE_HOT = np.eye(UNKNOWN + 1, dtype=np.float32)
_ZERO = np.float32(0)
_OWN = 10 + HUNCH_HISTORY


@inline
def _write_by_hunch(game: Record, rules: Record, seat: int, out: Array) -> None:
    count = players(rules)
    hunch = game.log[HUNCH, seat]
    copy_items(out, 4, _ONE_HOT, (UNKNOWN + 1) * game.sureness[seat], UNKNOWN + 1)
    out[3] = _ALONG[game.cards_used]
    out[8] = mantissa_of(widened(hunch))
    out[9] = _THIRDS[game.roundness[HUNCH, seat]]
    copy_items(out, 10, game.hunch_history, HUNCH_HISTORY * seat, HUNCH_HISTORY)
    announced = game.round == SECOND_ROUND
    for place in range(count):
        other = seat_after(rules, seat, place)
        out[_OWN + place] = scaled_ratio(game, game.log[FIRST, other], hunch) if announced else _ZERO
        out[_OWN + count + place] = _THIRDS[game.roundness[FIRST, other]] if announced else _ZERO
        out[_OWN + 2 * count + place] = _ALONG[game.position[other]]
        copy_items(out, _OWN + 3 * count + HISTORY * place, game.history, HISTORY * other, HISTORY)


@inline
def _write_spread(game: Record, rules: Record, seat: int, out: Array) -> None:
    count = widened(rules.num_players)
    at = _OWN + (3 + HISTORY) * count
    for place in range(2 + count):
        out[at + place] = 0.0
    if game.round == SECOND_ROUND:
        median, spread = median_and_spread(game.log[FIRST], count)
        out[at], out[at + 1] = math.log10(min(max(spread / game.scale, NARROWEST), WIDEST)), mantissa_of(median)
        for place in range(count):
            deviation = (game.log[FIRST, seat_after(rules, seat, place)] - median) * LOG_UNIT / spread
            out[at + 2 + place] = min(max(deviation, -FURTHEST_DEVIATION), FURTHEST_DEVIATION)


@inline
def _write_plain(game: Record, rules: Record, seat: int, out: Array) -> None:
    count = players(rules)
    out[3], out[4] = game.cards_used, game.last_answer
    for place in range(count):
        other = seat_after(rules, seat, place)
        out[5 + place] = game.value[FIRST, other] if game.round == SECOND_ROUND else 0.0
        out[5 + count + place] = game.position[other]
        out[5 + 2 * count + place] = game.last_value[0, other]
        out[5 + 3 * count + place] = game.last_value[1, other]
    for place in range(len(out)):  # a hunch on a huge answer can lie beyond the bounds
        out[place] = min(out[place], LARGEST)


@inline
def write_observation(game: Record, rules: Record, seat: int, view: int, out: Array) -> None:
    out[0], out[1], out[2] = (
        game.round == FIRST_ROUND,
        game.round == SECOND_ROUND and not game.over,
        game.over != 0,
    )
    if view == NUMBER:
        _write_plain(game, rules, seat, out)
    elif view >= RELATIVE:
        write_relative(game, rules, seat, out)
    else:
        _write_by_hunch(game, rules, seat, out)
    if view == SPREAD:
        _write_spread(game, rules, seat, out)


@inline
def write_mask(game: Record, mask: Array) -> None:
    repeats = game.round == SECOND_ROUND
    if len(mask):
        for action in range(min(len(mask), REPEAT)):  # `relative_discrete` has fewer actions, all of them legal
            mask[action] = True
        for action in range(REPEAT, min(len(mask), REPEAT + MAX_PLAYERS)):
            mask[action] = repeats
    if len(mask) > REPEAT + len(STEPS):
        for action in range(len(mask) - len(STEPS), len(mask)):
            mask[action] = repeats
