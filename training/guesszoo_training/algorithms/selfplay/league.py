"""Who sits at the self-play trainer's tables."""

import itertools
from collections.abc import Mapping

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.compiled.outcome import TRUNCATED
from guesszoo.seeds import spread
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import Learner, SeatedGames, Turn
from guesszoo_training.algorithms.selfplay.hook import Seats
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.run import Run
from guesszoo_training.tables import Matchup, share_out

CURRENT = 0  # among the tables' agents; the snapshots come next, and then the config's opponents


class _Division:
    """The games at one kind of table. Each has the current policy in one seat, and draws the others by their shares."""

    def __init__(
        self, run: Run, settings: SelfPlaySettings, table: Matchup, rows: slice, snapshots: int, *purpose: int
    ) -> None:
        self.name, self.rows, count = table.name, rows, rows.stop - rows.start
        current, past = settings.shares(table)
        rest = 1 - current - past
        others = table.agents if rest > 1e-9 else []
        self.names = ["current", *["past"] * snapshots, *others]
        weights = [table.opponents.get(name, 1.0) for name in others]
        shares = [current, *[past / settings.snapshots] * snapshots, *(rest * w / sum(weights) for w in weights)]
        self._edges, self._networks, self._same_table = np.cumsum(shares)[:-1], 1 + snapshots, settings.same_table
        self._rivals = np.array([self._networks + others.index(name) for name in table.rivals if others])
        self._random = np.random.default_rng(run.stream("lineups", *purpose))

        agents: list[BatchAgent] = [Learner({run.setting.view_option: run.view}, table.learner)] * self._networks
        for name in others:
            agents.append(
                make_batch_agent(name, run.config.game, run.stream("opponent", name) % 2**31, **table.options)
            )
        self.tables = SeatedGames(run.config.game, count, agents, **table.options)
        self._host = np.zeros(count, np.int64)  # by game: the seat that is sure to hold the current policy
        self.wins, self.games = np.zeros((2, len(agents) + 1))  # by the agent in all other seats; last, mixed tables
        self.deal(np.arange(count), spread(run.stream("deals", *purpose), count))

    def deal(self, rows: Array, seeds: Array | None = None) -> None:
        count, seats = len(rows), self.tables.game.num_players
        draws = self._random.random((count, seats))
        draws = np.where(self._random.random((count, 1)) < self._same_table, draws[:, :1], draws)
        lineups = np.searchsorted(self._edges, draws, side="right")
        self._host[rows] = host = self._random.integers(seats, size=count)
        if len(self._rivals):
            shuffled = self._random.permuted(np.tile(self._rivals, (count, 1)), axis=1)
            rivals = np.take_along_axis(shuffled, (np.arange(seats) - host[:, None]) % seats - 1, axis=1)
            lineups = np.where(lineups < self._networks, lineups, rivals)
        lineups[np.arange(count), host] = CURRENT
        self.tables.deal(rows, seeds, lineups)

    def count(self, rows: Array) -> None:
        seats, host = self.tables.game.num_players, self._host[rows]
        others = self.tables.lineups[rows[:, None], (host[:, None] + np.arange(1, seats)) % seats]
        kinds = np.where((others == others[:, :1]).all(axis=1), others[:, 0], len(self.names))
        shares = self.tables.game.shares(rows)[np.arange(len(rows)), host]
        self.wins += np.bincount(kinds, shares, len(self.wins))
        self.games += np.bincount(kinds, minlength=len(self.games))


