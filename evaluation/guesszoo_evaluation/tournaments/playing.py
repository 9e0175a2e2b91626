"""Playing one job's games."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.sources import watch_files
from guesszoo.messages import plain
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import carried_by, carry, split_name
from guesszoo_baselines.facts import may_need_clipping
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.behaviour import GROUPS, Behaviour
from guesszoo_evaluation.clipping import Clipping
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.inputs import FilesUsed, files_used, merged
from guesszoo_evaluation.match import Watcher, Watchers, deciding, play_games, played_actions
from guesszoo_evaluation.tournaments.agent_proxy import FAULTS, AgentError, AgentProxy, Fault, Guard
from guesszoo_evaluation.tournaments.plan import Plan, Prepared, Schedule
from guesszoo_evaluation.tournaments.script_agents import ScriptAgent
from guesszoo_evaluation.transcripts import TRANSCRIPTS, Line, Transcript, as_json_lines
from guesszoo_evaluation.workers.file_bundle import locate

WHOLE_WIN = 60  # any number of seats can share it evenly, so sums are exact in any order


@dataclass(kw_only=True)
class Results:
    """A job's games. The files of earlier releases lack some of the fields that have defaults."""

    shares: Array  # (games, seats), of WHOLE_WIN; all zero after truncation
    lengths: Array  # (games,)
    standings: Array  # (games, seats)
    illegal: Array  # (games, seats)
    forfeits: Array  # (games, seats): moves
    tallies: Array  # (members, tallies, 2); see `Behaviour`
    move_counts: Array  # (games,): 0 unless the game's actions are kept
    moves: Array  # those actions, game after game
    views: list[str]  # by member; empty for one that did not play
    faults: list[dict[str, Any]]  # by member and kind: how many moves and games, and the first game and message
    measures: list[str] = field(default_factory=list)  # the keys of the tallies, as they were played
    tallies_by_group: Array | None = None
    move_faults: Array | None = None  # for each of `moves`: its place in FAULTS, or -1
    known_views: list[str] = field(default_factory=list)  # see `SeatedGames`
    clipped: list[dict[str, Any]] = field(default_factory=list)  # by member: how many moves, the first game, a message
    text: list[dict[str, Any]] = field(default_factory=list)  # by member that plays in text: see `Exchange.usage`
    extras: dict[str, bytes] = field(default_factory=dict)  # further files, by name, that are saved with the job
    inputs: dict[str, str] = field(default_factory=dict)  # with `outputs`, the `FilesUsed` of the outside agents
    outputs: list[str] = field(default_factory=list)

    @classmethod
    def blank(cls, plan: Plan, games: int) -> Self:
        by_seat, members = (games, plan.seats), len(plan.members)
        keys = BEHAVIOURS[plan.config.game].tally_keys()
        return cls(
            shares=np.zeros(by_seat, np.uint8),
            lengths=np.zeros(games, np.int32),
            standings=np.zeros(by_seat, np.uint8),
            illegal=np.zeros(by_seat, np.int32),
            forfeits=np.zeros(by_seat, np.int32),
            tallies=np.zeros((members, len(keys), 2)),
            move_counts=np.zeros(games, np.int32),
            moves=np.zeros(0),
            views=[""] * members,
            faults=[],
            measures=list(keys),
            tallies_by_group=np.zeros((GROUPS, members, len(keys), 2)),
            move_faults=np.zeros(0, np.int8),
            known_views=[""] * members,
        )

    @property
    def files_used(self) -> FilesUsed:
        return FilesUsed(self.inputs, self.outputs)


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
        return tables.game.forfeit(0, seat, tables.views[member])

    def _count(self, place: int, seat: int, member: int, fault: Fault) -> None:
        self._results.forfeits[place, seat] += 1
        number, faults = self._first_game + place + 1, self._results.faults
        entry = next((each for each in faults if (each["member"], each["kind"]) == (member, fault.kind)), None)
        if entry is None:
            entry = {"member": member, **fault._asdict(), "moves": 0, "games": 0, "first_game": number, "last_game": 0}
            faults.append(entry)
        entry.update(moves=entry["moves"] + 1, games=entry["games"] + (entry["last_game"] != number), last_game=number)


def play_job(prepared: Prepared, index: int, *, strict: bool, on_ray: bool, keep_moves: bool) -> Results:
    plan = prepared.plan
    with prepared.bundle.unpacked() as folder:
        return play_range(
            plan, folder, plan.job(index), sent=prepared.sent, strict=strict, on_ray=on_ray, keep_moves=keep_moves
        )


def play_range(
    plan: Plan,
    folder: Path,
    games: range,
    *,
    sent: Mapping[str, ScriptAgent] = {},
    strict: bool = False,
    on_ray: bool = False,
    replaying: bool = False,
    keep_moves: bool = False,
) -> Results:
    """The actions of games with an outside agent or `llm` are kept, since they may not repeat; with `keep_moves`, all.

    `replaying` plays only the other games, and keeps their actions. `folder` holds the files of the plan's bundle.
    """
    guard = Guard(plan.config.game, locate(plan.options, folder), plan.config.outside, strict, on_ray)
    job = _Job(plan, folder, games, plan.schedule(games), guard, sent, Results.blank(plan, len(games)))
    outsiders = [index for index, member in enumerate(plan.members) if member.trial]
    with_outsider, with_model = job.games_with(outsiders), job.games_with(plan.models)
    # Apart, so that a guarded agent, which plays one game at a time, does not slow the other games.
    job.play(~with_outsider & ~with_model, keep_moves or replaying)
    if not replaying:
        job.play(~with_outsider & with_model, keep_moves=True)
        job.play(with_outsider, keep_moves=True)
    return job.finish()


