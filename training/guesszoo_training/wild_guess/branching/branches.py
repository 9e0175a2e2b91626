"""Games of Wild Guess in which each decision of the learner is played twice, with two different outcomes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.chance import below, draw
from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.compiled.outcome import TERMINATED, TRUNCATED
from guesszoo.wild_guess.rules import guess_card, legal_actions, play, seat_after
from guesszoo.wild_guess.state import HEARTS, SEND
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.seating import Learner, SeatedGames
from guesszoo_baselines.wild_guess.layers.outcomes import TARGETS_AT, sort_of
from guesszoo_training.wild_guess.branching.settings import BranchingSettings

_LEFT = (0, 0, 0, 0, 1, 1, 2, 3)  # a late start leaves each seat one of these numbers of dealt cards
_ROUNDS = 40  # after the dealt piles are used up; a game that still runs is probably a cycle, and is given up


class Arrivals(NamedTuple):
    """Where the branches stand at the learner's next decision."""

    running: Array  # the rows that have one
    observations: Array
    masks: Array
    won: Array  # by row


@inline
def _any_of(actions: Any, bits: Any) -> int:
    """A random member of a set of actions."""
    count, rest = 0, actions
    while rest:
        count, rest = count + 1, rest & rest - 1
    for _ in range(below(bits, count)):
        actions &= actions - 1
    lowest = 0
    while not actions >> lowest & 1:
        lowest += 1
    return lowest


@kernel
def _skip_opening(games: Array, rules: Array, rows: Array, turns: Array, keys: Array) -> None:
    """Play so many turns at random. Nobody knows much about a dealt pile, so the piles come out nearly as usual."""
    for i in range(len(rows)):
        game, step = games[rows[i]], 0
        while not game.over and game.turns < turns[i]:
            play(game, rules[0], _any_of(legal_actions(game, rules[0], widened(game.to_move)), draw(keys[i], step)))
            step += 1


@kernel
def _branch(
    games: Array, rules: Array, cards: Array, rows: Array, actions: Array, keys: Array, outcomes: Array
) -> None:
    """Play each action in its row, and one with another outcome, if there is any, in the row's twin."""
    table = rules[0]
    for i in range(len(rows)):
        games[rows[i] ^ 1] = games[rows[i]]
        game = games[rows[i]]
        seat, choosing, action = widened(game.to_move), game.choosing, actions[i]
        card, legal = widened(guess_card(game, seat, 0)) if not choosing else 1, legal_actions(game, table, seat)
        right = widened(table.right_calls[card])
        others = legal & ~(1 << action if choosing else right if right >> action & 1 else ~right)
        known = game.bottom[seat] == 0 or game.guess_size[seat] == 1
        miss = 2 * sort_of(cards, card, game.block[seat_after(table, seat, 1)] >> HEARTS, known)
        for side in range(2):
            outcomes[i, side] = TARGETS_AT + action - SEND - 1 if choosing else miss + (right >> action & 1)
            play(games[rows[i] ^ side], table, action)
            if others:
                action = _any_of(others, keys[i])


class Branches:
    """Rows 2i and 2i + 1 are twins: one game, with the same agents in its seats."""

    def __init__(
        self,
        settings: BranchingSettings,
        rivals: Sequence[BatchAgent],
        weights: Sequence[float],
        cards: Array,
        options: Mapping[str, Any],
    ) -> None:
        self._tables = SeatedGames("wild_guess", 2 * settings.n_envs, [Learner({"view": "full"}), *rivals], **options)
        self._game, self._settings, self._cards = self._tables.game, settings, cards
        self._shares, self._hand_size = np.array(weights) / sum(weights), self._game.options["hand_size"]
        self._seats = np.zeros(2 * settings.n_envs, np.int64)

    def deal(self, pairs: Array, random: np.random.Generator) -> Array:
        """Start a new game in the first row of each of these pairs, and return those rows."""
        count, players = len(pairs), self._game.num_players
        lineups = 1 + random.choice(len(self._shares), (count, players), p=self._shares)
        seats = random.integers(players, size=count)
        lineups[np.arange(count), seats] = 0
        rows = (2 * pairs[:, None] + np.arange(2)).ravel()
        self._seats[rows], seeds, lineups = seats.repeat(2), _keys(random, count).repeat(2), lineups.repeat(2, axis=0)
        short = (random.random(count) < self._settings.short_hands).repeat(2)
        for part, size in ((short, random.integers(1, max(self._hand_size, 2))), (~short, self._hand_size)):
            self._game.rules["hand_size"] = size  # only dealing reads it
            self._tables.deal(rows[part], seeds[part], lineups[part])
        self._game.games["over"][rows[1::2]] = TRUNCATED
        late = rows[::2][random.random(count) < self._settings.late_starts]
        rounds = self._game.games["guess_size"][late, 0] - random.choice(_LEFT, len(late))
        turns = np.minimum(rounds * players, self._game.options["max_turns"] - 2 * players)
        _skip_opening(self._game.games, self._game.rules, late, turns, _keys(random, len(late)))
        return 2 * pairs

    def branch(self, rows: Array, actions: Array, random: np.random.Generator) -> Array:
        """Returns the outcomes in each row and in its twin, as the `outcomes` layer numbers them."""
        outcomes = np.empty((len(rows), 2), np.int64)
        _branch(self._game.games, self._game.rules, self._cards, rows, actions, _keys(random, len(rows)), outcomes)
        return outcomes

    def arrive(self) -> Arrivals:
        """Let the rivals play until every game is over or waits for the learner."""
        tables, games = self._tables, self._game.games
        while (turns := tables.turns()).keys() - {0}:
            tables.play(turns, {agent: tables.ask(agent, turn) for agent, turn in turns.items() if agent})
        running = np.flatnonzero(games["over"] == 0)
        won = (games["over"] == TERMINATED) & (games["to_move"] == self._seats)
        return Arrivals(running, *self._game.observe(running, self._seats[running], "full"), won)

    def goes_on(self, rows: Array) -> Array:
        games, longest = self._game.games, (self._hand_size + _ROUNDS) * self._game.num_players
        going: Array = (games["over"][rows] == 0) & (games["turns"][rows] < longest)
        return going


def _keys(random: np.random.Generator, count: int) -> Array:
    return random.integers(2**64, size=count, dtype=np.uint64)
