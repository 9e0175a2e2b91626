"""Many games seen from one seat, with agents in the others: the core of the Gymnasium and SB3 environments."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from guesszoo.actions import read_choices
from guesszoo.compiled.chance import below, draw, mix, next_seed, uniform
from guesszoo.compiled.jit import Array, kernel
from guesszoo.compiled.outcome import TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.game import Carried
from guesszoo.interfaces.base import warn_illegal
from guesszoo.interfaces.batch import Step
from guesszoo.options import choice, flag, number, whole
from guesszoo.registry import game_class
from guesszoo.seeds import MAX_SEED, read_seed, read_seeds
from guesszoo_baselines.agent import BatchAgent, Bot
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import DEFAULT_OPPONENT
from guesszoo_baselines.seating import Learner, Tables

Name = str | os.PathLike[str]
Opponents = Name | Sequence[Name] | Mapping[str, float]

_LEARNER = 0  # its place among the agents
_SEATING = np.uint64(0xE7037ED1A0B428DB)


class Outcome(NamedTuple):
    """One value a game, for the time from one of the learner's decisions to its next."""

    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array


@kernel
def _draw_seating(seeds: Array, odds: Array, fixed_seat: int, seats: Array, lineups: Array) -> None:
    count = lineups.shape[1]
    for row in range(len(seeds)):
        key = mix(seeds[row] ^ _SEATING)
        for seat in range(count):
            point, agent = uniform(draw(key, seat)), 1
            while agent < len(odds) and odds[agent - 1] <= point:
                agent += 1
            lineups[row, seat] = agent
        seats[row] = below(draw(key, count), count) if fixed_seat < 0 else fixed_seat
        lineups[row, seats[row]] = _LEARNER


def _read_opponents(opponents: Any) -> tuple[list[Name], Array]:
    """The names, and the running sum of their chances."""
    if isinstance(opponents, str | os.PathLike):
        opponents = [opponents]
    if not isinstance(opponents, list | tuple | Mapping) or not opponents:
        raise InputError(
            f"opponents must be a name, a list of names, or a dict of names and weights; got {opponents!r}"
        )
    weights = [1.0] * len(opponents)
    if isinstance(opponents, Mapping):
        weights = [number(f"the weight of {name!r}", weight, 0, 1e12) for name, weight in opponents.items()]
    if not any(weights):
        raise InputError("at least one opponent needs a weight above 0")
    return list(opponents), np.cumsum(weights) / sum(weights)


def seeds_from(seed: int | None, count: int) -> Array:
    """`seed`, `seed + 1` and so on, as Gymnasium and SB3 seed their copies of an environment."""
    return np.arange(count, dtype=np.uint64) + np.uint64(read_seed(seed))


