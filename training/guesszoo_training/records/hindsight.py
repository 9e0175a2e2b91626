"""Records: what each discrete action of a second round would have earned, once the card is scored.

One card then teaches as much as many cards with one action each. Only the loss sees these figures, never the policy.
"""

import math

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, kernel
from guesszoo.compiled.outcome import against_the_rest
from guesszoo.game import Game
from guesszoo.records.modes import estimate
from guesszoo.records.rules import score


@kernel
def _write_each(games: Array, rules: Array, rows: Array, seats: Array, numbers: Array) -> None:
    for i in range(len(rows)):
        game, seat = games[rows[i]], natural(seats[i])
        for action in range(numbers.shape[1]):
            numbers[i, action] = estimate(game, rules[0], seat, float(action))[0]


@kernel
def _score_each(
    games: Array, rows: Array, seats: Array, numbers: Array, scratch: Array, places: Array, margins: Array
) -> None:
    """Numbers that clearly take the same place earn the same, so most need no scoring."""
    count, written, points, by_place = scratch.shape[1], scratch[0], scratch[1], scratch[2]
    for i in range(len(rows)):
        game, seat, own = games[rows[i]], seats[i], numbers[i]
        answer, rivals = game.last_answer, game.last_value[1]
        for action in range(len(own)):  # `count` or more stands for a place that is in doubt
            places[action] = count * (abs(own[action] - answer) <= 1e-9 * (own[action] + answer))
        for other in range(count):
            written[other], by_place[other] = rivals[other], math.nan
            theirs = abs(rivals[other] - answer)
            for action in range(len(own) if other != seat else 0):
                gap = abs(own[action] - answer) - theirs
                places[action] += (gap > 0) + count * (abs(gap) <= 1e-9 * (own[action] + answer))
        for action in range(len(own)):
            place = natural(places[action])
            if place < count and not math.isnan(by_place[place]):
                margins[i, action] = by_place[place]
                continue
            written[seat] = own[action]
            score(written, count, answer, points)
            against_the_rest(points, count)
            margins[i, action] = points[seat]
            if place < count:
                by_place[place] = points[seat]


class Hindsight:
    """Make one while `seats[i]` of game `rows[i]` is about to revise, and ask for its `margins` after that move."""

    def __init__(self, game: Game, view: str, rows: Array, seats: Array) -> None:
        self._game, self._rows, self._seats = game, rows, seats
        self._numbers = np.empty((len(rows), game.mask_size(view)))
        _write_each(game.games, game.rules, rows, seats, self._numbers)

    def margins(self) -> Array:
        """The margin reward of each action, had the other seats written what they did."""
        margins, scratch = np.empty(self._numbers.shape, np.float32), np.empty((3, self._game.num_players))
        places = np.empty(margins.shape[1], np.int64)
        _score_each(self._game.games, self._rows, self._seats, self._numbers, scratch, places, margins)
        return margins
