"""The one match loop: plays a list of games to their ends, a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.compiled.outcome import TRUNCATED
from guesszoo.interfaces.batch import Step
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.seating import Learner, SeatedGames, Turn

_ROWS = 2048  # games in play at once
_REFILL = 8  # steps between deals, since dealing few games at a time is mostly overhead


class Watcher:
    """Looks on while games are played. `games` gives, for each row of the tables, its game's place in the list."""

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        """These actions are about to be played, and may still be changed."""

    def after(self, tables: SeatedGames, games: Array) -> None:
        """They have been played."""

    def rewarded(self, tables: SeatedGames, games: Array, step: Step) -> None:
        """Follows `after`, with the rewards and illegal moves of that step. Its actions are in `tables.chosen`."""

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        """The games in these rows are over, and about to be cleared away."""


class Watchers(Watcher):
    """Several as one, each called in turn."""

    def __init__(self, *watchers: Watcher | None) -> None:
        self._watchers = [watcher for watcher in watchers if watcher is not None]

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        for watcher in self._watchers:
            watcher.before(tables, games, turns, actions)

    def after(self, tables: SeatedGames, games: Array) -> None:
        for watcher in self._watchers:
            watcher.after(tables, games)

    def rewarded(self, tables: SeatedGames, games: Array, step: Step) -> None:
        for watcher in self._watchers:
            watcher.rewarded(tables, games, step)

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        for watcher in self._watchers:
            watcher.finished(tables, games, rows)


def deciding(tables: SeatedGames, turns: Mapping[int, Turn]) -> tuple[Array, Array]:
    """The row and seat of each decision in these turns, in that order."""
    ids = np.sort(np.concatenate([turn.ids for turn in turns.values()]))
    rows = ids // tables.game.num_players  # much faster than `divmod`
    return rows, ids - rows * tables.game.num_players


def played_actions(tables: SeatedGames, rows: Array, seats: Array) -> Array:
    """What these seats did in the last step."""
    return tables.chosen[rows, seats] if tables.game.simultaneous else tables.chosen[rows]


@dataclass(frozen=True)
class Played:
    shares: Array  # (games, seats): each seat's part of the win; all zero after truncation
    truncated: Array  # (games,)
    illegal: Array  # (games, seats): how many masked-out actions
    decisions: int


def play_games(
    game: str,
    agents: Sequence[BatchAgent],
    seeds: Array,
    lineups: Array,
    options: Mapping[str, Any],
    *,
    agent_seeds: Array | None = None,
    watcher: Watcher | None = None,
    advance: Callable[[int], None] | None = None,
    at_once: int | None = None,
) -> Played:
    """Game i is dealt from `seeds[i]`, with `agents[lineups[i, seat]]` in each seat. `advance` hears of ended games.

    The watcher supplies the actions of a `Learner`.
    """
    total = len(seeds)
    at_once = at_once or min(
        (agent.games_at_once for agent in agents if hasattr(agent, "games_at_once")), default=_ROWS
    )
    tables = SeatedGames(game, min(total, at_once), agents, **options)
    over = tables.game.games["over"]
    games = np.full(len(over), -1)
    shares, truncated, illegal = np.zeros(lineups.shape), np.zeros(total, bool), np.zeros(lineups.shape, np.int64)
    dealt = ended = decisions = 0
    while True:
        free = np.flatnonzero(over)
        rows = free[games[free] >= 0]
        if len(rows):
            shares[games[rows]], truncated[games[rows]] = tables.game.shares(rows), over[rows] == TRUNCATED
            if watcher:
                watcher.finished(tables, games, rows)
            if advance:
                advance(len(rows))
            games[rows], ended = -1, ended + len(rows)
        if ended == total:
            return Played(shares, truncated, illegal, decisions)
        rows = free[: total - dealt]
        if len(rows):
            new = slice(dealt, dealt + len(rows))
            tables.deal(rows, seeds[new], lineups[new], None if agent_seeds is None else agent_seeds[new])
            games[rows], dealt = np.arange(new.start, new.stop), new.stop
        for _ in range(_REFILL):
            if not (turns := tables.gathered_turns()):
                break
            actions = {a: None if isinstance(agents[a], Learner) else tables.ask(a, turn) for a, turn in turns.items()}
            if watcher:
                watcher.before(tables, games, turns, actions)
            step = tables.play(turns, actions)
            if watcher:
                watcher.after(tables, games)
                watcher.rewarded(tables, games, step)
            decisions += sum(len(turn.rows) for turn in turns.values())
            if step.illegal.any():
                rows, seats = np.nonzero(step.illegal)
                illegal[games[rows], seats] += 1
