"""What a seat of Records may know. `layouts.py` names the places."""

import numpy as np

from guesszoo.jit import Array, Record, inline
from guesszoo.records.history import log_ratio
from guesszoo.records.modes import NUMBER, REPEAT, seat_after
from guesszoo.records.numbers import LOG_BITS, LOG_UNIT
from guesszoo.records.state import (
    FINISH,
    FIRST,
    FIRST_ROUND,
    HISTORY,
    HUNCH,
    HUNCH_HISTORY,
    LARGEST,
    SECOND_ROUND,
    UNKNOWN,
)

_PER_SPACE, _PER_ROUNDNESS = np.float32(1 / FINISH), np.float32(1 / 3)
_OWN = 10 + HUNCH_HISTORY


@inline
def _write_relative(game: Record, rules: Record, seat: int, out: Array) -> None:
    count = 0 + rules.num_players
    hunch = game.log[HUNCH, seat]
    for level in range(UNKNOWN + 1):
        out[4 + level] = game.sureness[seat] == level
    out[3] = game.cards_used * _PER_SPACE
    out[8] = (hunch & ((1 << LOG_BITS) - 1)) * LOG_UNIT
    out[9] = game.roundness[HUNCH, seat] * _PER_ROUNDNESS
    for field in range(HUNCH_HISTORY):
        out[10 + field] = game.hunch_history[seat, field]
    announced = game.round == SECOND_ROUND
    for place in range(count):
        other = seat_after(rules, seat, place)
        out[_OWN + place] = log_ratio(game.log[FIRST, other], hunch) if announced else 0
        out[_OWN + count + place] = game.roundness[FIRST, other] * _PER_ROUNDNESS if announced else 0
        out[_OWN + 2 * count + place] = game.position[other] * _PER_SPACE
        at = _OWN + 3 * count + HISTORY * place
        for field in range(HISTORY):
            out[at + field] = game.history[other, field]


@inline
def _write_plain(game: Record, rules: Record, seat: int, out: Array) -> None:
    count = 0 + rules.num_players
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
    else:
        _write_relative(game, rules, seat, out)


@inline
def write_mask(game: Record, mask: Array) -> None:
    repeats = game.round == SECOND_ROUND
    for action in range(len(mask)):
        mask[action] = action < REPEAT or repeats