class OneSeat:
    """A game's seed decides its deal, the learner's seat, who takes each other seat, and their random choices.

    Finished games stand until they are dealt again. A game that ends before the learner's first decision is
    reported by the first step, so that every game counts and every return is the seat's whole payoff.
    """

    def __init__(
        self,
        game: str,
        count: int,
        opponents: Opponents | None = None,
        seat: int | None = None,
        *,
        masks: bool = True,
        learner: Carried | None = None,
        **options: Any,
    ) -> None:
        """Without `masks` the learner takes the game's maskless actions. `learner` holds the options it carries."""
        if not isinstance(learner, Mapping | None):
            raise InputError(f"learner must be a dict of the options that follow the learner; got {learner!r}")
        kind = game_class(game)
        option = kind.view_option
        self.view = choice(f"the learner's {option}", options.pop(option, kind.defaults[option]), kind.all_views)
        kind(**options)  # so that a stray option is refused as one, whatever its name
        self._names, self._odds = _read_opponents(DEFAULT_OPPONENT[game] if opponents is None else opponents)
        self._options = options
        agents: list[BatchAgent] = [Learner({option: self.view}, learner)]
        agents += [make_batch_agent(name, game, 0, **options) for name in self._names]
        self.tables = Tables(game, count, agents, **options)
        self.game = self.tables.game
        self._fixed_seat = -1 if seat is None else whole("seat", seat, 0, self.game.num_players - 1)
        self.observation_space = self.game.layouts[self.view].space()
        self.action_space = self.game.action_space(self.view)
        self.discrete = self.game.mask_size(self.view) > 0
        self._maskless = self.discrete and not flag("masks", masks)
        if self._maskless:
            self.action_space = Discrete(self.game.maskless_size(self.view))
        self.rows = np.arange(count)
        self.seats = np.zeros(count, np.int64)  # the learner's
        self.started = False
        self._owed = np.zeros((count, self.game.num_players))  # rewards not yet reported
        self._warned = False

    def reset(self, seeds: Any = None, options: Mapping[str, Any] | None = None) -> None:
        """Start every game anew, from one seed each or from where it was. `options` may fix the deal."""
        impose = self.game.read_reset_options(options)
        if seeds is not None or not self.started:
            seeds = seeds_from(None, len(self.rows)) if seeds is None else read_seeds(seeds, len(self.rows))
            self._renew_outsiders(int(seeds[0]))
        self._seat(self.rows, seeds)
        if impose:
            impose()
        self.started = True
        self._let_others_move()

    def deal(self, rows: Array, seeds: Array | None = None) -> None:
        """Start these games anew, and play them up to the learner's first decision."""
        self._require_games()
        self._seat(rows, seeds)
        self._let_others_move()

    def step(self, actions: Any) -> Outcome:
        """One action a game; those for finished games are ignored. A bad one raises before anything moves."""
        self._require_games()
        tables, illegal = self.tables, np.zeros(len(self.rows), bool)
        if self._maskless:
            free = read_choices(actions, self.game.maskless_size(self.view), self.rows.shape)
            actions = self.game.from_maskless(free, self.game.observe(self.rows, self.seats, self.view)[1])
        actions = self.game.read_view_actions(actions, self.view, len(self.rows))
        if self.discrete:
            actions = actions.astype(np.int64, copy=False)
            if self.game.strict and not self._maskless and not (allowed := self.masks()[self.rows, actions]).all():
                row = allowed.argmin()
                raise InputError(f"action {actions[row]} is illegal in game {row}: the action mask rules it out")
        if turns := tables.turns():
            chosen = {a: actions[turn.rows] if a == _LEARNER else tables.ask(a, turn) for a, turn in turns.items()}
            illegal = self._book(tables.play(turns, chosen)).illegal[self.rows, self.seats]
            self._let_others_move()
        if not self._warned and illegal.any():
            self._warned = True
            warn_illegal("the learner")
        rewards, over = self._owed[self.rows, self.seats], self.game.games["over"]
        self._owed.fill(0)
        return Outcome(rewards, over == TERMINATED, over == TRUNCATED, illegal)

    def observe(self, rows: Array | None = None) -> tuple[Array, Array]:
        """The learner's observations and int8 masks. A finished game's mask allows everything."""
        self._require_games()
        rows = self.rows if rows is None else rows
        observations, masks = self.game.observe(rows, self.seats[rows], self.view)
        if self._maskless:
            return observations, np.ones((len(rows), self.game.maskless_size(self.view)), np.int8)
        masks[self.game.games["over"][rows] != 0] = 1
        return observations, masks

    def masks(self) -> Array:
        if not self.discrete:
            raise InputError(f"{self.view!r} actions have no mask; action_mode='discrete' has one")
        return self.observe()[1].view(bool)

    def shares(self, rows: Array) -> Array:
        """The learner's part of the win in these games: 0 while they run and after truncation."""
        own: Array = self.game.shares(rows)[np.arange(len(rows)), self.seats[rows]]
        return own

    def _require_games(self) -> None:
        if not self.started:
            raise RuntimeError("there is no game yet: call reset() first")

    def _renew_outsiders(self, seed: int) -> None:
        """Our bots take a seed with each game, but a user's agent takes one only when it is made."""
        for index, name in enumerate(self._names, 1):
            if not isinstance(self.tables.agents[index], Bot):
                own = int(mix(np.array([(seed + index) & MAX_SEED], np.uint64))[0]) % 2**31
                self.tables.agents[index] = make_batch_agent(name, self.game.name, own, **self._options)

    def _seat(self, rows: Array, seeds: Array | None) -> None:
        seeds = next_seed(self.game.games["seed"][rows]) if seeds is None else seeds
        seats, lineups = np.empty(len(rows), np.int64), np.empty((len(rows), self.game.num_players), np.int64)
        _draw_seating(seeds, self._odds, self._fixed_seat, seats, lineups)
        self.tables.deal(rows, seeds, lineups)
        self.seats[rows], self._owed[rows] = seats, 0

    def _let_others_move(self) -> None:
        while not self.game.simultaneous:
            turns = self.tables.turns()
            chosen = {agent: self.tables.ask(agent, turn) for agent, turn in turns.items() if agent != _LEARNER}
            if not chosen:
                return
            self._book(self.tables.play(turns, chosen))

    def _book(self, step: Step) -> Step:
        self._owed += step.rewards
        return step
