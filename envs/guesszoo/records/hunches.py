"""Draws from a knowledge model, whose parameters `knowledge.py` explains."""

import math
from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw, uniform
from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Record, inline
from guesszoo.records.knowledge import radii
from guesszoo.records.numbers import LN10, LOG_UNIT, as_written, power_of_ten, rounded, rounded_to_spread
from guesszoo.records.state import HUNCH, MAX_PLAYERS, UNKNOWN

WORST_ERROR = 6.0  # orders of magnitude
# On a question of a smaller scale, such as a year, people do not round to one or two digits. All numbers are then
# rounded as at a table whose spread is this share of the scale.
TIGHT, TIGHT_ROUNDING = 0.5, 0.1

# Two table look-ups of 11 bits each replace a logarithm, a root and a cosine.
_NORMAL_RADIUS = radii(math.inf, 2048).astype(np.float32)
_COSINE = np.cos(np.pi * (np.arange(2048) + 0.5) / 2048).astype(np.float32)


@inline
def _eleven(bits: Any, place: int) -> Any:
    return np.int64(bits >> np.uint64(11 * place)) & 2047


@inline
def normal(bits: Any, half: int) -> Any:
    """A standard normal number. The halves 0 and 1 of one draw are independent."""
    return _NORMAL_RADIUS[_eleven(bits, 2 * half)] * _COSINE[_eleven(bits, 2 * half + 1)]


@inline
def _share(bits: Any) -> Any:
    """A number in [0, 1), from the bits that `normal` leaves."""
    return np.int64(bits >> np.uint64(44)) * 2.0**-20


@inline
def put(game: Record, kind: int, seat: int, number: tuple[float, int, int]) -> None:
    game.value[kind, seat], game.log[kind, seat], game.roundness[kind, seat] = number


@inline
def get(game: Record, kind: int, seat: int) -> tuple[float, int, int]:
    return game.value[kind, seat], widened(game.log[kind, seat]), widened(game.roundness[kind, seat])


@inline
def own_knowledge(game: Record, seat: int) -> Any:
    """Where a seat's `bias` and `scale` lie in the rules."""
    return MAX_PLAYERS * game.profile[seat] + seat


@inline
def draw_table(game: Record, rules: Record, key: Any) -> None:
    """What lasts for a whole game."""
    bits = draw(key, 0)
    game.table_bias = rules.bias_range * (2 * _share(bits) - 1)
    for seat in range(rules.num_players):
        game.skill[seat] = rules.table_sd * normal(bits, 0) + rules.skill_sd * normal(draw(key, 1 + seat), 0)


@inline
def draw_error(game: Record, rules: Record, seat: int, key: Any) -> tuple[float, int]:
    """A seat's error in log10, and its sureness, on the question whose chance is the stream `key`."""
    shared, own, felt = draw(key, 0), draw(key, 1 + 3 * seat), draw(key, 2 + 3 * seat)
    spread = game.skill[seat] + rules.question_sd * normal(shared, 0) + rules.personal_sd * normal(own, 0)
    factor = power_of_ten(min(max(spread * (1 / LN10), -8.0), 8.0))
    noise = rules.noise_radius[_eleven(own, 2)] * _COSINE[_eleven(own, 3)]
    known = own_knowledge(game, seat)
    bias = rules.bias[known] + game.table_bias + rules.bias_sd * normal(shared, 1)
    error = min(max(bias + rules.scale[known] * factor * noise, -WORST_ERROR), WORST_ERROR)
    sensed = spread + rules.sureness_noise * normal(felt, 0)
    sureness = int(sensed <= rules.sureness_cut) + int(sensed < -rules.sureness_cut)
    return error * (_share(own) >= rules.exact), UNKNOWN if _share(felt) < rules.unknown else sureness


@inline
def _write_hunch(game: Record, rules: Record, seat: int, key: Any, error: float) -> None:
    error = min(max(error * game.scale, -WORST_ERROR), WORST_ERROR)
    hunch = game.answer * power_of_ten(error)
    style = uniform(draw(key, 3 + 3 * seat)) - rules.one_digit
    finer = rules.halves + rules.two_digits
    if (error == 0) | (style >= finer + rules.three_digits):
        put(game, HUNCH, seat, as_written(hunch))
    elif game.scale < TIGHT:
        put(game, HUNCH, seat, rounded_to_spread(game.answer_log, error, TIGHT_ROUNDING * game.scale))
    else:
        step = 1.0 + 9 * (style < finer) + 40 * (style < rules.halves) + 50 * (style < 0)
        put(game, HUNCH, seat, rounded(hunch, game.answer_log + int(error / LOG_UNIT), step))


@inline
def draw_hunch(game: Record, rules: Record, seat: int, key: Any) -> None:
    error, game.sureness[seat] = draw_error(game, rules, seat, key)
    _write_hunch(game, rules, seat, key, error)


@inline
def draw_hunches(game: Record, rules: Record, count: int, key: Any) -> None:
    """`draw_hunch` for each seat. The processor overlaps the seats' work only in short loops, hence two."""
    for seat in range(count):
        error, game.sureness[seat] = draw_error(game, rules, seat, key)
        game.value[HUNCH, seat] = error  # until the hunch takes its place
    for seat in range(count):
        _write_hunch(game, rules, seat, key, game.value[HUNCH, seat])
