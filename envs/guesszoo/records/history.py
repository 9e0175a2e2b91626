"""Running summaries of how everybody's numbers compared with the answers.

Guesses at a year are off by far less than guesses at a crowd. So each question has a scale, which is 1 for an ordinary
one. Hunches' errors and the steps of actions are multiplied by it, and the ratios that a seat observes are divided.
"""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.records.numbers import LOG_UNIT
from guesszoo.records.seats import players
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
def ratio_on_scale(log: Any, base: Any, per_scale: Any) -> Any:
    """log10 of one number over another, from their fixed-point logs, on a question's scale and clipped."""
    ratio = np.float32(log - base) * np.float32(LOG_UNIT) * per_scale
    return min(max(ratio, np.float32(-FURTHEST)), np.float32(FURTHEST))


@inline
def scaled_ratio(game: Record, log: int, base: int) -> Any:
    """The same, for the open question."""
    return ratio_on_scale(log, base, game.per_scale)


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
        public[LAST_FIRST] = scaled_ratio(game, game.log[FIRST, seat], game.answer_log)
        public[LAST_SECOND] = scaled_ratio(game, game.log[SECOND, seat], game.answer_log)
        private[LAST_HUNCH] = scaled_ratio(game, game.log[HUNCH, seat], game.answer_log)
        add_error(public, FIRST_BIAS, public[LAST_FIRST], weight)
        add_error(public, SECOND_BIAS, public[LAST_SECOND], weight)
        add_error(private, HUNCH_BIAS, private[LAST_HUNCH], weight)
        public[MOVED] += (
            abs(scaled_ratio(game, game.log[SECOND, seat], game.log[FIRST, seat])) - public[MOVED]
        ) * weight
