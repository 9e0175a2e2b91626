"""How agents play Wild Guess, where they end up, and what a forfeit is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, kernel
from guesszoo.wild_guess.state import COLOR_CALLS, NO_CALL, SUIT_CALLS
from guesszoo_baselines.seating import Tables, Turn
from guesszoo_evaluation.behaviour import Behaviour, Measure

_SEEN, _UNSEEN, _ON_PURPOSE = range(3)


@kernel
def _note_calls(games: Array, lineups: Array, remembers: Array, notes: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        seat = widened(game.to_move)
        seen = (game.bottom[seat] == 0) | (game.guess_size[seat] == 1)
        notes[row, 0] = -1 if game.over or game.choosing else seat
        notes[row, 1] = seen
        notes[row, 2] = seen & (remembers[lineups[row, seat]] | (game.peek[seat] != 0))


@kernel
def _tally_calls(games: Array, rules: Array, lineups: Array, notes: Array, tallies: Array) -> None:
    for row in range(len(games)):
        game, seat = games[row], notes[row, 0]
        if seat < 0 or rules[0].right_calls[game.card[seat]] == COLOR_CALLS | SUIT_CALLS:
            continue
        agent, measure = lineups[row, seat], _SEEN if notes[row, 1] else _UNSEEN
        tallies[agent, measure, 0] += game.hit[seat]
        tallies[agent, measure, 1] += 1
        tallies[agent, _ON_PURPOSE, 0] += (notes[row, 2] != 0) & (game.hit[seat] == 0) & (game.call[seat] != NO_CALL)


class WildGuessBehaviour(Behaviour):
    measures = (
        Measure("hit_rate_seen", "Hits on seen cards", "share", "Right calls on cards that it had seen before."),
        Measure("hit_rate_unseen", "Hits on unseen cards", "share", "Right calls on all others, wilds left out."),
        Measure(
            "misses_on_purpose",
            "Misses on purpose",
            "count",
            "Valid but wrong calls a game on a card that its observation showed. Intent cannot be seen, so an agent "
            "that ignores its observation has many.",
        ),
    )
    length = ("turns", "turns")
    standing = "cards_left"
    move_seconds = 2.0  # as the rules say
    forfeit_is_illegal = True

    @classmethod
    def replays_pay(cls, num_players: int) -> bool:
        return True

    def before(self, tables: Tables, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if len(self._notes) != len(games):
            self._notes = np.zeros((len(games), 3), np.int8)
        _note_calls(
            tables.game.games, tables.lineups, np.array([view != "table" for view in tables.views]), self._notes
        )

    def after(self, tables: Tables, games: Array) -> None:
        _tally_calls(tables.game.games, tables.game.rules, tables.lineups, self._notes, self.tallies)

    def finished(self, tables: Tables, games: Array, rows: Array) -> None:
        self.tallies[:, _ON_PURPOSE, 1] += np.bincount(tables.lineups[rows].ravel(), minlength=len(self.tallies))

    def standings(self, tables: Tables, rows: Array) -> Array:
        games = tables.game.games
        cards: Array = games["guess_size"][rows] + games["pass_size"][rows]
        return cards[:, : tables.game.num_players]

    def forfeit(self, tables: Tables, agent: int, seat: int) -> float:
        """A masked-out action, which the rules play as a miss."""
        _, masks = tables.game.observe(np.zeros(1, np.int64), np.array([seat]), tables.views[agent])
        return int(masks[0].argmin())


BEHAVIOUR = WildGuessBehaviour
