"""Playing one job's games."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent, make_pooled_agent
from guesszoo_baselines.factory import carried_by, carry
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.behaviour import GROUPS, Behaviour
from guesszoo_evaluation.clipping import Clipping
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.match import Watcher, Watchers, deciding, play_games, played_actions
from guesszoo_evaluation.tournaments.agent_proxy import FAULTS, AgentError, AgentProxy, Fault
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.tournaments.script_agents import ScriptAgent
from guesszoo_evaluation.transcripts import TRANSCRIPTS, Line, Transcript, as_json_lines
from guesszoo_evaluation.workers.file_bundle import FileBundle, locate

WHOLE_WIN = 60  # any number of seats can share it evenly, so sums are exact in any order


@dataclass
class Results:
    """A job's games. What has a default is missing from version 1 of a job's file."""

    shares: Array  # (games, seats), of WHOLE_WIN; all zero after truncation
    lengths: Array  # (games,)
    standings: Array  # (games, seats)
    illegal: Array  # (games, seats)
    forfeits: Array  # (games, seats): moves
    tallies: Array  # (members, measures, 2); see `Behaviour`
    move_counts: Array  # (games,): 0 unless the game's actions are kept
    moves: Array  # those actions, game after game
    views: list[str]  # by member; empty for one that did not play
    faults: list[dict[str, Any]]  # by member and kind: how many moves and games, and the first game and message
    measures: list[str] = field(default_factory=list)  # the keys of the tallies, as they were played
    tallies_by_group: Array | None = None
    move_faults: Array | None = None  # for each of `moves`: its place in FAULTS, or -1
    known_views: list[str] = field(default_factory=list)  # see `SeatedGames`
    clipped: list[dict[str, Any]] = field(default_factory=list)  # by member: how many moves, the first game, a message
    text: list[dict[str, int]] = field(default_factory=list)  # by member that plays in text: see `Exchange.usage`
    extras: dict[str, bytes] = field(default_factory=dict)  # further files, by name, that are saved with the job


class _Referee(Watcher):
    """Writes some of a job's games into its results, and plays the moves that are forfeited."""

    def __init__(
        self, behaviour: Behaviour, results: Results, first_game: int, places: Array, keep_moves: bool
    ) -> None:
        self._behaviour, self._results, self._first_game, self._places = behaviour, results, first_game, places
        self._keep_moves = keep_moves
        self.moves: list[tuple[Array, Array, Array]] = []  # for each step: its games' places, actions and faults
        self._unread: list[tuple[int, int, int, Fault]] = []  # place, seat and member of text agents' forfeits

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._turns, self._faults = turns, np.full(tables.lineups.shape, -1, np.int8)
        for member, turn in turns.items():
            if isinstance(tables.agents[member], AgentProxy):
                moves = zip(actions[member], turn.seats.tolist(), strict=True)
                actions[member] = [self._settle(tables, int(games[0]), member, *move) for move in moves]
        for each in tables.text.exchanges if tables.text else ():
            if each.forfeited:
                fault = Fault("late" if getattr(each.reply, "late", False) else "unreadable", each.reason)
                self._faults[each.row, each.seat] = FAULTS.index(fault.kind)
                self._unread.append((int(self._places[games[each.row]]), each.seat, each.agent, fault))

    def count_unread(self) -> None:
        """After the last game, and in the order of the games, which does not depend on how many were in flight."""
        for forfeit in sorted(self._unread, key=lambda forfeit: forfeit[0]):
            self._count(*forfeit)

    def after(self, tables: SeatedGames, games: Array) -> None:
        if self._keep_moves:
            rows, seats = deciding(tables, self._turns)
            places = self._places[games[rows]].astype(np.min_scalar_type(len(self._results.shares)))
            self.moves.append((places, played_actions(tables, rows, seats), self._faults[rows, seats]))

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        places = self._places[games[rows]]
        self._results.lengths[places] = self._behaviour.lengths(tables, rows)
        self._results.standings[places] = self._behaviour.standings(tables, rows)
        for member in np.flatnonzero(np.bincount(tables.lineups[rows].ravel())):
            self._results.views[member] = tables.views[member]
            self._results.known_views[member] = tables.known_views[member]

    def _settle(self, tables: SeatedGames, game: int, member: int, action: float | Fault, seat: int) -> float:
        if not isinstance(action, Fault):
            return action
        self._faults[0, seat] = FAULTS.index(action.kind)
        self._count(int(self._places[game]), seat, member, action)
        return self._behaviour.forfeit(tables, member, seat)

    def _count(self, place: int, seat: int, member: int, fault: Fault) -> None:
        self._results.forfeits[place, seat] += 1
        number, faults = self._first_game + place + 1, self._results.faults
        entry = next((each for each in faults if (each["member"], each["kind"]) == (member, fault.kind)), None)
        if entry is None:
            entry = {"member": member, **fault._asdict(), "moves": 0, "games": 0, "first_game": number, "last_game": 0}
            faults.append(entry)
        entry.update(moves=entry["moves"] + 1, games=entry["games"] + (entry["last_game"] != number), last_game=number)


def play_job(
    plan: Plan,
    luggage: FileBundle,
    strict: bool,
    travelled: bool,
    index: int,
    *,
    sent: Mapping[str, ScriptAgent] = {},
    keep_moves: bool = False,
) -> Results:
    with luggage.unpacked() as folder:
        games = plan.job(index)
        return play_range(plan, folder, games, strict=strict, travelled=travelled, sent=sent, keep_moves=keep_moves)


