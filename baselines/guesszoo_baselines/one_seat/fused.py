"""The fused step: one compiled call that deals, plays the learner's moves and the bots' replies, and observes.

It calls the game's own `start`, `step` and `observe` kernels and each `CompiledBot`'s kernel by address, so it holds
no rules and no bot's logic. `OneSeat` has the same step in plain Python, for all other opponents.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.calls import address_of, as_items, call
from guesszoo.compiled.chance import next_seed
from guesszoo.compiled.hints import natural, widened
from guesszoo.compiled.intrinsics import copy_items
from guesszoo.compiled.jit import Array, Record, entry_point, inline, kernel
from guesszoo.compiled.outcome import NO_VIEW, TERMINATED, TRUNCATED
from guesszoo.game import Game
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.one_seat.lineups import LEARNER, Draw, draw_lineup
from guesszoo_baselines.streams import new_stream, next_key, seat_seed

_BLOCK = 64  # games that go through all of a step together, while they are in the processor's caches
_NO_FIELD = -1

_PLAN = np.dtype(
    [
        *[(name, "i8") for name in ("start", "step", "observe")],  # the addresses of the game's kernels
        *[(name, "i8") for name in ("view_at", "carried_at")],  # the places in a game of those fields, or _NO_FIELD
        ("simultaneous", "i8"),
    ]
)
_AGENT = np.dtype(
    [
        ("kernel", "i8"),  # a bot's address; for the learner, that of `observe` for its type of observation
        *[(name, "i8") for name in ("settings_count", "settings_size", "memory_size", "uses_chance")],
        *[(name, "i8") for name in ("view_number", "carried", "observation_size", "mask_size")],
        ("key", "u8"),
    ]
)


class Seating(NamedTuple):
    """What a `OneSeat` keeps for each game."""

    lineups: Array  # (games, seats): an index into the agents
    seats: Array  # the learner's
    owed: Array  # the learner's rewards that are not yet reported
    streams: Array  # (games * seats,): the bots' random streams
    memories: Array  # (games * seats, bytes): the bots' memories, as `room_for_memories` makes them


class Report(NamedTuple):
    """What the learner gets from each game. The last four cover the time since its last decision."""

    observations: Array
    masks: Array  # int8; a finished game's allows everything
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array


class _Table(NamedTuple):
    plan: Array
    agents: Array
    settings: Array  # a row of bytes for each agent
    blanks: Array  # and one of what it knows when a game begins
    rule: Draw
    games: Array
    rules: Array
    deck: Array


class _Work(NamedTuple):
    """Room for one block. Rows count from the block's first game."""

    due: Array  # the rows in which somebody moves now
    rows: Array  # with `seats`, where one agent moves now
    seats: Array
    keys: Array
    seen: Array  # flat, like the next, since bots differ in what they observe
    allowed: Array
    memories: Array
    picks: Array
    chosen: Array  # from here on, what the game's `step` reads and writes
    waiting: Array
    rewards: Array
    flags: Array
    illegal: Array
    no_observations: Array
    no_masks: Array


@inline
def _set_seat_field(games: Array, row: int, field_at: int, seat: int, value: int) -> None:
    if field_at != _NO_FIELD:
        games.view(np.uint8)[row * games.itemsize + field_at + seat] = value


@inline
def _deal(table: _Table, seating: Seating, work: _Work, first: int, games: Array, restart: Array, seeds: Array) -> None:
    plan, players, count = table.plan[0], seating.lineups.shape[1], 0
    for row in range(len(restart)):
        work.rows[natural(count)] = row
        count += restart[row]
    for i in range(count):
        row = work.rows[i]
        seed = work.keys[i] = seeds[first + row] if len(seeds) else next_seed(games[row].seed)
        lineup = seating.lineups[first + row]
        seating.seats[first + row] = draw_lineup(seed, table.rule, lineup)
        seating.owed[first + row] = 0.0
        for seat in range(players):
            agent = table.agents[lineup[seat]]
            place, width = (first + row) * players + seat, table.blanks.shape[1]
            seating.streams[place] = new_stream(seat_seed(seed, seat), agent.key)
            if agent.memory_size:
                copy_items(seating.memories, place * width, table.blanks, lineup[seat] * width, agent.memory_size)
            _set_seat_field(games, row, plan.view_at, seat, agent.view_number)
            _set_seat_field(games, row, plan.carried_at, seat, agent.carried)
    if count:
        call(plan.start, (games, table.rules, table.deck, work.rows[:count], work.keys[:count]))


@inline
def _find_turns(plan: Record, work: _Work, games: Array, lineups: Array, due: int, agent: int) -> int:
    """Put the seats in which an agent has to act into `work.rows` and `work.seats`. Returns how many there are."""
    count = 0
    for i in range(due):
        row = natural(work.due[i])
        mover = widened(games[row].to_move)
        for seat in range(mover, lineups.shape[1] if plan.simultaneous else mover + 1):
            work.rows[natural(count)], work.seats[natural(count)] = row, seat
            count += lineups[row, natural(seat)] == agent  # all are written, but only these are kept: no branch
    return count