@dataclass
class _Job:
    """Some games while they are played."""

    plan: Plan
    folder: Path
    games: range
    schedule: Schedule
    guard: Guard
    sent: Mapping[str, ScriptAgent]
    results: Results
    moves: list[tuple[Array, Array, Array]] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)

    def games_with(self, members: list[int]) -> Array:
        return np.asarray(np.isin(self.schedule.members, members).any(axis=1))

    def play(self, chosen: Array, keep_moves: bool) -> None:
        """Play the games that are marked in `chosen`."""
        if not len(places := np.flatnonzero(chosen)):
            return
        plan, schedule, results = self.plan, self.schedule, self.results
        lineups, count = schedule.members[places], len(plan.members)
        behaviour = BEHAVIOURS[plan.config.game](count, schedule.groups[places] % GROUPS)
        referee = _Referee(behaviour, results, self.games.start, places, keep_moves)
        transcript = Transcript(plan.member_names, (self.games.start + 1 + places).item, self.lines.extend)
        clipped: list[dict[str, Any]] = []

        def tell_of_clipping(member: int, game: int, message: str) -> None:
            if self.guard.strict:
                raise AgentError(f"{plain(plan.member_names[member])}: {message}")
            clipped.append({"member": member, "first_game": self.games[places[game]] + 1, "message": message})

        with contextlib.ExitStack() as stack:
            present = {member: self._build(member, stack) for member in np.unique(lineups).tolist()}
            watched = [member for member, agent in present.items() if may_need_clipping(agent)]
            clipping = Clipping(count, watched, tell_of_clipping)
            played = play_games(
                plan.config.game,
                # Absent members are never asked; any agent keeps their place.
                [present.get(member, present[lineups[0, 0]]) for member in range(count)],
                schedule.seeds[places],
                lineups,
                self.guard.options,
                agent_seeds=schedule.agent_seeds[places],
                watcher=Watchers(referee, behaviour, clipping, transcript),
                at_once=1 if any(isinstance(agent, AgentProxy) for agent in present.values()) else None,
            )
            used = [self._files_used(member, agent) for member, agent in present.items()]
        results.inputs, results.outputs = merged(results.files_used, *used)
        results.shares[places] = np.rint(played.shares * WHOLE_WIN)
        # A text agent's forfeits are not among the illegal moves, and it makes no others.
        forfeits_among_illegal = results.forfeits[places] * behaviour.forfeit_is_illegal
        results.illegal[places] = np.maximum(played.illegal - forfeits_among_illegal, 0)
        referee.count_unread()
        results.text += [{"member": member, **usage} for member, usage in transcript.usage.items()]
        results.clipped += [entry | {"moves": int(clipping.counts[entry["member"]])} for entry in clipped]
        assert results.tallies_by_group is not None
        results.tallies_by_group += behaviour.by_group
        results.tallies = results.tallies_by_group.sum(axis=0)
        self.moves += referee.moves

    def finish(self) -> Results:
        """The results, with the moves and transcripts in the order of the games."""
        results = self.results
        if self.lines:
            results.extras[TRANSCRIPTS] = as_json_lines(sorted(self.lines, key=lambda line: line["game"]))
        if self.moves:
            places, actions, faults = map(np.concatenate, zip(*self.moves, strict=True))
            order = places.argsort(kind="stable")
            results.moves, results.move_faults = actions[order].astype(np.float64, copy=False), faults[order]
            results.move_counts[:] = np.bincount(places, minlength=len(self.games))
        return results

    def _build(self, index: int, stack: contextlib.ExitStack) -> BatchAgent:
        member, game, options = self.plan.members[index], self.guard.game, self.guard.options
        if member.trial is None:
            # One seed for all, so that two bots that think alike also draw alike, and luck cancels between them.
            return make_batch_agent(locate(member.agent, self.folder), game, self.plan.stream("bots"), **options)
        seeds, script = partial(self.plan.stream, "outside", self.games.start, index), self.sent.get(member.agent)
        if self.guard.limits.guard or member.trial.failure:
            proxy = AgentProxy(member.agent, member.trial, self.guard, seeds, script)
            return stack.enter_context(contextlib.closing(proxy))
        watch_files()
        try:
            if script:
                built = make_batch_agent(script, game, seeds() % 2**31, games_at_once=1, **options)
                return carry(built, carried_by(member.agent))
            return make_batch_agent(member.agent, game, seeds() % 2**31, **options)
        except (ImportError, FileNotFoundError) as error:
            name = plain(member.agent)
            raise InputError(f"{name} starts on the driver but not on a worker: {plain(error)}") from None

    def _files_used(self, index: int, agent: BatchAgent) -> FilesUsed:
        member = self.plan.members[index]
        if isinstance(agent, AgentProxy):
            return agent.files_used()
        return files_used(member.trial.modules, split_name(member.agent)[1]) if member.trial else FilesUsed({}, [])
