"""Draws afresh all that one seat of Records cannot know."""

import math
from typing import Any

from guesszoo.compiled.chance import below, draw, mix, uniform
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.records.history import FURTHEST, add_error
from guesszoo.records.hunches import draw_error, draw_hunch, draw_table, get, own_knowledge, put
from guesszoo.records.modes import NUMBER
from guesszoo.records.numbers import LN10, as_written, log_of
from guesszoo.records.state import FIRST, HUNCH, HUNCH_BIAS, HUNCH_ERROR, LARGEST, LAST_HUNCH, SMALLEST, UNKNOWN

_TRIES = 1000


@inline
def _redraw_table(game: Record, rules: Record, seat: int, key: Any) -> None:
    """A game's bias that fits the seat's mean error so far, which is taken to be normal."""
    own, known = game.hunch_history[seat], own_knowledge(game, seat)
    typical = rules.bias_sd**2 + rules.scale[known] ** 2
    variance = max(typical, math.pi / 2 * own[HUNCH_ERROR] ** 2, 1e-9)
    cards = game.cards_used * (game.mode[seat] != NUMBER)
    for attempt in range(_TRIES):
        draw_table(game, rules, draw(key, 2 * attempt))
        gap = own[HUNCH_BIAS] - rules.bias[known] - game.table_bias
        if uniform(draw(key, 2 * attempt + 1)) < math.exp(-cards * gap**2 / (2 * variance)):
            return


@inline
def _redraw_hunch_history(game: Record, rules: Record, seat: int, key: Any) -> None:
    means = game.hunch_history[seat]
    for card in range(game.cards_used):
        means[LAST_HUNCH] = min(max(draw_error(game, rules, seat, draw(key, card))[0], -FURTHEST), FURTHEST)
        if card == 0:
            means[HUNCH_BIAS] = means[HUNCH_ERROR] = 0.0
        add_error(means, HUNCH_BIAS, means[LAST_HUNCH], 1 / (card + 1))


@inline
def _redraw_answer(game: Record, rules: Record, deck: Array, seat: int, key: Any) -> Any:
    """An answer that fits the seat's hunch and sureness. Returns the stream that the table's hunches come from."""
    chance = key
    for attempt in range(_TRIES):
        chance = draw(key, attempt)
        if game.mode[seat] == NUMBER:  # no hunch to go by: any answer in the deck
            place = below(mix(chance), 3 * len(deck))
            game.answer = deck[place // 3, place % 3]
            fits = not math.isnan(game.answer)
        else:
            error, sureness = draw_error(game, rules, seat, chance)
            game.answer = min(max(game.value[HUNCH, seat] * math.exp(-LN10 * error * game.scale), SMALLEST), LARGEST)
            fits = game.sureness[seat] == UNKNOWN or game.sureness[seat] == sureness
        if fits:
            break
    game.answer_log = log_of(game.answer)
    return chance


@inline
def resample(game: Record, rules: Record, deck: Array, seat: int, seed: Any) -> None:
    game.seed, game.fixed = seed, False
    key = mix(mix(seed))
    _redraw_table(game, rules, seat, draw(key, 0))
    chance = draw(key, 1) if game.over else _redraw_answer(game, rules, deck, seat, draw(key, 1))
    for other in range(rules.num_players):
        if rules.hunches and (other != seat or game.mode[seat] == NUMBER):
            draw_hunch(game, rules, other, chance)
            if rules.honest:  # its hunches were announced
                put(game, HUNCH, other, get(game, FIRST, other))
            else:
                _redraw_hunch_history(game, rules, other, draw(key, 2))
        if other != seat and other < game.to_move:
            # Without hunches nothing models the players, so they write any answer in the deck.
            guess = as_written(deck[below(draw(key, 3 + other), len(deck)), 0])
            put(game, FIRST + game.round, other, get(game, HUNCH, other) if rules.hunches else guess)