class League:
    """All of a run's tables as one batch, so that a network decides for all of them in one pass."""

    def __init__(self, run: Run, settings: SelfPlaySettings, steps: int) -> None:
        """`steps` are those done already, so that a resumed run meets new deals."""
        tables, self._view, self._seats = run.config.tables, run.view, run.setting.num_players
        self.snapshots = settings.snapshots if any(settings.shares(table)[1] for table in tables) else 0
        edges = itertools.pairwise(itertools.accumulate(share_out(settings.n_envs, tables), initial=0))
        self._divisions = [
            _Division(run, settings, table, slice(*rows), self.snapshots, steps, *[number] * bool(number))
            for number, (table, rows) in enumerate(zip(tables, edges, strict=True))
        ]
        self.tables, self.names = self._divisions[0].tables, self._divisions[0].names  # the first kind's
        self._turns: list[dict[int, Turn]] = []
        self._open = np.ones(settings.n_envs, bool)

    def turns(self) -> dict[int, Turn]:
        """Where the current policy and each snapshot have to act now."""
        self._turns = [division.tables.turns() for division in self._divisions]
        turns = {}
        for agent in range(1 + self.snapshots):
            parts = [
                (own[agent].rows + division.rows.start, own[agent].seats)
                for division, own in zip(self._divisions, self._turns, strict=True)
                if agent in own
            ]
            if parts:
                rows, seats = _joined(parts)
                turns[agent] = Turn(rows, seats, rows * self._seats + seats)
        return turns

    def seats(self, turn: Turn) -> list[Seats]:
        edges = np.searchsorted(turn.rows, [0, *(division.rows.stop for division in self._divisions)]).tolist()
        return [
            Seats(division.tables.game, turn.rows[a:b] - division.rows.start, turn.seats[a:b], slice(a, b))
            for division, (a, b) in zip(self._divisions, itertools.pairwise(edges), strict=True)
            if a < b
        ]

    def observe(self, turn: Turn) -> tuple[Array, ...]:
        """The observations and the masks."""
        return _joined([part.game.observe(part.rows, part.seats, self._view) for part in self.seats(turn)])

    def state(self, turn: Turn) -> Array:
        """The whole table, hidden things included, and then the deciding seat, one-hot."""
        states = np.concatenate([part.game.state()[part.rows] for part in self.seats(turn)])
        return np.hstack([states, np.eye(self._seats, dtype=states.dtype)[turn.seats]])

    def play(self, actions: Mapping[int, Array]) -> tuple[Array, ...]:
        """Play the networks' actions in the latest `turns`, and the bots'. Returns the rewards, and what is over."""
        used, results = dict.fromkeys(actions, 0), []
        for division, turns in zip(self._divisions, self._turns, strict=True):
            chosen = {}
            for agent, turn in turns.items():
                if agent in actions:
                    chosen[agent] = actions[agent][used[agent] : used[agent] + len(turn.rows)]
                    used[agent] += len(turn.rows)
                else:
                    chosen[agent] = division.tables.ask(agent, turn)
            step = division.tables.play(turns, chosen)
            # A seat sees truncation coming, so that is an ending too.
            rewards = np.zeros((len(step.rewards), self._seats), step.rewards.dtype)  # as wide as the largest table
            rewards[:, : step.rewards.shape[1]] = step.rewards
            results.append((rewards, step.terminated | step.truncated))
        rewards, over = _joined(results)
        return rewards, over & self._open

    def close(self) -> None:
        """Stop every game. A table then stands idle until it is dealt again."""
        self._open[:] = False
        for division in self._divisions:
            division.tables.game.games["over"] = TRUNCATED

    def deal(self, rows: Array, seeds: Array | None = None) -> None:
        """Draw new line-ups and games for these rows."""
        self._open[rows] = True
        for division, own in self._split(rows):
            division.deal(rows[own] - division.rows.start, None if seeds is None else seeds[own])

    def count(self, rows: Array) -> None:
        """Take note of who won these finished games."""
        for division, own in self._split(rows):
            division.count(rows[own] - division.rows.start)

    def win_rates(self) -> dict[str, float]:
        """Since the last call: at all tables, in each scenario, and at the tables of each kind of opponent."""
        totals: dict[str, Array] = {}
        for division in self._divisions:
            for name, *figures in zip([*division.names, "current"], division.wins, division.games, strict=True):
                keys = ["rollout/win_rate", *[f"against/{name}"] * (name != "current")]
                for key in keys + [f"scenario/{division.name}"] * bool(division.name):
                    totals[key] = totals.get(key, 0) + np.array(figures)
            division.wins[:] = division.games[:] = 0
        return {key: float(wins / games) for key, (wins, games) in totals.items() if games}

    def _split(self, rows: Array) -> list[tuple[_Division, Array]]:
        inside = ((each, (rows >= each.rows.start) & (rows < each.rows.stop)) for each in self._divisions)
        return [(division, own) for division, own in inside if own.any()]


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, ...]:
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))
