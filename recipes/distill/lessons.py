"""Wild Guess decisions, each with the planner's verdict on its actions."""

from typing import NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.seeds import spread
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_baselines.wild_guess.planner import Planner
from guesszoo_training import Run
from recipes.distill.features import Features
from recipes.distill.settings import DistillSettings

_GUESSES = 0.02  # the share of calls on unknown cards that the teacher looks at: they are many and easy
_ROUTINE = 0.4  # the share that is kept of decisive choices which the seat's own agent got right
_STRAGGLERS = 0.03  # a round ends with this share of games still running, as some cycle for ever


class Lessons(NamedTuple):
    features: Array  # of the `recall` view
    masks: Array
    gains: Array  # each action's value above the worst one's, over the chance that this lesson was kept


class Teacher:
    """Watches the config's opponents play each other, and has the planner rate their choices in every seat."""

    def __init__(self, run: Run, settings: DistillSettings, features: Features) -> None:
        config = run.config
        self._run, self._features, self._count = run, features, settings.games
        self._planner = Planner(run.setting, 0, samples=settings.samples, detours=settings.detours)
        seed, options = run.stream("opponents"), config.table_options
        agents = [make_batch_agent(name, config.game, seed, **options) for name in config.tables[0].opponents]
        self._shares = np.array(list(config.tables[0].opponents.values())) / sum(config.tables[0].opponents.values())
        self._tables = SeatedGames(config.game, self._count, agents, **options)
        usual, short = run.setting.options["hand_size"], round(settings.short_hands * self._count)
        self._hand_sizes = np.full(self._count, usual)
        self._hand_sizes[:short] = 1 + np.arange(short) % max(usual - 1, 1)

    def teach(self, number: int) -> Lessons:
        """The lessons of one round of games, which depend only on the run's seed and the round's number."""
        tables, random = self._tables, np.random.default_rng(self._run.stream("lessons", number))
        lineups = random.choice(len(self._shares), tables.lineups.shape, p=self._shares)
        seeds = spread(self._run.stream("deals", number), self._count)
        for hand_size in np.unique(self._hand_sizes):
            rows = np.flatnonzero(self._hand_sizes == hand_size)
            tables.game.rules["hand_size"] = hand_size  # only dealing reads it
            tables.deal(rows, seeds[rows], lineups[rows])
        parts = []
        turns = tables.turns()
        while sum(len(turn.rows) for turn in turns.values()) > _STRAGGLERS * self._count:
            actions = {agent: tables.ask(agent, turn) for agent, turn in turns.items()}
            parts += [self._rate(turn, np.asarray(actions[agent]), random) for agent, turn in turns.items()]
            tables.play(turns, actions)
            turns = tables.turns()
        return Lessons(*map(np.concatenate, zip(*parts, strict=True)))

    def _rate(self, turn: Turn, actions: Array, random: np.random.Generator) -> Lessons:
        games, seat = self._tables.game.games, (turn.rows, turn.seats)
        guessing = (games["bottom"][seat] != 0) & (games["guess_size"][seat] > 1) & ~games["choosing"][turn.rows]
        chances = np.where(guessing, _GUESSES, 1.0)
        asked = np.flatnonzero(random.random(len(chances)) < chances)
        full, masks = self._tables.games.observe_seats(turn.rows[asked], turn.seats[asked], "full")
        assert masks is not None
        values = self._planner.action_values(full, random.integers(2**64, size=len(asked), dtype=np.uint64))
        # By action first, as NumPy reduces a short last axis slowly.
        values, legal = np.ascontiguousarray(values.T), np.ascontiguousarray(masks.T) != 0
        gains = (values - np.where(legal, values, np.inf).min(axis=0)) * legal
        best = gains.max(axis=0)
        regret = best - gains[actions[asked], np.arange(len(asked))]
        # Most choices change nothing, and few go against the usual play. Keep each by how much it has to teach.
        keeping = np.minimum(_ROUTINE * best / chances[asked] + regret, 1)
        kept = np.flatnonzero(random.random(len(asked)) < keeping)
        weighted = gains[:, kept] / (keeping * chances[asked])[kept]
        recall = full[kept, : self._run.setting.layouts["recall"].size]  # `full` begins with it
        return Lessons(self._features(recall), legal[:, kept].T, weighted.T.astype(np.float32))
