"""Afterstates: the positions just after each choice of the seat to move, before any rival replies.

They are made from that seat's `full` observation, and are `full` observations of that seat again. A decision has
them only if its outcome is sure: a call on a known card, or a wild's target.
"""

from typing import Any

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.wild_guess.imagine import adds_up, imagine
from guesszoo.wild_guess.observations import FULL, RECALL_SEAT, RECALL_SEATS_AT, full_part_at, write_observation
from guesszoo.wild_guess.rules import guess_card, play
from guesszoo.wild_guess.state import COLOR_CALLS, GAME, RULES, SEND, SUIT_CALLS
from guesszoo_baselines.wild_guess.pile_tally import IS_WILD, NUMBER, RIGHT_CALLS, TO_MOVE
from guesszoo_baselines.wild_guess.search import LOWEST

MISS, HIT, TARGETS = range(3)  # the choices; the targets take a place each
_CHOOSING, _OVER = 2, 3  # places in an observation
_CALLS = COLOR_CALLS | SUIT_CALLS


def rules_for(cards: Array, players: int, observation_size: int) -> Array:
    """As much of a table's rules as one move needs. Any call is allowed, since the action mask is applied later."""
    rules, kinds = np.zeros(1, RULES), slice(1, len(cards) + 1)
    rules["num_players"], rules["kinds"], rules["asked_calls"], rules["max_turns"] = players, len(cards), _CALLS, 2**30
    for name, column in (("number", NUMBER), ("wild", IS_WILD), ("right_calls", RIGHT_CALLS)):
        rules[name][0, kinds] = cards[:, column]
    piles = observation_size - RECALL_SEATS_AT - players * RECALL_SEAT - len(cards)
    rules["cards"] = piles // players // 2
    return rules


@inline
def _is_sure(rules: Record, full: Array) -> Any:
    known = full[_CHOOSING] or full[full_part_at(rules) + rules.kinds + 1]
    return known and full[RECALL_SEATS_AT + TO_MOVE] and not full[_OVER] and adds_up(rules, full)


@inline
def _write_after(games: Array, rules: Record, action: int, out: Array) -> None:
    games[1] = games[0]
    play(games[1], rules, action)
    write_observation(games[1], rules, 0, FULL, out)


@kernel
def _look_ahead(observations: Array, tables: Array, games: Array, positions: Array, rows: Array) -> int:
    rules, game, count = tables[0], games[0], 0
    for row in range(len(observations)):
        full = observations[row]
        rows[row, :] = count
        if not _is_sure(rules, full):
            for place in range(len(full)):
                positions[count, place] = full[place]
            count += 1
            continue
        imagine(game, rules, full, np.uint64(0))  # the cards that it makes up are hidden again in what is written
        if not game.choosing:
            card = guess_card(game, 0, 0)
            right = widened(rules.right_calls[card])
            if _CALLS & ~right:
                _write_after(games, rules, widened(LOWEST[_CALLS & ~right]), positions[count])
                count += 1
            if rules.num_players == 2 or not rules.wild[card]:
                _write_after(games, rules, widened(LOWEST[right]), positions[count])
                rows[row, HIT] = count
                count += 1
                continue
            play(game, rules, widened(LOWEST[right]))
        rows[row, HIT] = -1
        for target in range(rules.num_players - 1):
            _write_after(games, rules, SEND + 1 + target, positions[count])
            rows[row, TARGETS + target] = count
            count += 1
    return count


def look_ahead(observations: Array, rules: Array) -> tuple[Array, Array]:
    """The positions, and by observation and choice the row of each among them.

    Where the outcome is not sure, every choice has the present position. A hit has -1 if a target must follow it.
    """
    players = int(rules["num_players"][0])
    positions = np.empty((len(observations) * players, observations.shape[1]), np.int8)
    rows = np.empty((len(observations), TARGETS + players - 1), np.int64)
    return positions[: _look_ahead(observations, rules, np.zeros(2, GAME), positions, rows)], rows
