"""Running summaries of how everybody's numbers compared with the answers."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.records.modes import players
from guesszoo.records.numbers import LOG_BITS, LOG_UNIT
from guesszoo.records.state import (
    FIRST,
    FIRST_BIAS,
    HISTORY,
    HUNCH,
    HUNCH_BIAS,
    HUNCH_HISTORY,
    LAST_FIRST,
    LAST_HUNCH,
    LAST_SECOND,
    MOVED,
    SECOND,
    SECOND_BIAS,
)

FURTHEST = 3  # observations clip ratios at 10 ** FURTHEST


@inline
def log_ratio(log: int, base: int) -> Any:
    """log10 of one number over another, clipped, from their fixed-point logs."""
    limit = FURTHEST << LOG_BITS
    return np.float32(min(max(log - base, -limit), limit)) * np.float32(LOG_UNIT)


@inline
def add_error(means: Array, at: int, error: float, weight: float) -> None:
    """Update the mean error at `at`, and the mean absolute error next to it."""
    means[at] += (error - means[at]) * weight
    means[at + 1] += (abs(error) - means[at + 1]) * weight


@inline
def forget(game: Record, rules: Record) -> None:
    game.last_answer = 0.0
    for seat in range(players(rules)):
        game.last_value[0, seat] = game.last_value[1, seat] = 0.0
        for place in range(HISTORY):
            game.history[seat, place] = 0.0
        for place in range(HUNCH_HISTORY):
            game.hunch_history[seat, place] = 0.0


@inline
def remember(game: Record, rules: Record) -> None:
    """Take in the question that was just scored."""
    game.last_question, game.last_answer = game.question, game.answer
    weight: Any = np.float32(1 / game.cards_used)
    for seat in range(players(rules)):
        game.last_value[0, seat], game.last_value[1, seat] = game.value[FIRST, seat], game.value[SECOND, seat]
        if not rules.hunches:
            continue
        public, private = game.history[seat], game.hunch_history[seat]
        public[LAST_FIRST] = log_ratio(game.log[FIRST, seat], game.answer_log)
        public[LAST_SECOND] = log_ratio(game.log[SECOND, seat], game.answer_log)
        private[LAST_HUNCH] = log_ratio(game.log[HUNCH, seat], game.answer_log)
        add_error(public, FIRST_BIAS, public[LAST_FIRST], weight)
        add_error(public, SECOND_BIAS, public[LAST_SECOND], weight)
        add_error(private, HUNCH_BIAS, private[LAST_HUNCH], weight)
        public[MOVED] += (abs(log_ratio(game.log[SECOND, seat], game.log[FIRST, seat])) - public[MOVED]) * weight
