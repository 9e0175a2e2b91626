"""Playing one job's games."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import Tables, Turn
from guesszoo_evaluation.behaviour import BEHAVIOURS
from guesszoo_evaluation.match import Watcher, play_games
from guesszoo_evaluation.tournaments.agent_proxy import AgentProxy, Fault
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.workers.file_bundle import FileBundle, locate

WHOLE_WIN = 60  # any number of seats can share it evenly, so sums are exact in any order


@dataclass
class Results:
    """A job's games."""

    shares: Array  # (games, seats), of WHOLE_WIN; all zero after truncation
    lengths: Array  # (games,)
    standings: Array  # (games, seats)
    illegal: Array  # (games, seats)
    forfeits: Array  # (games, seats): moves
    tallies: Array  # see `Behaviour`
    move_counts: Array  # (games,): 0 unless the game's actions are kept
    moves: Array  # those actions, game after game
    views: list[str]  # by member; empty for one that did not play
    faults: list[dict[str, Any]]  # by member and kind: how many moves and games, and the first game and message


class _Referee(Watcher):
    """Writes some of a job's games into its results, and plays the moves that are forfeited."""

    def __init__(self, plan: Plan, results: Results, first_game: int, places: Array, keep_moves: bool) -> None:
        self._behaviour = BEHAVIOURS[plan.config.game](len(plan.members))
        self._behaviour.tallies = results.tallies
        self._results, self._first_game, self._places = results, first_game, places
        self._steps = 0
        self.moves: list[Array] | None = [] if keep_moves else None  # rows of game, step, seat and action

    def before(self, tables: Tables, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._steps += 1
        for member, turn in turns.items():
            if isinstance(tables.agents[member], AgentProxy):
                moves = zip(actions[member], turn.seats.tolist(), strict=True)
                actions[member] = [self._settle(tables, int(games[0]), member, *move) for move in moves]
            if self.moves is not None:
                own = tables.game.read_view_actions(actions[member], tables.views[member], len(turn.rows))
                steps = np.full(len(own), self._steps)
                self.moves.append(np.array([self._places[games[turn.rows]], steps, turn.seats, own], np.float64))
        self._behaviour.before(tables, games, turns, actions)

    def after(self, tables: Tables, games: Array) -> None:
        self._behaviour.after(tables, games)

    def finished(self, tables: Tables, games: Array, rows: Array) -> None:
        self._behaviour.finished(tables, games, rows)
        places = self._places[games[rows]]
        self._results.lengths[places] = self._behaviour.lengths(tables, rows)
        self._results.standings[places] = self._behaviour.standings(tables, rows)
        for member in np.flatnonzero(np.bincount(tables.lineups[rows].ravel())):
            self._results.views[member] = tables.views[member]

    def _settle(self, tables: Tables, game: int, member: int, action: float | Fault, seat: int) -> float:
        if not isinstance(action, Fault):
            return action
        place, faults = int(self._places[game]), self._results.faults
        self._results.forfeits[place, seat] += 1
        number = self._first_game + place + 1
        entry = next((each for each in faults if (each["member"], each["kind"]) == (member, action.kind)), None)
        if entry is None:
            entry = {"member": member, **action._asdict(), "moves": 0, "games": 0, "first_game": number, "last_game": 0}
            faults.append(entry)
        entry.update(moves=entry["moves"] + 1, games=entry["games"] + (entry["last_game"] != number), last_game=number)
        return self._behaviour.forfeit(tables, member, seat)


def play_job(plan: Plan, luggage: FileBundle, strict: bool, travelled: bool, index: int) -> Results:
    with luggage.unpacked() as folder:
        return play_range(plan, folder, plan.job(index), strict=strict, travelled=travelled)


def play_range(
    plan: Plan, folder: Path, games: range, *, strict: bool = False, travelled: bool = False, replaying: bool = False
) -> Results:
    """The actions of games with an outside agent are kept, since it may not repeat them.

    `replaying` plays only the other games, and keeps their actions. `folder` holds the luggage.
    """
    schedule, behaviour = plan.schedule(games), BEHAVIOURS[plan.config.game]
    options, shape = locate(plan.options, folder), schedule.members.shape
    results = Results(
        np.zeros(shape, np.uint8), np.zeros(len(games), np.int32), np.zeros(shape, np.uint8),
        np.zeros(shape, np.int32), np.zeros(shape, np.int32), behaviour(len(plan.members)).tallies,
        np.zeros(len(games), np.int32), np.zeros(0), [""] * len(plan.members), [],
    )  # fmt: skip
    with_outside = np.array([member.trial is not None for member in plan.members])[schedule.members].any(axis=1)
    moves: list[Array] = []
    for outside in (False,) if replaying else (False, True):
        if not len(places := np.flatnonzero(with_outside == outside)):
            continue
        lineups, referee = schedule.members[places], _Referee(plan, results, games.start, places, outside or replaying)
        with contextlib.ExitStack() as stack:
            seat = partial(_seat, plan, folder, options, games.start, strict, travelled, stack)
            present = {member: seat(member) for member in np.unique(lineups).tolist()}
            # Absent members are never asked; any agent keeps their place.
            agents = [present.get(member, present[lineups[0, 0]]) for member in range(len(plan.members))]
            played = play_games(
                plan.config.game, agents, schedule.seeds[places], lineups, options,
                agent_seeds=schedule.agent_seeds[places], watcher=referee,
                at_once=1 if any(isinstance(agent, AgentProxy) for agent in agents) else None,
            )  # fmt: skip
        results.shares[places] = np.rint(played.shares * WHOLE_WIN)
        results.illegal[places] = played.illegal - results.forfeits[places] * behaviour.forfeit_is_illegal
        moves += referee.moves or []
    if moves:
        place, step, seats, actions = np.hstack(moves)
        results.moves = actions[np.lexsort((seats, step, place))]
        results.move_counts[:] = np.bincount(place.astype(np.int64), minlength=len(games))
    return results


def _seat(
    plan: Plan,
    folder: Path,
    options: dict[str, Any],
    first_game: int,
    strict: bool,
    travelled: bool,
    stack: contextlib.ExitStack,
    index: int,
) -> BatchAgent:
    config, member = plan.config, plan.members[index]
    if member.trial is None:
        # One seed for all, so that two bots that think alike also draw alike, and luck cancels between them.
        return make_batch_agent(locate(member.agent, folder), config.game, plan.stream("bots"), **options)
    seeds = partial(plan.stream, "outside", first_game, index)
    if config.outside.guard or member.trial.failure:
        kind = game_class(config.game)
        read_action = partial(kind(**{**options, kind.view_option: member.trial.view}).read_action, 0)
        guarded = AgentProxy(
            member.agent, member.trial, config.game, read_action, plan.seats, config.outside, seeds, strict, travelled
        )
        return stack.enter_context(contextlib.closing(guarded))
    try:
        return make_batch_agent(member.agent, config.game, seeds() % 2**31, **options)
    except (ImportError, FileNotFoundError) as error:
        raise InputError(f"{plain(member.agent)} starts on the driver but not on a worker: {plain(error)}") from None