@inline
def _ask(table: _Table, seating: Seating, work: _Work, first: int, games: Array, agent: int, count: int) -> None:
    """Put a bot's actions for the turns that were found into `work.picks`."""
    bot, rows, seats = table.agents[agent], work.rows[:count], work.seats[:count]
    observations = work.seen[: count * bot.observation_size].reshape(count, bot.observation_size)
    masks = work.allowed[: count * bot.mask_size].reshape(count, bot.mask_size)
    call(table.plan[0].observe, (games, table.rules, rows, seats, bot.view_number, observations, masks))
    keys, picks, size = work.keys[: count * bot.uses_chance], work.picks[:count], bot.memory_size
    players, width = seating.lineups.shape[1], seating.memories.shape[1]
    for i in range(len(keys)):
        keys[i] = next_key(seating.streams, natural((first + rows[i]) * players + seats[i]))
    settings = as_items(table.settings[agent], bot.settings_count, bot.settings_size)
    if not size:
        call(bot.kernel, (observations, masks, keys, settings, picks))
        return
    for i in range(count):
        copy_items(work.memories, i * size, seating.memories, ((first + rows[i]) * players + seats[i]) * width, size)
    call(bot.kernel, (observations, masks, keys, settings, picks, as_items(work.memories, count, size)))
    for i in range(count):
        copy_items(seating.memories, ((first + rows[i]) * players + seats[i]) * width, work.memories, i * size, size)


@inline
def _play(
    table: _Table,
    seating: Seating,
    work: _Work,
    first: int,
    games: Array,
    actions: Array,
    restart: Array,
    illegal: Array,
) -> None:
    """Play the learner's `actions`, if any, except in restarted games. Then let the bots move until it is due again."""
    plan, size = table.plan[0], len(games)
    lineups, seats, owed = seating.lineups[first:], seating.seats[first:], seating.owed[first:]
    chosen, per_game = work.chosen.reshape(-1), lineups.shape[1] if plan.simultaneous else 1
    learner_moves = len(actions) > 0
    while learner_moves or not plan.simultaneous:
        due = 0
        for row in range(size):
            own = learner_moves and not (len(restart) > 0 and restart[row])
            moves = (own | ((plan.simultaneous == 0) & (games[row].to_move != seats[row]))) & (games[row].over == 0)
            work.waiting[row], work.due[natural(due)] = not moves, row
            due += moves
            if learner_moves:
                chosen[natural(row * per_game + seats[row] * plan.simultaneous)] = actions[row]
        if not due:
            return
        for agent in range(LEARNER + 1, len(table.agents)):
            count = _find_turns(plan, work, games, lineups, due, agent)
            if count:
                _ask(table, seating, work, first, games, agent, count)
                for i in range(count):
                    chosen[natural(work.rows[i] * per_game + work.seats[i] * plan.simultaneous)] = work.picks[i]
        # `rows` and `seats` are free again, and take the results of `step` that are not needed.
        call(
            plan.step,
            (
                games,
                table.rules,
                table.deck,
                work.chosen[:size],
                work.waiting[:size],
                widened(NO_VIEW),
                work.rewards[:size],
                work.flags[0][:size],
                work.flags[1][:size],
                work.illegal[:size],
                work.seats[:size],
                work.no_observations[:size],
                work.no_masks[:size],
                work.rows[:size],
            ),
        )
        for row in range(size):
            owed[row] += work.rewards[row, natural(seats[row])]
            if learner_moves:
                illegal[row] = work.illegal[row, natural(seats[row])]
        learner_moves = False


@inline
def _report(
    table: _Table, seating: Seating, work: _Work, first: int, games: Array, pays: bool, restart: Array, report: Report
) -> None:
    end = first + len(games)
    for row in range(len(games)):
        work.rows[row] = row
    learner = table.agents[LEARNER]
    call(
        learner.kernel,
        (
            games,
            table.rules,
            work.rows[: len(games)],
            seating.seats[first:end],
            learner.view_number,
            report.observations[first:end],
            report.masks[first:end],
        ),
    )
    for row in range(len(games)):
        at, over = natural(first + row), games[row].over
        told = pays and not (len(restart) > 0 and restart[row])  # a new game's first step tells what happened in it
        report.terminated[at], report.truncated[at] = told & (over == TERMINATED), told & (over == TRUNCATED)
        report.rewards[at], seating.owed[at] = (seating.owed[at], 0.0) if told else (0.0, seating.owed[at])
        for action in range(report.masks.shape[1] if over else 0):
            report.masks[at, action] = 1


@kernel
def _advance(
    table: _Table, seating: Seating, work: _Work, actions: Array, restart: Array, seeds: Array, report: Report
) -> bool:
    """Returns whether an action was illegal. `actions`, `restart` and `seeds` have an entry for each game, or none.

    With an empty `report` it only deals.
    """
    any_illegal = False
    for first in range(0, len(table.games), _BLOCK):
        end = first + _BLOCK
        games, restarting, illegal = table.games[first:end], restart[first:end], report.illegal[first:end]
        _deal(table, seating, work, first, games, restarting, seeds)
        if len(illegal):
            for row in range(len(illegal)):
                illegal[row] = False
            _play(table, seating, work, first, games, actions[first:end], restarting, illegal)
            _report(table, seating, work, first, games, len(actions) > 0, restarting, report)
            for row in range(len(illegal)):
                any_illegal |= illegal[row]
    return any_illegal


