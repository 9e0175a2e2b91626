"""The rules of Records. A row of `deck` is a card: three answers, their logs, and their scales.

A short last card has NaNs.
"""

import math
from typing import Any

from guesszoo.compiled.chance import below, draw, mix
from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.compiled.outcome import ILLEGAL, SCORED, TERMINATED, against_the_rest
from guesszoo.records.history import forget, remember
from guesszoo.records.hunches import draw_hunches, draw_table, get, put
from guesszoo.records.modes import estimate, is_legal
from guesszoo.records.numbers import as_written, log_of, rank, same
from guesszoo.records.relative import find_medians
from guesszoo.records.seats import players
from guesszoo.records.state import FINISH, FIRST, FIRST_ROUND, HUNCH, SECOND, SECOND_ROUND, UNKNOWN

TITLES = (
    (39, "World Champion"),
    (35, "European Champion"),
    (30, "German Champion"),
    (25, "State Champion"),
    (20, "District Champion"),
    (0, "Village Champion"),
)


def title(position: int, finish: int = FINISH) -> str:
    """On another track, the titles begin at the same shares of the way."""
    return next(name for space, name in TITLES if position * FINISH >= space * finish)


@inline
def score(estimates: Array, count: int, answer: float, points: Array) -> None:
    """How far each of the first `count` second estimates moves."""
    rank(estimates, count, answer, points)
    runner_up = count  # the rank that follows 0; equally close estimates leave gaps in the ranks
    for seat in range(count):
        runner_up = min(runner_up, points[seat] if points[seat] else count)
    for seat in range(count):
        points[seat] = 1 + (points[seat] <= runner_up) + (points[seat] == 0) + 2 * same(answer, estimates[seat])


@inline
def draw_card(game: Record, deck: Array, key: Any) -> int:
    """A card that has not come up since the deck was last shuffled, which is whenever it runs out."""
    shuffled_at = game.cards_used - game.cards_used % len(deck)
    tries = 0
    while True:
        card: int = below(draw(key, tries), len(deck))
        used = False
        for earlier in range(shuffled_at, game.cards_used):
            used |= game.drawn[earlier] == card
        if not used:
            return card
        tries += 1


@inline
def read_question(game: Record, rules: Record, deck: Array) -> None:
    number = game.cards_used
    key = draw(mix(game.seed), 1 + number)
    card = draw_card(game, deck, draw(key, 0))
    die = below(draw(key, 1), 3 - math.isnan(deck[card, 1]) - math.isnan(deck[card, 2]))
    game.drawn[number], game.question = card, 3 * card + die
    fixed_answer = game.fixed and number < rules.fixed_answer_count
    game.answer = rules.fixed_answers[number] if fixed_answer else deck[card, die]
    game.answer_log = log_of(game.answer) if fixed_answer else int(deck[card, 3 + die])
    fixed_hunches = game.fixed and number < rules.fixed_hunch_count
    game.scale = 1.0 if fixed_answer or fixed_hunches else deck[card, 6 + die]
    game.per_scale = 1 / game.scale
    game.round = SECOND_ROUND if rules.honest else FIRST_ROUND
    if not rules.hunches:
        return
    draw_hunches(game, rules, players(rules), draw(key, 2))
    for seat in range(players(rules)):
        if fixed_hunches:
            put(game, HUNCH, seat, as_written(rules.fixed_hunches[number, seat]))
            game.sureness[seat] = UNKNOWN
        if fixed_answer:
            game.sureness[seat] = UNKNOWN
        if rules.honest:
            put(game, FIRST, seat, get(game, HUNCH, seat))


@inline
def set_up(game: Record, rules: Record, deck: Array, seed: Any, fixed: bool) -> None:
    game.seed, game.fixed = seed, fixed
    game.cards_used = game.to_move = game.over = 0
    for seat in range(players(rules)):
        game.position[seat] = game.points[seat] = 0
    forget(game, rules)
    draw_table(game, rules, draw(mix(seed), 0))
    read_question(game, rules, deck)
    find_medians(game, rules)


@inline
def move_pieces(game: Record, rules: Record, rewards: Array) -> None:
    score(game.value[SECOND], players(rules), game.answer, game.points)
    game.cards_used += 1
    front = 0
    for seat in range(players(rules)):
        game.position[seat] += game.points[seat]
        front = max(front, game.position[seat])
    if front >= rules.finish:
        game.over = TERMINATED
    if rules.margin or game.over:
        _pay(game, rules, front, rewards)
    else:
        for seat in range(players(rules)):
            rewards[seat] = 0.0


@inline
def _pay(game: Record, rules: Record, front: int, rewards: Array) -> None:
    winners = 0
    for seat in range(players(rules)):
        winners += game.position[seat] == front
    for seat in range(players(rules)):
        rewards[seat] = game.points[seat] if rules.margin else (game.position[seat] == front) / winners
    against_the_rest(rewards, players(rules))


@inline
def write(game: Record, rules: Record, seat: int, action: float) -> int:
    """A seat secretly writes its number. Returns ILLEGAL or 0."""
    put(game, FIRST + game.round, seat, estimate(game, rules, seat, action))
    return 0 if is_legal(game, seat, action) else ILLEGAL


@inline
def read_out(game: Record, rules: Record, deck: Array, rewards: Array) -> int:
    """End a round in which all have written. Returns the move's code; `rewards` count only if it says SCORED."""
    game.to_move = code = 0
    if game.round == FIRST_ROUND:
        game.round = SECOND_ROUND
    else:
        move_pieces(game, rules, rewards)
        remember(game, rules)
        if not game.over:
            read_question(game, rules, deck)
        code = int(SCORED | game.over)
    if game.round == SECOND_ROUND:
        find_medians(game, rules)
    return code
