"""Searching one imagined game of Wild Guess for a line that wins for seat 0, if its rivals play like `counter`."""

from typing import Any

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.compiled.outcome import TERMINATED
from guesszoo.wild_guess.rules import guess_card, legal_actions, play, seat_after
from guesszoo.wild_guess.state import BLACK, CLUBS, HEARTS, RED, SEND

HORIZON = 40  # in the searcher's own decisions; a line that is still open by then counts as lost

# The lowest action in each set of actions.
LOWEST = np.array([max((bits & -bits).bit_length() - 1, 0) for bits in range(1 << (SEND + 4))], np.uint8)


@inline
def knows_next(game: Record, seat: int) -> Any:
    return game.bottom[seat] == 0 or game.guess_size[seat] == 1


@inline
def usual_action(game: Record, rules: Record) -> Any:
    """What `counter` does in the seat to move. It reads only what that seat knows."""
    seat = widened(game.to_move)
    if game.choosing:
        target, fewest = 1, 1000
        for places in range(1, rules.num_players):
            other = seat_after(rules, seat, places)
            if game.guess_size[other] + game.pass_size[other] < fewest:
                target, fewest = places, game.guess_size[other] + game.pass_size[other]
        return SEND + target
    legal = legal_actions(game, rules, seat)
    if knows_next(game, seat):
        return widened(LOWEST[legal & rules.right_calls[guess_card(game, seat, 0)]])
    unseen = game.unseen - rules.tally[game.bottom[seat]]
    hearts, diamonds, spades, clubs = unseen & 255, unseen >> 8 & 255, unseen >> 16 & 255, unseen >> 24 & 255
    color = RED if hearts + diamonds >= spades + clubs else BLACK
    suit = CLUBS - (max(4 * hearts + 3, 4 * diamonds + 2, 4 * spades + 1, 4 * clubs) & 3)
    return color if legal < 1 << HEARTS else suit


@inline
def _detours(game: Record, rules: Record, usual: int) -> Any:
    """The set of seat 0's other actions that differ in effect: one miss on a known card, or the other targets."""
    legal = legal_actions(game, rules, 0)
    if game.choosing:
        return legal & ~(1 << usual)
    wrong = legal & ~np.int64(rules.right_calls[guess_card(game, 0, 0)])
    return (wrong & -wrong) * knows_next(game, 0)


@inline
def _play_round(game: Record, rules: Record, action: int) -> None:
    """Play an action of seat 0, and the rivals' until its next decision."""
    while True:
        play(game, rules, action)
        if game.over or game.to_move == 0:
            return
        action = usual_action(game, rules)


@inline
def quickest_win(games: Array, untried: Array, rules: Record, action: int, detours: int) -> int:
    """In how many decisions seat 0 wins `games[0]` at best, after `action` and up to `detours` unusual ones.

    Returns HORIZON if it cannot. The rest of `games`, one for each detour, and `untried` are working space.
    """
    best, level, depth = HORIZON, 0, 0
    # A game waits at each level, with the detours that it has not tried, while the levels above play them out.
    while True:
        game = games[level]
        _play_round(game, rules, action)
        depth += 1
        if game.over == TERMINATED and game.to_move == 0:
            best = depth
        if game.over or depth + 1 >= best:
            if level == 0:
                return best
            level -= 1
            game, depth = games[level], untried[level, 0]
            action = usual_action(game, rules)
        else:
            action = usual_action(game, rules)
            untried[level, 0], untried[level, 1] = depth, _detours(game, rules, action) if level < detours else 0
        if untried[level, 1]:
            action = widened(LOWEST[untried[level, 1]])
            untried[level, 1] ^= 1 << action
            games[level + 1] = game
            level += 1