Advance = Callable[[Array, Array, Array, Report], bool]  # `_advance`, tied to one batch of games


def room_for_memories(agents: Sequence[Any], seats: int) -> Array:
    """A row of bytes for each of so many seats, which any of these agents' memories fits in."""
    sizes = [len(agent.blank_memory()) for agent in agents if isinstance(agent, CompiledBot)]
    return np.zeros((seats, max(sizes, default=0)), np.uint8)


def fuse(
    game: Game, bots: Sequence[Any], views: Sequence[str], carried: Array, rule: Draw, seating: Seating, report: Report
) -> Advance | None:
    """The fused step for these games, or `None` if the game or a bot needs Python between two moves.

    `views` and `carried` have the learner's entry first, and then each bot's. `report` shows the arrays' types.
    The result is tied to `game.games`, `game.rules` and `seating`, and checks nothing.
    """
    if not (game.keeps_seats_in_fields() and all(isinstance(bot, CompiledBot) and bot.is_plain() for bot in bots)):
        return None
    if len({bot.layout.dtype for bot in bots}) > 1:
        return None
    agents = np.zeros(len(views), _AGENT)
    agents["view_number"], agents["carried"] = [game.all_views.index(view) for view in views], carried
    agents["observation_size"] = [game.layouts[view].size for view in views]
    agents["mask_size"] = [game.mask_size(view) for view in views]
    blanks = room_for_memories(bots, len(views))
    work = _make_room(game, bots[0].layout.dtype, agents[1:], blanks.shape[1])
    seen, masks, rows = work.seen[None], work.allowed[None], work.rows
    settings = np.zeros((len(views), max(bot.settings.nbytes for bot in bots) // 8 + 1), np.int64).view(np.uint8)
    for agent, row, blank, bot in zip(agents[1:], settings[1:], blanks[1:], bots, strict=True):
        own, memory = bot.settings.copy(), bot.blank_memory()
        row[: own.nbytes], blank[: len(memory)] = own.view(np.uint8), memory
        agent["settings_count"], agent["settings_size"], agent["memory_size"] = len(own), own.itemsize, len(memory)
        agent["key"], agent["uses_chance"] = bot.stream_key[0], bot.uses_chance
        remembered = [] if bot.memory is None else [np.zeros(0, bot.memory.dtype)]
        agent["kernel"] = address_of(bot.kernel, seen, masks, work.keys, own, work.picks, *remembered)
    tables, kernels = (game.games, game.rules), game.kernels
    observers = [address_of(kernels.observe, *tables, rows, rows, 0, out, masks) for out in (report.observations, seen)]
    agents[LEARNER]["kernel"] = observers[0]
    addresses = (
        address_of(kernels.start, *tables, game.deck, rows, work.keys),
        address_of(
            kernels.step,
            *tables,
            game.deck,
            work.chosen,
            work.waiting,
            NO_VIEW,
            work.rewards,
            *work.flags,
            work.illegal,
            rows,
            work.no_observations,
            work.no_masks,
            rows,
        ),
        observers[1],
    )
    if not (all(addresses) and agents["kernel"].all()):
        return None
    fields: Any = game.record.fields
    places = [fields[name][1] if name else _NO_FIELD for name in (game.view_field, game.carried_field)]
    plan = np.array([(*addresses, *places, game.simultaneous)], _PLAN)
    tied = _Table(plan, agents, settings, blanks, rule, game.games, game.rules, game.deck), seating, work
    examples = np.zeros(0, game.action_dtype), work.waiting, work.keys, report
    return partial(entry_point(_advance, *tied, *examples), *tied)


def _make_room(game: Game, observed: np.dtype[Any], bots: Array, memory_size: int) -> _Work:
    size, players = min(len(game.games), _BLOCK), game.num_players
    turns = size * players + 1  # `_find_turns` writes one past the last that it keeps
    return _Work(
        due=np.zeros(size, np.int64),
        rows=np.zeros(turns, np.int64),
        seats=np.zeros(turns, np.int64),
        keys=np.zeros(turns, np.uint64),
        seen=np.zeros(turns * bots["observation_size"].max(), observed),
        allowed=np.zeros(turns * bots["mask_size"].max(), np.int8),
        memories=np.zeros(turns * memory_size, np.uint8),
        picks=np.zeros(turns, np.float32),
        chosen=np.zeros((size, players) if game.simultaneous else size, game.action_dtype),
        waiting=np.zeros(size, bool),
        rewards=np.zeros((size, players)),
        flags=np.zeros((2, size), bool),
        illegal=np.zeros((size, players), bool),
        no_observations=np.zeros((size, 1, 0), game.layouts[game.defaults[game.view_option]].dtype),
        no_masks=np.zeros((size, 1, 0), np.int8),
    )
