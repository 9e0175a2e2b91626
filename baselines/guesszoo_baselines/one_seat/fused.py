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
from guesszoo.compiled.intrinsics import copy_items, part, put_byte
from guesszoo.compiled.jit import Array, Record, entry_point, inline, kernel
from guesszoo.compiled.outcome import NO_VIEW, SEAT, TERMINATED, TRUNCATED
from guesszoo.game import Game
from guesszoo.interfaces.step import step_fields, unobserved_step
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.one_seat.lineups import LEARNER, Draw, draw_lineup
from guesszoo_baselines.streams import new_stream, next_key, seat_seed

_BLOCK = 64  # games that go through all of a step together, while they are in the processor's caches
_MOST_SEATS = SEAT + 1
_TURNS = _BLOCK * _MOST_SEATS + 1  # `_find_turns` writes one past the last that it keeps
_NO_FIELD = -1

# One record, and not a tuple of arrays, since every array that is passed on makes compiling slower.
_WORK = np.dtype(
    [
        *[(name, "i8") for name in ("start", "step")],  # the addresses of the game's kernels
        *[(name, "i8") for name in ("view_at", "carried_at")],  # the places in a game of those fields, or _NO_FIELD
        *[(name, "i8") for name in ("seen_at", "allowed_at", "memories_at")],  # the places in `room` of a bot's input
        *[(name, "i8") for name in ("players", "simultaneous")],
        # Working space for one block. Rows count from the block's first game.
        ("due", "i8", (_BLOCK,)),  # the rows in which somebody moves now
        *[(name, "i8", (_TURNS,)) for name in ("rows", "seats")],  # where one agent moves now
        ("keys", "u8", (_TURNS,)),
        ("picks", "f4", (_TURNS,)),
        ("rewards", "f8", (_TURNS,)),  # from here on, what the game's `step` reads and writes
        ("illegal", "u1", (_TURNS,)),
        *[(name, "u1", (_BLOCK,)) for name in ("waiting", "terminated", "truncated")],
    ],
    align=True,
)
_AGENT = np.dtype(
    [
        *[(name, "i8") for name in ("kernel", "observe")],  # addresses
        *[(name, "i8") for name in ("settings_at", "settings_count", "settings_size")],  # in `room`; of an item
        *[(name, "i8") for name in ("blank_at", "memory_size")],  # in `room`: what it knows when a game begins
        *[(name, "i8") for name in ("view_number", "carried", "observation_size", "value_size", "mask_size")],
        ("uses_chance", "i8"),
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


@inline
def _find_turns(work: Record, games: Array, lineups: Array, due: int, agent: int) -> int:
    """Put the seats in which an agent has to act into `work.rows` and `work.seats`. Returns how many there are."""
    count = 0
    for i in range(due):
        row = natural(work.due[i])
        mover = widened(games[row].to_move)
        for seat in range(mover, work.players if work.simultaneous else mover + 1):
            work.rows[natural(count)], work.seats[natural(count)] = row, seat
            count += lineups[row, natural(seat)] == agent  # all are written, but only these are kept: no branch
    return count


@inline
def _ask(
    work: Record, bot: Record, room: Array, games: Array, rules: Array, streams: Array, memories: Array, count: int
) -> None:
    """Put a bot's actions for the turns that were found into `work.picks`."""
    rows, seats, picks = part(work.rows, 0, (count,)), part(work.seats, 0, (count,)), part(work.picks, 0, (count,))
    seen = as_items(part(room, work.seen_at, (count, bot.observation_size)), bot.value_size)
    masks = part(room, work.allowed_at, (count, bot.mask_size))
    call(bot.observe, (games, rules, rows, seats, bot.view_number, seen, masks))
    keys, size, width = part(work.keys, 0, (count * bot.uses_chance,)), bot.memory_size, memories.shape[1]
    settings = as_items(part(room, bot.settings_at, (bot.settings_count,)), bot.settings_size)
    for i in range(len(keys)):
        keys[i] = next_key(streams, natural(rows[i] * work.players + seats[i]))
    if not size:
        call(bot.kernel, (seen, masks, keys, settings, picks))
        return
    for i in range(count):
        copy_items(room, work.memories_at + i * size, memories, (rows[i] * work.players + seats[i]) * width, size)
    call(bot.kernel, (seen, masks, keys, settings, picks, as_items(part(room, work.memories_at, (count,)), size)))
    for i in range(count):
        copy_items(memories, (rows[i] * work.players + seats[i]) * width, room, work.memories_at + i * size, size)


@inline
def _move(work: Record, games: Array, rules: Array, deck: Array, chosen: Array) -> None:
    """Call the game's `step`. `work.rows` and `work.seats` are free again, and take the results that are not needed."""
    by_game, by_seat = (len(games),), (len(games), work.players)
    waiting, nothing = part(work.waiting, 0, by_game), part(work.waiting, 0, (len(games), 1, 0))
    rewards, illegal = part(work.rewards, 0, by_seat), part(work.illegal, 0, by_seat)
    terminated, truncated = part(work.terminated, 0, by_game), part(work.truncated, 0, by_game)
    to_move, finished = part(work.seats, 0, by_game), part(work.rows, 0, by_game)
    given = games, rules, deck, chosen[: len(games)], waiting, np.int64(NO_VIEW)
    call(work.step, (*given, rewards, terminated, truncated, illegal, to_move, nothing, nothing, finished))


@inline
def _deal(
    work: Record,
    agents: Array,
    room: Array,
    rule: Draw,
    seating: Seating,
    first: int,
    games: Array,
    restart: Array,
    seeds: Array,
) -> int:
    """Seat the games that restart, and put their rows and seeds into `work.rows` and `work.keys`. Returns how many."""
    lineups, seats, owed, streams, memories = seating
    count = 0
    for row in range(len(games) if len(restart) else 0):
        at = first + row
        if not restart[at]:
            continue
        seed = seeds[at] if len(seeds) else next_seed(games[row].seed)
        work.rows[count], work.keys[count] = row, seed
        count += 1
        lineup = part(lineups, at * work.players, (work.players,))
        seats[at], owed[at] = draw_lineup(seed, rule, lineup), 0.0
        for seat in range(work.players):
            agent, place = agents[lineup[seat]], at * work.players + seat
            streams[place] = new_stream(seat_seed(seed, seat), agent.key)
            if agent.memory_size:
                copy_items(memories, place * memories.shape[1], room, agent.blank_at, agent.memory_size)
            if work.view_at != _NO_FIELD:
                put_byte(games, row, work.view_at + seat, agent.view_number)
            if work.carried_at != _NO_FIELD:
                put_byte(games, row, work.carried_at + seat, agent.carried)
    return count


@inline
def _find_due(work: Record, games: Array, seats: Array, first: int, learner_moves: bool, restart: Array) -> int:
    """Put the games in which somebody moves now into `work.due`, and mark the others as waiting. Returns how many."""
    due = 0
    for row in range(len(games)):
        game, at = games[row], natural(first + row)
        own = learner_moves and not (len(restart) > 0 and restart[at])
        moves = (own | ((work.simultaneous == 0) & (game.to_move != seats[at]))) & (game.over == 0)
        work.waiting[row], work.due[natural(due)] = not moves, row
        due += moves
    return due


@inline
def _report(games: Array, owed: Array, first: int, pays: bool, restart: Array, report: Report) -> None:
    """All but the observations and the illegal actions."""
    _, masks, rewards, terminated, truncated, _ = report
    for row in range(len(games)):
        at, over = natural(first + row), games[row].over
        told = pays and not (len(restart) > 0 and restart[at])  # a new game's first step tells what happened in it
        terminated[at], truncated[at] = told & (over == TERMINATED), told & (over == TRUNCATED)
        rewards[at], owed[at] = (owed[at], 0.0) if told else (0.0, owed[at])
        for action in range(masks.shape[1] if over else 0):
            masks[at, action] = 1


@inline
def _show(
    work: Record,
    learner: Record,
    games: Array,
    rules: Array,
    seats: Array,
    first: int,
    observations: Array,
    masks: Array,
) -> None:
    size = len(games)
    for row in range(size):
        work.rows[row] = row
    seen = part(observations, first * learner.observation_size, (size, learner.observation_size))
    allowed = part(masks, first * learner.mask_size, (size, learner.mask_size))
    rows, own = part(work.rows, 0, (size,)), part(seats, first, (size,))
    call(learner.observe, (games, rules, rows, own, learner.view_number, seen, allowed))


@kernel
def _advance(
    works: Array,
    agents: Array,
    room: Array,
    rule: Draw,
    all_games: Array,
    rules: Array,
    deck: Array,
    chosen: Array,
    seating: Seating,
    actions: Array,
    restart: Array,
    seeds: Array,
    report: Report,
) -> bool:
    """Deal, play the learner's `actions` in the other games, and let the bots move until it is due again.

    `actions`, `restart` and `seeds` have an entry for each game, or none. With an empty `report` it only deals.
    Returns whether an action was illegal.
    """
    work, any_illegal, illegal = works[0], False, report.illegal
    all_lineups, seats, owed, all_streams, all_memories = seating
    players, width, per_game = work.players, all_memories.shape[1], work.players if work.simultaneous else 1
    picked = part(chosen, 0, (chosen.size,))
    for first in range(0, len(all_games), _BLOCK):
        size = len(all_games) - first if first + _BLOCK > len(all_games) else _BLOCK
        games, lineups = part(all_games, first, (size,)), part(all_lineups, first * players, (size, players))
        streams = part(all_streams, first * players, (size * players,))
        memories = part(all_memories, first * players * width, (size * players, width))
        count = _deal(work, agents, room, rule, seating, first, games, restart, seeds)
        if count:
            call(work.start, (games, rules, deck, part(work.rows, 0, (count,)), part(work.keys, 0, (count,))))
        if not len(illegal):
            continue
        learner_moves = len(actions) > 0
        for row in range(size):
            illegal[natural(first + row)] = False
            if learner_moves:
                picked[natural(row * per_game + seats[first + row] * work.simultaneous)] = actions[first + row]
        while True:
            due = _find_due(work, games, seats, first, learner_moves, restart)
            if not due:
                break
            for agent in range(LEARNER + 1, len(agents)):
                count = _find_turns(work, games, lineups, due, agent)
                if count:
                    _ask(work, agents[agent], room, games, rules, streams, memories, count)
                    for i in range(count):
                        picked[natural(work.rows[i] * per_game + work.seats[i] * work.simultaneous)] = work.picks[i]
            _move(work, games, rules, deck, chosen)
            for row in range(size):
                at = natural(first + row)
                own = natural(row * players + seats[at])
                owed[at] += work.rewards[own]
                if learner_moves and work.illegal[own]:
                    illegal[at] = any_illegal = True
            learner_moves = False
        _show(work, agents[LEARNER], games, rules, seats, first, report.observations, report.masks)
        _report(games, owed, first, len(actions) > 0, restart, report)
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
    if game.num_players > _MOST_SEATS:
        return None
    players, kernels, tables = game.num_players, game.kernels, (game.games, game.rules)
    turns, room = min(len(game.games), _BLOCK) * players, bytearray()

    def keep(content: bytes) -> int:
        """Add to the room, at a place that is aligned for any type."""
        at = len(room)
        room.extend(content + bytes(-len(content) % 16))
        return at

    rows, keys, masks = np.zeros(0, np.int64), np.zeros(0, np.uint64), np.zeros((0, 0), np.int8)
    agents = np.zeros(len(views), _AGENT)
    agents["carried"] = carried
    for agent, view, bot in zip(agents, views, [None, *bots], strict=True):
        layout = game.layouts[view]
        seen = np.zeros((0, 0), layout.dtype)
        agent["view_number"], agent["mask_size"] = game.all_views.index(view), game.mask_size(view)
        agent["observation_size"], agent["value_size"] = layout.size, seen.itemsize
        agent["observe"] = address_of(kernels.observe, *tables, rows, rows, 0, seen, masks)
        if bot is None:
            continue
        settings, blank = bot.settings.copy(), bot.blank_memory()
        agent["settings_at"], agent["settings_count"] = keep(settings.tobytes()), len(settings)
        agent["settings_size"], agent["key"], agent["uses_chance"] = (
            settings.itemsize,
            bot.stream_key[0],
            bot.uses_chance,
        )
        agent["blank_at"], agent["memory_size"] = keep(blank.tobytes()), len(blank)
        memory = [] if bot.memory is None else [np.zeros(0, bot.memory.dtype)]
        agent["kernel"] = address_of(bot.kernel, seen, masks, keys, settings, np.zeros(0, np.float32), *memory)

    works = np.zeros(1, _WORK)
    fields: Any = game.record.fields
    works["players"], works["simultaneous"] = players, game.simultaneous
    for place, name in ("view_at", game.view_field), ("carried_at", game.carried_field):
        works[place] = fields[name][1] if name else _NO_FIELD
    works["seen_at"] = keep(bytes(turns * int((agents["observation_size"] * agents["value_size"])[1:].max())))
    works["allowed_at"] = keep(bytes(turns * int(agents["mask_size"].max())))
    works["memories_at"] = keep(bytes(turns * int(agents["memory_size"].max())))
    chosen, flags = np.zeros((_BLOCK, players) if game.simultaneous else _BLOCK, game.action_dtype), np.zeros(0, bool)
    results = [np.zeros(field.shape, field.dtype) for field in step_fields(game, 0, None)]
    works["start"] = address_of(kernels.start, *tables, game.deck, rows, keys)
    works["step"] = address_of(unobserved_step(game), *tables, game.deck, chosen, flags, NO_VIEW, *results, rows)
    if not all(
        np.all(addresses) for addresses in (works["start"], works["step"], agents["observe"], agents["kernel"][1:])
    ):
        return None
    tied = works, agents, np.frombuffer(room, np.uint8).copy(), rule, *tables, game.deck, chosen, seating
    return partial(entry_point(_advance, *tied, np.zeros(0, game.action_dtype), flags, keys, report), *tied)
