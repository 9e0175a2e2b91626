"""Many games seen from one seat, with agents in the others: the core of the Gymnasium and SB3 environments."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from guesszoo.actions import read_choice, read_choices, ready
from guesszoo.compiled.chance import mix, next_seed
from guesszoo.compiled.jit import READY, Array
from guesszoo.compiled.outcome import TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.game import Carried
from guesszoo.interfaces.base import warn_illegal
from guesszoo.interfaces.batch import Step
from guesszoo.interfaces.buffers import Buffers
from guesszoo.options import choice, flag, listed, whole
from guesszoo.registry import game_class
from guesszoo.seeds import MAX_SEED, read_seed, read_seeds
from guesszoo_baselines.agent import BatchAgent, Bot
from guesszoo_baselines.batching import copy_of, make_batch_agent
from guesszoo_baselines.factory import AgentLike, is_built
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.one_seat.fused import Advance, Report, Seating, fuse, room_for_memories
from guesszoo_baselines.one_seat.lineups import LEARNER, Draw, draw_lineups, read_opponents, read_rivals
from guesszoo_baselines.outside import plays_batches
from guesszoo_baselines.seating import Learner, SeatedGames

Opponents = AgentLike | Sequence[AgentLike] | Mapping[Any, float]

_NOBODY, _NEXT_SEEDS = np.zeros(0, bool), np.zeros(0, np.uint64)
_INT8 = np.dtype(np.int8)
_MOST_STAND_INS = 4096


class Outcome(NamedTuple):
    """One value a game, for the time from one of the learner's decisions to its next."""

    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array


def seeds_from(seed: int | None, count: int) -> Array:
    """`seed`, `seed + 1` and so on, as Gymnasium and SB3 seed their copies of an environment."""
    return np.arange(count, dtype=np.uint64) + np.uint64(read_seed(seed))


