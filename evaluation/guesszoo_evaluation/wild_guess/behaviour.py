"""How agents play Wild Guess, where they end up, and what a forfeit is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, kernel
from guesszoo.wild_guess.state import COLOR_CALLS, NO_CALL, SUIT_CALLS
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.behaviour import Behaviour, Measure
from guesszoo_evaluation.wild_guess.terms import WildGuessTerms, has_seen

_SEEN, _UNSEEN, _ON_PURPOSE = range(3)
_NOT_A_CALL, _NEVER_SEEN, _ONCE_SEEN, _IN_SIGHT = range(4)  # the last: the seat's observation shows the card


@kernel
def _note_calls(games: Array, rows: Array, seats: Array, remembers: bool, notes: Array) -> None:
    for i in range(len(rows)):
        game, seat = games[natural(rows[i])], natural(seats[i])
        seen = has_seen(game, seat)
        notes[i] = (not game.choosing) * (_NEVER_SEEN + seen + (seen & (remembers | (game.peek[seat] != 0))))


@kernel
def _tally_calls(
    games: Array, rules: Array, rows: Array, seats: Array, notes: Array, groups: Array, agent: int, by_group: Array
) -> None:
    for i in range(len(rows)):
        game, seat = games[natural(rows[i])], natural(seats[i])
        if notes[i] == _NOT_A_CALL or rules[0].right_calls[game.card[seat]] == COLOR_CALLS | SUIT_CALLS:
            continue
        tallies, measure = by_group[natural(groups[i]), agent], natural(_UNSEEN if notes[i] == _NEVER_SEEN else _SEEN)
        tallies[measure, 0] += game.hit[seat]
        tallies[measure, 1] += 1
        tallies[_ON_PURPOSE, 0] += (notes[i] == _IN_SIGHT) & (game.hit[seat] == 0) & (game.call[seat] != NO_CALL)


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
    first_measures = ("hit_rate_seen", "hit_rate_unseen", "misses_on_purpose")
    terms = WildGuessTerms()
    length = ("turns", "turns")
    standing = "cards_left"
    move_seconds = 2.0  # as the rules say
    forfeit_is_illegal = True

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._noted = [(a, turn, np.empty(len(turn.rows), np.uint8)) for a, turn in turns.items() if a in self.watched]
        for agent, turn, notes in self._noted:
            _note_calls(tables.game.games, turn.rows, turn.seats, tables.known_views[agent] != "table", notes)

    def after(self, tables: SeatedGames, games: Array) -> None:
        for agent, turn, notes in self._noted:
            groups = self.groups_of(games[turn.rows])
            _tally_calls(tables.game.games, tables.game.rules, *turn[:2], notes, groups, agent, self.by_group)

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        np.add.at(self.by_group[:, :, _ON_PURPOSE, 1], (self.groups_of(games[rows])[:, None], tables.lineups[rows]), 1)

    def standings(self, tables: SeatedGames, rows: Array) -> Array:
        games = tables.game.games
        cards: Array = games["guess_size"][rows] + games["pass_size"][rows]
        return cards[:, : tables.game.num_players]

    def forfeit(self, tables: SeatedGames, agent: int, seat: int) -> float:
        """A masked-out action, which the rules play as a miss."""
        _, masks = tables.game.observe(np.zeros(1, np.int64), np.array([seat]), tables.views[agent])
        return int(masks[0].argmin())


BEHAVIOUR = WildGuessBehaviour
