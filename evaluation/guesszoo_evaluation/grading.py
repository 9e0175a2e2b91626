"""Grading an agent against the exact solution of a game's endgames."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.recording import GameRecord
from guesszoo.registry import game_class
from guesszoo.replay import make_record, replay
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.evaluation import AgentOrName, evaluate
from guesszoo_evaluation.games import JUDGES
from guesszoo_evaluation.intervals import mean_interval
from guesszoo_evaluation.judge import Judge
from guesszoo_evaluation.match import Watcher

# What perfect play makes of a position for one seat. A game that is not yet in its endgame is too early to tell.
TOO_EARLY, UNSOLVED, WON, LOST, DRAWN = range(-1, 4)


@dataclass(frozen=True)
class Grade:
    game: str
    against: str
    seed: int
    games: int
    endgames: int  # the games that got as far
    unsolved: int  # the endgames whose first position the solver could not decide; they count in no share
    won: int  # the endgames that began with the agent on the won side
    won_side: float | None  # their share of the solved endgames
    won_side_ci95: tuple[float, float]
    thrown_away: float | None  # the share of them in which the agent gave up its forced win
    ci95: tuple[float, float]
    win_rate: float
    win_rate_ci95: tuple[float, float]
    example: GameRecord | None = field(repr=False, compare=False)  # a game that it threw away

    def to_dict(self) -> dict[str, Any]:
        """All but the example, ready for JSON."""
        return {key: list(v) if isinstance(v, tuple) else v for key, v in vars(self).items() if key != "example"}


@dataclass(frozen=True)
class LosingMove:
    step: int  # its place among the record's actions, from 0
    seat: int
    had_win: bool  # whether the seat could have forced a win, and not just a draw


class _Grader(Watcher):
    """Solves the first position of each endgame, and then follows agent 0 for as long as it has a win to lose."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.first_verdicts, self.thrown = np.zeros(DRAWN + 1, np.int64), 0
        self.example: tuple[int, int, list[int]] | None = None  # its seed, the agent's seat, and the actions
        self._first = self._latest = self._moved = np.zeros(0, np.int64)
        self._actions: list[list[int]] = []

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if len(self._first) != len(games):
            self._first, self._latest = np.full(len(games), TOO_EARLY), np.full(len(games), TOO_EARLY)
            self._actions = [[] for _ in games]
        self._moved = turns[0].rows if 0 in turns else np.zeros(0, np.int64)
        for agent, turn in turns.items() if self.example is None else ():
            for row, action in zip(turn.rows.tolist(), np.ravel(actions[agent]).tolist(), strict=True):
                self._actions[row].append(action)

    def after(self, tables: SeatedGames, games: Array) -> None:
        seats = tables.lineups.argmin(axis=1)
        holding = (self._first == WON) & np.isin(self._latest, (WON, UNSOLVED))
        rows = self._moved[holding[self._moved]]
        # A position that stays unsolved is mostly a cycle. The game's end settles it at the latest.
        self._latest[rows] = self._judge(tables.game, rows, seats[rows], self._latest[rows] == UNSOLVED)
        rows = np.flatnonzero((self._first == TOO_EARLY) & (tables.game.games["over"] == 0))
        self._first[rows] = self._latest[rows] = self._judge(tables.game, rows, seats[rows], np.zeros(len(rows), bool))

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        first, seats = self._first[rows], tables.lineups[rows].argmin(axis=1)
        self.first_verdicts += np.bincount(first[first != TOO_EARLY], minlength=DRAWN + 1)
        no_win = tables.game.shares(rows)[np.arange(len(rows)), seats] == 0
        thrown = (first == WON) & (np.isin(self._latest[rows], (LOST, DRAWN)) | no_win)
        self.thrown += int(thrown.sum())
        if self.example is None and (thrown & no_win).any():
            at = int((thrown & no_win).argmax())
            self.example = int(tables.game.games["seed"][rows[at]]), int(seats[at]), self._actions[rows[at]]
        self._first[rows] = TOO_EARLY
        for row in rows.tolist():
            self._actions[row] = []


def grade(
    agent: AgentOrName,
    game: str,
    against: AgentOrName | None = None,
    games: int = 4000,
    seed: int = 0,
    *,
    budget: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Grade:
    """How often `agent` begins an endgame with a forced win, and how often it then gives that win up.

    `against` plays the other seat, by default perfectly. Every game is dealt afresh, and the seats alternate.
    `budget` is the number of positions that one verdict may visit. `options` are the env's.
    """
    setting = game_class(game)(**options)
    if (kind := JUDGES[game]) is None:
        graded = " and ".join(name for name in JUDGES if JUDGES[name])
        raise InputError(f"{game} has no exact solver to grade against; {graded} has one")
    grader, against = _Grader(kind(setting, budget)), kind.perfect_player if against is None else against
    played = evaluate(agent, game, None, against, games, seed, progress, replay_deals=False, watcher=grader, **options)
    endgames = int(grader.first_verdicts.sum())
    unsolved, won = grader.first_verdicts[[UNSOLVED, WON]].tolist()
    example = None
    if grader.example:
        deal, seat, actions = grader.example
        players = [_name(agent if place == seat else against) for place in range(setting.num_players)]
        example = make_record(game, deal, actions, options, players=players)
    return Grade(
        game, _name(against), played.seed, played.games, endgames, unsolved, won, *_share(won, endgames - unsolved),
        *_share(grader.thrown, won), played.win_rate, played.ci95, example,
    )  # fmt: skip


def losing_move(record: GameRecord) -> LosingMove | None:
    """The move that lost a recorded game: the last that is proven to have made its player's result worse.

    `None` if there is no such move, if its player won after all, or if the table's endgames cannot be solved.
    """
    kind, judge, found = JUDGES[record.game], None, None
    row, seat, before = np.zeros(1, np.int64), np.zeros(1, np.int64), TOO_EARLY
    unsolved = np.zeros(1, bool)
    for step, env in enumerate(replay(record) if kind else ()):
        try:
            judge = judge or kind(env.game)  # type: ignore[misc]
        except InputError:
            return None
        after = int(judge(env.game, row, seat, unsolved)[0]) if before in (WON, DRAWN) else UNSOLVED
        if after in (LOST, DRAWN) and after != before:
            found = LosingMove(step - 1, int(seat[0]), before == WON)
        if env.game.games["over"][0]:
            return found if found and not env.game.shares(row)[0, found.seat] else None
        seat = env.game.games["to_move"].astype(np.int64)
        before = int(judge(env.game, row, seat, unsolved)[0])
        unsolved[0] = before == UNSOLVED
    return found


def _name(agent: AgentOrName) -> str:
    return os.fspath(agent) if isinstance(agent, str | os.PathLike) else type(agent).__name__


def _share(count: int, total: int) -> tuple[float | None, tuple[float, float]]:
    return count / total if total else None, mean_interval(np.arange(total) < count)