class OneSeat:
    """A game's seed decides its deal, the learner's seat, who takes each other seat, and their random choices.

    Finished games stand until they are dealt again. A game that ends before the learner's first decision is
    reported by the first step, so that every game counts and every return is the seat's whole payoff.

    Against compiled bots a step is one call (see `fused.py`). Other agents are asked turn by turn, with equal results.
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
        rivals: Sequence[AgentLike] | None = None,
        version: int | None = None,
        **options: Any,
    ) -> None:
        """Without `masks` the learner takes the game's maskless actions. `learner` holds the options it carries.

        `rivals`, in place of `opponents`, names one agent for each other seat. Each game shuffles them over the seats.
        `version` says whose defaults apply; by default the newest one's.
        """
        if not isinstance(learner, Mapping | None):
            raise InputError(f"learner must be a dict of the options that follow the learner; got {learner!r}")
        kind = game_class(game)
        version = kind.version if version is None else whole("version", version, 0, kind.version)
        usual = kind.defaults_of(version) | dict(ROSTERS[game].one_seat_defaults.get(version, {}))
        usual_opponents, option = usual.pop("opponents", ROSTERS[game].default_opponent), kind.view_option
        options |= {key: value for key, value in usual.items() if key != "num_players" and options.get(key) is None}
        self.view = choice(f"the learner's {option}", options.pop(option), kind.all_views)
        kind.refuse_unknown(options, "opponents", "rivals", "seat", "masks", "learner")
        if rivals is not None and len(listed("rivals", rivals)) + 1 in kind.player_counts:
            options.setdefault("num_players", len(rivals) + 1)
        self._reader = kind(**options, **{option: self.view})  # every seat acts as the learner does
        players = self._reader.num_players
        if seat is None:
            try:
                self._reader.refuse_uneven_seats()
            except InputError as error:
                raise InputError(f"{error}. Give the learner its own with learner=, or fix its seat") from None
        seat = -1 if seat is None else whole("seat", seat, 0, players - 1)
        if rivals is None:
            self._opponents, odds = read_opponents(usual_opponents if opponents is None else opponents)
            self._rule = Draw(odds, np.zeros(0, np.int64), seat)
        elif opponents is None:
            self._opponents, order = read_rivals(rivals, players)
            self._rule = Draw(np.zeros(0), order, seat)
        else:
            raise InputError(
                "give either opponents, which are drawn for each seat, or rivals, who all sit at every table"
            )
        self._options = options
        agents: list[BatchAgent] = [Learner({option: self.view}, learner)]
        agents += [self._build(opponent, 0) for opponent in self._opponents]
        self.tables = SeatedGames(game, count, agents, **options)
        self.game = self.tables.game
        self.observation_space = self.game.layouts[self.view].space()
        self.action_space = self.game.action_space(self.view)
        self.discrete = self.game.mask_size(self.view) > 0
        self._maskless = not flag("masks", masks) and self.discrete
        if self._maskless:
            self.action_space = Discrete(self.game.maskless_size(self.view))
        self.rows = np.arange(count)
        self.seats = np.zeros(count, np.int64)  # the learner's
        self.started = False
        self._owed = np.zeros(count)  # the learner's rewards that are not yet reported
        self._streams = np.zeros(count * players, np.uint64)  # the bots', in the fused step
        self._memories = room_for_memories(agents, count * players)
        self._fused: Advance | None = None
        self._buffers, self._no_actions = Buffers(), np.zeros(0, self.game.action_dtype)
        self._only_action = np.zeros(1, self.game.action_dtype)
        self._only_report = self._new_report(1)
        self._reads_masks = self._maskless or (self.discrete and self.game.strict)
        self._legal = np.zeros((0, 0), np.int8)  # the learner's masks now, kept only if a step reads them
        self._stand_ins: dict[tuple[bytes, int], int] = {}  # the game's action for a mask and a maskless one
        self._warned = False

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_fused": self._fused is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Object stores such as Ray's hand back read-only arrays.
        for name in ("seats", "_owed", "_streams", "_memories", "_no_actions", "_only_action"):
            setattr(self, name, np.require(state[name], requirements=READY))
        self.tables.lineups = np.require(self.tables.lineups, requirements=READY)
        self._rule = Draw(self._rule.odds.copy(), self._rule.rivals.copy(), self._rule.seat)
        self._only_report, self._fused = self._new_report(1), None
        if state["_fused"]:
            self._fuse()

    def reset(self, seeds: Any = None, options: Mapping[str, Any] | None = None) -> Report:
        """Start every game anew, from one seed each or from where it was. `options` may fix the deal."""
        impose, count = self.game.read_reset_options(options), len(self.rows)
        if seeds is not None or not self.started:
            seeds = seeds_from(None, count) if seeds is None else read_seeds(seeds, count)
            self._renew_outsiders(int(seeds[0]))
        if not self.started:
            self._fuse()
        self.started = True
        everybody = np.ones(count, bool)
        if not impose:
            return self._advance(self._no_actions, everybody, seeds, self._new_report(count))
        if self._fused:
            self._fused(self._no_actions, everybody, _NEXT_SEEDS if seeds is None else seeds, self._new_report(0))
        else:
            self._seat(self.rows, seeds)
        rules = self.game.rules
        impose()
        if self._fused and self.game.rules is not rules:
            self._fuse()
        return self._advance(self._no_actions, _NOBODY, None, self._new_report(count))

    def deal(self, rows: Array, seeds: Array | None = None) -> Report:
        """Start these games anew, and play them up to the learner's first decision."""
        self._require_games()
        rows, count = self.tables.games.read_rows(rows), len(self.rows)
        restart, all_seeds = np.zeros(count, bool), None
        restart[rows] = True
        if seeds is not None:
            all_seeds = np.zeros(count, np.uint64)
            all_seeds[rows] = read_seeds(seeds, len(rows))
        return self._advance(self._no_actions, restart, all_seeds, self._new_report(count))

    def step(self, actions: Any) -> Outcome:
        """One action a game; those for finished games are ignored. A bad one raises before anything moves."""
        return Outcome(*self.advance(actions)[2:])

    def advance(self, actions: Any, restart: Array = _NOBODY) -> Report:
        """`step` and `observe` in one. Games that are marked in `restart` ignore their actions and are dealt anew."""
        self._require_games()
        if self._maskless:
            free = read_choices(actions, self.game.maskless_size(self.view), self.rows.shape)
            actions = self.game.from_maskless(free, self._legal)
        actions = self.game.read_view_actions(actions, self.view, len(self.rows))
        if self._reads_masks and not self._maskless:
            self._refuse_illegal(actions.astype(np.int64, copy=False), restart)
        actions = ready(actions, self.game.action_dtype)
        return self._advance(actions, restart, None, self._new_report(len(self.rows)))

    def advance_only_game(self, action: Any) -> Report:
        """`advance` for a batch of one, without NumPy's overhead. The next call overwrites the result."""
        if self._maskless:
            action = self._stand_in(read_choice(action, self.game.maskless_size(self.view)))
        self._only_action[0] = action = self._reader.read_action(0, action)
        if self._reads_masks and not self._legal[0, int(action)]:
            self._refuse_illegal(np.array([int(action)]), _NOBODY)
        return self._advance(self._only_action, _NOBODY, None, self._only_report)

    def restart(self, chosen: Array) -> Report:
        """`deal` for the games that are marked in `chosen`, each from where it was."""
        self._require_games()
        return self._advance(self._no_actions, chosen, None, self._new_report(len(self.rows)))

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
        self.require_masks()
        return self.observe()[1].view(bool)

    def require_masks(self) -> None:
        if not self.discrete:
            raise InputError(f"{self.view!r} actions have no mask; only discrete ones have")

    def shares(self, rows: Array) -> Array:
        """The learner's part of the win in these games: 0 while they run and after truncation."""
        own: Array = self.game.shares(rows)[np.arange(len(rows)), self.seats[rows]]
        return own

    def _require_games(self) -> None:
        if not self.started:
            raise RuntimeError("there is no game yet: call reset() first")

    def _fuse(self) -> None:
        tables = self.tables
        seating = Seating(tables.lineups, self.seats, self._owed, self._streams, self._memories)
        bots, carried = tables.agents[LEARNER + 1 :], tables.carried_numbers
        self._fused = fuse(self.game, bots, tables.views, carried, self._rule, seating, self._only_report)

    def _new_report(self, count: int) -> Report:
        layout, empty = self.game.layouts[self.view], self._buffers.empty
        return Report(
            empty("observations", (count, layout.size), layout.dtype),
            empty("masks", (count, self.game.mask_size(self.view)), _INT8),
            np.empty(count),
            np.empty(count, bool),
            np.empty(count, bool),
            np.empty(count, bool),
        )

    def _stand_in(self, action: int) -> int:
        if (key := (self._legal.tobytes(), action)) not in self._stand_ins:
            if len(self._stand_ins) > _MOST_STAND_INS:
                self._stand_ins.clear()
            self._stand_ins[key] = self.game.from_maskless(np.array([action]), self._legal).item()
        return self._stand_ins[key]

    def _refuse_illegal(self, actions: Array, restart: Array) -> None:
        allowed = self._legal[self.rows, actions] != 0
        if len(restart):
            allowed |= restart
        if not allowed.all():
            row = allowed.argmin()
            raise InputError(f"action {actions[row]} is illegal in game {row}: the action mask rules it out")

    def _advance(self, actions: Array, restart: Array, seeds: Array | None, report: Report) -> Report:
        """Every step and deal ends here. `actions`, `restart` and `seeds` have an entry for each game, or none."""
        advance = self._fused or self._advance_turn_by_turn
        any_illegal = advance(actions, restart, _NEXT_SEEDS if seeds is None else seeds, report)
        if self._reads_masks:
            self._legal = report.masks.copy()
        if any_illegal and not self._warned:
            self._warned = True
            warn_illegal("the learner", stacklevel=5)
        if self._maskless:
            masks = np.empty((len(self.rows), self.game.maskless_size(self.view)), np.int8)
            masks.fill(1)
            return Report(report.observations, masks, *report[2:])
        return report

    def _advance_turn_by_turn(self, actions: Array, restart: Array, seeds: Array, report: Report) -> bool:
        """What the fused step does, for any agents."""
        tables, rows = self.tables, np.flatnonzero(restart)
        report.illegal.fill(False)
        if len(actions):
            self.game.games["over"][rows] = TRUNCATED  # a time limit may have cut them off: nobody moves there
            if turns := tables.turns():
                own = actions.astype(np.int64, copy=False) if self.discrete else actions
                chosen = {a: own[turn.rows] if a == LEARNER else tables.ask(a, turn) for a, turn in turns.items()}
                report.illegal[:] = self._book(tables.play(turns, chosen)).illegal[self.rows, self.seats]
                self._let_others_move()
        if len(rows):
            self._seat(rows, seeds[rows] if len(seeds) else None)
        if len(rows) or not len(actions):
            self._let_others_move()
        over, told = self.game.games["over"], np.full(len(self.rows), len(actions) > 0)
        told[rows] = False
        report.observations[:], report.masks[:] = self.game.observe(self.rows, self.seats, self.view)
        report.masks[over != 0] = 1
        report.terminated[:], report.truncated[:] = told & (over == TERMINATED), told & (over == TRUNCATED)
        report.rewards[:], self._owed[told] = np.where(told, self._owed, 0.0), 0.0
        return bool(report.illegal.any())

    def _build(self, opponent: AgentLike, seed: int) -> BatchAgent:
        """A built agent is copied, since several envs that were given the same one would mix up its games."""
        own = copy_of(opponent) if is_built(opponent) and plays_batches(opponent) else opponent
        return make_batch_agent(own, self._reader.name, seed, **self._options)

    def _renew_outsiders(self, seed: int) -> None:
        """Our bots take a seed with each game, but a user's agent takes one only when it is made."""
        for index, opponent in enumerate(self._opponents, 1):
            if not isinstance(self.tables.agents[index], Bot):
                own = int(mix(np.array([(seed + index) & MAX_SEED], np.uint64))[0]) % 2**31
                self.tables.agents[index] = self._build(opponent, own)

    def _seat(self, rows: Array, seeds: Array | None) -> None:
        seeds = next_seed(self.game.games["seed"][rows]) if seeds is None else seeds
        seats, lineups = np.empty(len(rows), np.int64), np.empty((len(rows), self.game.num_players), np.int64)
        draw_lineups(seeds, self._rule, seats, lineups)
        self.tables.deal(rows, seeds, lineups)
        self.seats[rows], self._owed[rows] = seats, 0

    def _let_others_move(self) -> None:
        while not self.game.simultaneous:
            turns = self.tables.turns()
            chosen = {agent: self.tables.ask(agent, turn) for agent, turn in turns.items() if agent != LEARNER}
            if not chosen:
                return
            self._book(self.tables.play(turns, chosen))

    def _book(self, step: Step) -> Step:
        self._owed += step.rewards[self.rows, self.seats]
        return step
