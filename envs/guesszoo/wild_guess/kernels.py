"""Wild Guess over arrays of games: the compiled calls that `guesszoo.game.Game` describes."""

from typing import Any

from guesszoo.compiled.chance import next_seed
from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.intrinsics import arrays_apart, prefetch
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.compiled.outcome import ILLEGAL, NO_VIEW, TERMINATED, TRUNCATED
from guesszoo.wild_guess.imagine import adds_up, deal_unseen, imagine
from guesszoo.wild_guess.observations import write_mask, write_observation
from guesszoo.wild_guess.rules import deal, legal_actions, play_and_pay, players
from guesszoo.wild_guess.state import GAME, LANE, MAX_PLAYERS, WORD

_BLOCK = 16  # games that are played and then observed: two small loops run faster than one large
_PILES_AT = GAME.fields["piles"][1] + WORD  # type: ignore[index]
# A branch on the players, with the same call on both sides, has the compiler make a faster copy for such tables.
_USUAL_PLAYERS = 2


@inline
def _fetch(games: Array, row: int, rules: Record) -> None:
    """Start loading the busy parts of a game, since a large batch does not fit the processor's caches."""
    prefetch(games, row, 0)
    prefetch(games, row, 64)
    for edge in range(players(rules) + 1):
        prefetch(games, row, _PILES_AT + edge * LANE - 16)
        prefetch(games, row, _PILES_AT + edge * LANE + 16)


@kernel
def start(games: Array, rules: Array, deck: Array, rows: Array, seeds: Array) -> None:
    for i in range(len(rows)):
        game = games[rows[i]]
        deal(game, rules[0], deck, seeds[i] if len(seeds) else next_seed(game.seed))


@kernel
def act(games: Array, rules: Array, deck: Array, rewards: Array, action: float) -> int:
    game = games[0]
    if rules[0].strict and not (legal_actions(game, rules[0], game.to_move) >> int(action)) & 1:
        return ILLEGAL
    for seat in range(players(rules[0])):
        rewards[seat] = 0.0
    return play_and_pay(game, rules[0], int(action), rewards)


@kernel
def first_illegal(games: Array, rules: Array, actions: Array, waiting: Array) -> int:
    for row in range(len(games)):
        if len(waiting) and waiting[row]:
            continue
        game = games[row]
        if not game.over and not (legal_actions(game, rules[0], game.to_move) >> actions[row]) & 1:
            return row
    return -1


@inline
def _step(
    games: Array,
    table: Record,
    actions: Array,
    waiting: Array,
    view: int | None,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    illegal: Array,
    to_move: Array,
    observations: Array,
    masks: Array,
    finished: Array,
) -> tuple[int, bool]:
    ended = codes = 0
    for first in range(0, len(games), _BLOCK):
        end = min(first + _BLOCK, len(games))
        for row in range(first, end):
            row = natural(row)
            game = games[row]
            for seat in range(players(table)):
                rewards[row, seat], illegal[row, seat] = 0.0, False
            if not game.over and not (len(waiting) and waiting[row]):
                seat = game.to_move
                code = play_and_pay(game, table, actions[row], rewards[row])
                if code & ILLEGAL:
                    illegal[row, seat], codes = True, code
            terminated[row], truncated[row] = game.over == TERMINATED, game.over == TRUNCATED
            to_move[row], finished[natural(ended)] = game.to_move, row
            ended += game.over != 0  # every row is written, but only a finished one is kept: no branch
            _fetch(games, row + _BLOCK, table)
            if table.num_players > _USUAL_PLAYERS:  # only their longer observations gain by it
                for offset in range(0, observations.strides[0], 64):
                    prefetch(observations, row * observations.shape[2], offset)
        if view is None:  # known when compiling, so that the rest is left out
            continue
        for row in range(first, first if view == NO_VIEW else end):
            row = natural(row)
            seat = widened(games[row].to_move)
            write_mask(games[row], table, seat, masks[row, 0])
            write_observation(games[row], table, seat, view, observations[row, 0])
    return ended, codes != 0


@kernel
def step(
    games: Array,
    rules: Array,
    deck: Array,
    actions: Array,
    waiting: Array,
    view: int,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    illegal: Array,
    to_move: Array,
    observations: Array,
    masks: Array,
    finished: Array,
) -> tuple[int, bool]:
    arrays_apart()
    given = games, rules[0], actions, waiting, view
    results = rewards, terminated, truncated, illegal, to_move, observations, masks, finished
    if rules[0].num_players == _USUAL_PLAYERS:
        return _step(*given, *results)
    if rules[0].num_players == MAX_PLAYERS:
        return _step(*given, *results)
    return _step(*given, *results)


@kernel
def step_unobserved(
    games: Array,
    rules: Array,
    deck: Array,
    actions: Array,
    waiting: Array,
    view: int,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    illegal: Array,
    to_move: Array,
    observations: Array,
    masks: Array,
    finished: Array,
) -> tuple[int, bool]:
    arrays_apart()
    results = rewards, terminated, truncated, illegal, to_move, observations, masks, finished
    return _step(games, rules[0], actions, waiting, None, *results)


@kernel
def finish(
    games: Array,
    rules: Array,
    deck: Array,
    rows: Array,
    view: int,
    autoreset: bool,
    final: Array,
    to_move: Array,
    observations: Array,
    masks: Array,
) -> None:
    table = rules[0]
    for i in range(len(rows)):
        row = rows[i]
        game = games[row]
        for seat in range(widened(table.num_players)):
            write_observation(game, table, seat, view, final[i, seat])
        if autoreset:
            deal(game, table, deck, next_seed(game.seed))
            to_move[row] = game.to_move
            write_observation(game, table, to_move[row], view, observations[row, 0])
            write_mask(game, table, to_move[row], masks[row, 0])


@kernel
def observe(
    games: Array, rules: Array, rows: Array, seats: Array, view: int, observations: Array, masks: Array
) -> None:
    for i in range(len(rows)):
        game, seat = games[natural(rows[i])], natural(seats[i])
        write_observation(game, rules[0], seat, view, observations[i])
        write_mask(game, rules[0], seat, masks[i])


@kernel
def observe_one(games: Array, rules: Array, seat: int, view: int, observation: Array, mask: Array) -> None:
    write_observation(games[0], rules[0], seat, view, observation)
    write_mask(games[0], rules[0], seat, mask)


@kernel
def resample(games: Array, rules: Array, seat: int, full: Array, seed: Any) -> None:
    games[0].seed = seed
    deal_unseen(games[0], rules[0], seat, full)


@kernel
def imagine_all(games: Array, rules: Array, full: Array, seeds: Array) -> bool:
    """Returns whether the observation adds up; if not, the games are left alone."""
    possible = adds_up(rules[0], full)
    for row in range(len(games) * possible):
        imagine(games[row], rules[0], full, seeds[row])
    return possible