def play_range(
    plan: Plan,
    folder: Path,
    games: range,
    *,
    strict: bool = False,
    travelled: bool = False,
    replaying: bool = False,
    sent: Mapping[str, ScriptAgent] = {},
    keep_moves: bool = False,
) -> Results:
    """The actions of games with an outside agent or `llm` are kept, since they may not repeat; with `keep_moves`, all.

    `replaying` plays only the other games, and keeps their actions. `folder` holds the luggage.
    """
    schedule, kind, count = plan.schedule(games), BEHAVIOURS[plan.config.game], len(plan.members)
    options, shape = locate(plan.options, folder), schedule.members.shape
    by_group = np.zeros((GROUPS, count, len(kind.measures), 2))
    results = Results(
        np.zeros(shape, np.uint8), np.zeros(len(games), np.int32), np.zeros(shape, np.uint8),
        np.zeros(shape, np.int32), np.zeros(shape, np.int32), by_group[0], np.zeros(len(games), np.int32), np.zeros(0),
        [""] * count, [], [measure.key for measure in kind.measures], by_group, np.zeros(0, np.int8), [""] * count,
    )  # fmt: skip

    def tell_of_clipping(places: Array, member: int, game: int, message: str) -> None:
        if strict:
            raise AgentError(f"{plain(plan.members[member].agent)}: {message}")
        results.clipped.append({"member": member, "first_game": games[places[game]] + 1, "message": message})

    outsiders = [index for index, member in enumerate(plan.members) if member.trial]
    # Three passes, so that a guarded agent, which plays one game at a time, does not slow the other games.
    passes = np.select([np.isin(schedule.members, who).any(axis=1) for who in (outsiders, plan.models)], [2, 1])
    moves = []
    lines: list[Line] = []
    for outside in (0,) if replaying else range(3):
        if not len(places := np.flatnonzero(passes == outside)):
            continue
        lineups, behaviour = schedule.members[places], kind(count, schedule.groups[places] % GROUPS)
        referee = _Referee(behaviour, results, games.start, places, outside > 0 or replaying or keep_moves)
        clipping = Clipping(count, outsiders if outside else (), partial(tell_of_clipping, places))
        transcript = Transcript(plan.member_names, (games.start + 1 + places).item, lines.extend)
        with contextlib.ExitStack() as stack:
            seat = partial(_seat, plan, folder, options, games.start, strict, travelled, sent, stack)
            present = {member: seat(member) for member in np.unique(lineups).tolist()}
            # Absent members are never asked; any agent keeps their place.
            agents = [present.get(member, present[lineups[0, 0]]) for member in range(count)]
            played = play_games(
                plan.config.game, agents, schedule.seeds[places], lineups, options,
                agent_seeds=schedule.agent_seeds[places], watcher=Watchers(referee, behaviour, clipping, transcript),
                at_once=1 if any(isinstance(agent, AgentProxy) for agent in agents) else None,
            )  # fmt: skip
        results.shares[places] = np.rint(played.shares * WHOLE_WIN)
        # A text agent's forfeits are not among the illegal moves, and it makes no others.
        results.illegal[places] = np.maximum(played.illegal - results.forfeits[places] * kind.forfeit_is_illegal, 0)
        referee.count_unread()
        results.text += [{"member": member, **usage} for member, usage in transcript.usage.items()]
        by_group += behaviour.by_group
        for entry in results.clipped:
            entry["moves"] = int(clipping.counts[entry["member"]])
        moves += referee.moves
    results.tallies = by_group.sum(axis=0)
    if lines:
        results.extras[TRANSCRIPTS] = as_json_lines(sorted(lines, key=lambda line: line["game"]))
    if moves:
        places, actions, faults = map(np.concatenate, zip(*moves, strict=True))
        order = places.argsort(kind="stable")
        results.moves, results.move_faults = actions[order].astype(np.float64, copy=False), faults[order]
        results.move_counts[:] = np.bincount(places, minlength=len(games))
    return results


def _seat(
    plan: Plan,
    folder: Path,
    options: dict[str, Any],
    first_game: int,
    strict: bool,
    travelled: bool,
    sent: Mapping[str, ScriptAgent],
    stack: contextlib.ExitStack,
    index: int,
) -> BatchAgent:
    config, member = plan.config, plan.members[index]
    if member.trial is None:
        # One seed for all, so that two bots that think alike also draw alike, and luck cancels between them.
        return make_batch_agent(locate(member.agent, folder), config.game, plan.stream("bots"), **options)
    seeds, script = partial(plan.stream, "outside", first_game, index), sent.get(member.agent)
    if config.outside.guard or member.trial.failure:
        kind = game_class(config.game)
        read_action = partial(kind(**{**options, kind.view_option: member.trial.view}).read_action, 0)
        guarded = AgentProxy(
            member.agent, member.trial, config.game, read_action, plan.seats, config.outside, seeds, strict, travelled,
            options, script,
        )  # fmt: skip
        return stack.enter_context(contextlib.closing(guarded))
    try:
        if script:
            built: BatchAgent = make_pooled_agent(script, config.game, seeds() % 2**31, options)
            return carry(built, carried_by(member.agent))
        return make_batch_agent(member.agent, config.game, seeds() % 2**31, **options)
    except (ImportError, FileNotFoundError) as error:
        raise InputError(f"{plain(member.agent)} starts on the driver but not on a worker: {plain(error)}") from None
