"""Grading an agent against the exact solution of a game's endgames."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.recording import GameRecord
from guesszoo.registry import game_class
from guesszoo.replay import make_record, replay
from guesszoo_baselines.factory import AgentLike
from guesszoo_baselines.llm.seating import default_games
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.design import Match
from guesszoo_evaluation.evaluation import play_match
from guesszoo_evaluation.games import JUDGES
from guesszoo_evaluation.intervals import Interval, mean_interval
from guesszoo_evaluation.judge import DRAWN, LOST, TOO_EARLY, UNSOLVED, WON, Judge
from guesszoo_evaluation.match import Watcher
from guesszoo_evaluation.results import BULKY, Result

DEFAULT_GAMES = 4000


@dataclass(frozen=True, kw_only=True)
class Grade(Result):
    agent: str  # its versioned name
    against: str
    played: str | None  # as in `Evaluation`
    game: str
    seed: int
    games: int
    endgames: int  # the games that got as far
    unsolved: int  # the endgames whose first position the solver could not decide; they count in no share
    won: int  # the endgames that began with the agent on the won side
    won_side: float | None  # their share of the solved endgames
    won_side_ci95: Interval
    thrown_away: float | None  # the share of them in which the agent gave up its forced win
    ci95: Interval
    win_rate: float
    win_rate_ci95: Interval
    marks: list[str]  # as in `Evaluation`, and they hold for every figure
    text: dict[str, Any] | None  # as in `Evaluation`
    example: GameRecord | None = field(repr=False, compare=False, metadata=BULKY)  # a game that it threw away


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
    agent: AgentLike,
    game: str,
    against: AgentLike | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    budget: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Grade:
    """How often `agent` begins an endgame with a forced win, and how often it then gives that win up.

    `against` plays the other seat, by default perfectly. Every game is dealt afresh, and the seats alternate. There
    are 4,000 `games` by default, and far fewer if a language model plays.
    `budget` is the number of positions that one verdict may visit. `options` are the env's.
    """
    setting = game_class(game)(**options)
    if (kind := JUDGES[game]) is None:
        graded = " and ".join(name for name in JUDGES if JUDGES[name])
        raise InputError(f"{game} has no exact solver to grade against; {graded} has one")
    grader, against = _Grader(kind(setting, budget)), kind.perfect_player if against is None else against
    games = default_games([agent, against], DEFAULT_GAMES) if games is None else games
    match = Match.of(game, [against], games, seed, options, replay_deals=False)
    result = play_match(agent, match, progress=progress, watcher=grader)
    endgames = int(grader.first_verdicts.sum())
    unsolved, won = grader.first_verdicts[[UNSOLVED, WON]].tolist()
    won_side, won_side_ci95 = _share(won, endgames - unsolved)
    thrown_away, ci95 = _share(grader.thrown, won)
    example = None
    if grader.example:
        deal, seat, actions = grader.example
        players = [result.agent if place == seat else str(result.against) for place in range(match.seats)]
        example = make_record(game, deal, actions, options, players=players)
    return Grade(
        agent=result.agent,
        against=str(result.against),
        played=result.played,
        game=game,
        seed=result.seed,
        games=result.games,
        endgames=endgames,
        unsolved=unsolved,
        won=won,
        won_side=won_side,
        won_side_ci95=won_side_ci95,
        thrown_away=thrown_away,
        ci95=ci95,
        win_rate=result.win_rate,
        win_rate_ci95=result.ci95,
        marks=result.marks,
        text=result.text,
        example=example,
    )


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


def _share(count: int, total: int) -> tuple[float | None, Interval]:
    return count / total if total else None, mean_interval(np.arange(total) < count)
