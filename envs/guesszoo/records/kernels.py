"""Records over arrays of games: the compiled calls that `guesszoo.game.Game` describes."""

from typing import Any

from guesszoo.compiled.chance import next_seed
from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.intrinsics import arrays_apart, copy_items, prefetch
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.compiled.outcome import ILLEGAL, NO_VIEW
from guesszoo.records import imagine
from guesszoo.records.modes import CONTINUOUS, RELATIVE, is_legal
from guesszoo.records.observations import write_mask, write_observation
from guesszoo.records.relative import find_medians
from guesszoo.records.rules import read_out, set_up, write
from guesszoo.records.seats import players
from guesszoo.records.state import GAME

_AHEAD = 2  # games; a large batch does not fit the processor's caches
_BUSY_BYTES = GAME.fields["drawn"][1] + 64  # type: ignore[index]
# A branch on this count or on the view, with the same call on both sides, has the compiler make a faster copy of it.
_USUAL_PLAYERS = 4


@inline
def _write_all(game: Record, rules: Record, view: int, observations: Array, masks: Array) -> None:
    for seat in range(players(rules)):
        write_observation(game, rules, seat, view, observations[seat])
        write_mask(game, masks[seat])


@kernel
def start(games: Array, rules: Array, deck: Array, rows: Array, seeds: Array) -> None:
    for i in range(len(rows)):
        game = games[rows[i]]
        set_up(game, rules[0], deck, seeds[i] if len(seeds) else next_seed(game.seed), False)


@kernel
def start_fixed(games: Array, rules: Array, deck: Array) -> None:
    for row in range(len(games)):
        set_up(games[row], rules[0], deck, games[row].seed, True)


@kernel
def act(games: Array, rules: Array, deck: Array, rewards: Array, action: float) -> int:
    game, table = games[0], rules[0]
    seat = widened(game.to_move)
    if table.strict and not is_legal(game, seat, action):
        return ILLEGAL
    code = write(game, table, seat, action)
    game.to_move += 1
    if game.to_move < table.num_players:
        return int(code | game.to_move)
    return code | read_out(game, table, deck, rewards)


@kernel
def first_illegal(games: Array, rules: Array, actions: Array, waiting: Array) -> int:
    for row in range(len(games)):
        if len(waiting) and waiting[row]:
            continue
        for seat in range(rules[0].num_players):
            if not is_legal(games[row], seat, actions[row, seat]):
                return row
    return -1


@inline
def _step(
    games: Array,
    table: Record,
    deck: Array,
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
    ended, any_illegal = 0, False
    for row in range(len(games)):
        row = natural(row)
        for offset in range(0, observations.strides[0], 64):  # the next game's
            prefetch(observations, (row + 1) * observations.shape[1] * observations.shape[2], offset)
        game = games[row]
        moves = not game.over and not (len(waiting) and waiting[row])
        for seat in range(players(table)):
            rewards[row, seat] = 0.0
            illegal[row, seat] = moves and write(game, table, seat, actions[row, seat]) == ILLEGAL
            any_illegal |= illegal[row, seat]
        if moves:
            read_out(game, table, deck, rewards[row])
        terminated[row], truncated[row], to_move[row] = game.over != 0, False, 0
        finished[natural(ended)] = row
        ended += game.over != 0  # every row is written, but only a finished one is kept: no branch
        for offset in range(0, _BUSY_BYTES, 64):
            prefetch(games, row + _AHEAD, offset)
        if view is None:  # known when compiling, so that the rest is left out
            continue
        if view == CONTINUOUS:  # noqa: SIM114
            _write_all(game, table, view, observations[row], masks[row])
        elif view == RELATIVE:  # noqa: SIM114
            _write_all(game, table, view, observations[row], masks[row])
        elif view != NO_VIEW:
            _write_all(game, table, view, observations[row], masks[row])
    return ended, any_illegal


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
    given = games, rules[0], deck, actions, waiting, view
    results = rewards, terminated, truncated, illegal, to_move, observations, masks, finished
    if rules[0].num_players == _USUAL_PLAYERS:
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
    return _step(games, rules[0], deck, actions, waiting, None, *results)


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
    for i in range(len(rows)):
        row = rows[i]
        copy_items(final[i], 0, observations[row], 0, final[i].size)
        if autoreset:
            set_up(games[row], rules[0], deck, next_seed(games[row].seed), False)
            _write_all(games[row], rules[0], view, observations[row], masks[row])


@inline
def _observe(
    games: Array, table: Record, rows: Array, seats: Array, view: int, observations: Array, masks: Array
) -> None:
    for i in range(len(rows)):
        game = games[natural(rows[i])]
        write_observation(game, table, natural(seats[i]), view, observations[i])
        write_mask(game, masks[i])


@kernel
def observe(
    games: Array, rules: Array, rows: Array, seats: Array, view: int, observations: Array, masks: Array
) -> None:
    arrays_apart()
    if rules[0].num_players == _USUAL_PLAYERS and view == CONTINUOUS:
        return _observe(games, rules[0], rows, seats, view, observations, masks)
    return _observe(games, rules[0], rows, seats, view, observations, masks)


@kernel
def observe_one(games: Array, rules: Array, seat: int, view: int, observation: Array, mask: Array) -> None:
    write_observation(games[0], rules[0], seat, view, observation)
    write_mask(games[0], mask)


@kernel
def resample(games: Array, rules: Array, deck: Array, seat: int, seed: Any) -> None:
    imagine.resample(games[0], rules[0], deck, seat, seed)
    find_medians(games[0], rules[0])
