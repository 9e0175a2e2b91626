"""Who sits at the self-play trainer's tables."""

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.seeds import spread
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import Learner, Tables
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.run import Run

CURRENT = 0  # among the tables' agents; the snapshots come next, and then the config's opponents


class League:
    """Each game has the current policy in one seat, drawn anew, and draws the others by the settings' shares."""

    def __init__(self, run: Run, settings: SelfPlaySettings, steps: int) -> None:
        """`steps` are those done already, so that a resumed run meets new deals."""
        config = run.config
        self.snapshots = settings.snapshots if settings.past else 0
        rest = 1 - settings.current - settings.past
        opponents = config.opponents if rest > 1e-9 else {}
        self.names = ["current", *["past"] * self.snapshots, *opponents]
        shares = [settings.current, *[settings.past / settings.snapshots] * self.snapshots]
        shares += [rest * weight / sum(opponents.values()) for weight in opponents.values()]
        self._edges = np.cumsum(shares)[:-1]
        self._same_table = settings.same_table
        self._random = np.random.default_rng(run.stream("lineups", steps))

        agents: list[BatchAgent] = [Learner({run.setting.view_option: run.view})] * (1 + self.snapshots)
        for name in opponents:
            seed = run.stream("opponent", name) % 2**31
            agents.append(make_batch_agent(name, config.game, seed, **config.table_options))
        self.tables = Tables(config.game, settings.n_envs, agents, **config.table_options)
        self._host = np.zeros(settings.n_envs, np.int64)  # by game: the seat that is sure to hold the current policy
        self._wins, self._games = np.zeros((2, len(agents) + 1))  # by the agent in all other seats; last, mixed tables
        self.deal(np.arange(settings.n_envs), spread(run.stream("deals", steps), settings.n_envs))

    def deal(self, rows: Array, seeds: Array | None = None) -> None:
        """Draw new line-ups and games for these rows."""
        count, seats = len(rows), self.tables.game.num_players
        draws = self._random.random((count, seats))
        draws = np.where(self._random.random((count, 1)) < self._same_table, draws[:, :1], draws)
        lineups = np.searchsorted(self._edges, draws, side="right")
        self._host[rows] = self._random.integers(seats, size=count)
        lineups[np.arange(count), self._host[rows]] = CURRENT
        self.tables.deal(rows, seeds, lineups)

    def count(self, rows: Array) -> None:
        """Take note of who won these finished games."""
        seats, host = self.tables.game.num_players, self._host[rows]
        others = self.tables.lineups[rows[:, None], (host[:, None] + np.arange(1, seats)) % seats]
        kinds = np.where((others == others[:, :1]).all(axis=1), others[:, 0], len(self.names))
        shares = self.tables.games.shares(rows)[np.arange(len(rows)), host]
        self._wins += np.bincount(kinds, shares, len(self._wins))
        self._games += np.bincount(kinds, minlength=len(self._games))

    def win_rates(self) -> dict[str, float]:
        """Since the last call: at all tables, and at those of each kind of opponent."""
        names = np.array([*self.names, ""])
        groups = {f"against/{name}": names == name for name in self.names if name != "current"}
        groups["rollout/win_rate"] = np.ones(len(names), bool)
        rates = {key: self._wins[at].sum() / games for key, at in groups.items() if (games := self._games[at].sum())}
        self._wins[:] = self._games[:] = 0
        return rates
