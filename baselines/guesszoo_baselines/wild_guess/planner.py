"""The Wild Guess bot that samples the unseen cards and searches."""

from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw
from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.options import whole
from guesszoo.wild_guess.imagine import adds_up, imagine
from guesszoo.wild_guess.observations import RECALL_SEAT, RECALL_SEATS_AT, full_part_at
from guesszoo.wild_guess.rules import guess_card, legal_actions
from guesszoo.wild_guess.state import GAME, HEARTS, SEND
from guesszoo_baselines.agent import Bot
from guesszoo_baselines.wild_guess.search import HORIZON, knows_next, quickest_win, usual_action

_CHOOSING, _OVER = 2, 3  # places in an observation
_PASS_SIZE, _TO_MOVE, _BLOCK = 1, 3, 4  # places in a seat's pile sizes

# Values are chances of winning, up to a constant. These were tuned against `counter`.
_PER_CARD = 0.04  # a right call gains this, and as much again for each card that it passes on
_USUAL = 0.02  # what speaks for the usual action before any sampling
_PRIOR_SAMPLES = 200  # both count as this many sampled games, since a single game says very little
_NEAR = 2  # calls on unknown cards are sampled only this many turns before all piles are known
_PER_DETOUR, _PER_DECISION = 0.97, 1e-4  # plain, quick wins come first, so a win is never put off for ever


@inline
def _hidden_turns(rules: Record, full: Array) -> int:
    """The most unknown cards in any pile."""
    most = 0
    for seat in range(rules.num_players):
        if full[full_part_at(rules) + rules.kinds + seat * (1 + 2 * rules.cards)]:  # still the dealt pile
            most = max(most, full[RECALL_SEATS_AT + seat * RECALL_SEAT] - (seat == 0))
    return most


@inline
def _gain(rules: Record, full: Array, card: int) -> float:
    """A rough worth of calling this card right. Blocked cards burden no rival, so they count for less."""
    blocked = 0
    for suit in range(4):
        blocked |= full[RECALL_SEATS_AT + RECALL_SEAT + _BLOCK + suit] & rules.right_calls[card] >> (HEARTS + suit)
    lifted = min(rules.number[card], full[RECALL_SEATS_AT + _PASS_SIZE] + 1)
    return float(_PER_CARD * (1 + lifted) * (1 - (blocked != 0 and not rules.wild[card]) / rules.num_players))


@inline
def _credit(values: Array, actions: Any, amount: float) -> None:
    for action in range(len(values)):
        values[action] += amount * (actions >> action & 1)


@inline
def _weigh_unseen(rules: Record, full: Array, values: Array) -> None:
    """Each call's mean `_gain` over the cards that the next one might be."""
    at, unseen = full_part_at(rules), 0
    for kind in range(rules.kinds):
        unseen += full[at + kind]
    for kind in range(rules.kinds):
        if full[at + kind]:
            _credit(values, rules.right_calls[kind + 1], _gain(rules, full, kind + 1) * full[at + kind] / unseen)


@inline
def _worth(games: Array, untried: Array, rules: Record, action: int, detours: int) -> float:
    """About 1 if seat 0 can win `games[0]` after this action, else 0."""
    worth = 1.0
    for allowed in range(detours + 1):
        games[1] = games[0]
        decisions = quickest_win(games[1:], untried, rules, action, allowed)
        if decisions < HORIZON:
            return worth * (1 - _PER_DECISION * decisions)
        worth *= _PER_DETOUR
    return 0.0


@inline
def _compare(games: Array, untried: Array, rules: Record, detours: int, weight: float, values: Array) -> None:
    """Add each action's worth in `games[0]`. All right calls lead to one game, and all wrong ones to another."""
    game = games[0]
    left, usual = legal_actions(game, rules, 0), usual_action(game, rules)
    right = left & rules.right_calls[guess_card(game, 0, 0)]
    for action in range(len(values)):
        if left >> action & 1:
            alike = 1 << action if game.choosing else right if right >> action & 1 else left & ~right
            detour = (game.choosing or knows_next(game, 0)) and not alike >> usual & 1
            worth = _worth(games, untried, rules, action, detours)
            _credit(values, alike, weight * worth * (_PER_DETOUR if detour else 1.0))
            left &= ~alike


@kernel
def _plan(
    observations: Array,
    keys: Array,
    tables: Array,
    games: Array,
    untried: Array,
    samples: int,
    detours: int,
    all_values: Array,
) -> bool:
    """Fill `all_values`, which start at 0. Returns whether every observation was a possible one."""
    rules, game = tables[0], games[0]
    for row in range(len(observations)):
        full, values = observations[row], all_values[row]
        if not adds_up(rules, full):
            return False
        hidden = _hidden_turns(rules, full)
        if full[_OVER] or not full[RECALL_SEATS_AT + _TO_MOVE]:
            continue
        guessing = not full[_CHOOSING] and not full[full_part_at(rules) + rules.kinds + 1]
        count = 1 if hidden == 0 else 0 if guessing and hidden > _NEAR else samples
        weight = 1.0 if hidden == 0 else 1 / (count + _PRIOR_SAMPLES)
        if guessing:
            _weigh_unseen(rules, full, values)
        for sample in range(count if guessing else max(count, 1)):
            imagine(game, rules, full, draw(keys[row], sample))
            right = rules.right_calls[guess_card(game, 0, 0)]
            if guessing:  # the sample corrects the rough worth of its own top card
                _credit(values, right, -weight * _gain(rules, full, guess_card(game, 0, 0)))
            elif sample == 0:
                usual = 1 << usual_action(game, rules) if game.choosing else widened(right)
                _credit(values, usual, _USUAL if hidden else _PER_DECISION / 2)
            if count:
                _compare(games, untried, rules, 0 if hidden else detours, weight, values)
    return True


class Planner(Bot):
    """Plays out each choice in games that fit what it has seen, against rivals who play like `counter`.

    While cards are hidden it draws `samples` such games. Once all piles are known, it searches every line with up
    to `detours` further misses on purpose or unusual targets for a wild.
    """

    views = ("full",)

    def __init__(self, setting: Game, seed: int | None, *, samples: int = 32, detours: int = 3) -> None:
        super().__init__(setting, seed)
        self._samples, self._detours = whole("samples", samples, 0, 100_000), whole("detours", detours, 0, 8)
        self._rules = setting.rules.copy()
        self._games = np.zeros(self._detours + 2, GAME)
        self._untried = np.zeros((self._detours + 1, 2), np.int64)

    def action_values(self, observations: Array, keys: Array) -> Array:
        """For int8 `full` observations: each action's chance of winning, plus a constant a row. Masks do not apply."""
        observations = self._read(observations, self.layout.dtype, (len(keys), self.layout.size))
        values = np.zeros((len(keys), SEND + self.num_players))
        work = (self._rules, self._games, self._untried, self._samples, self._detours)
        if not _plan(observations, keys, *work, values):
            raise InputError("no game fits this observation; make the planner with its table's deck and num_players")
        return values

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        actions: Array = np.where(masks, self.action_values(observations, keys), -np.inf).argmax(axis=1)
        return actions
