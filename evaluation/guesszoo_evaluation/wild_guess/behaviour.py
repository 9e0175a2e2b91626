"""How agents play Wild Guess, and where they end up."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, kernel
from guesszoo.wild_guess.state import COLOR_CALLS, NO_CALL, SUIT_CALLS
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.behaviour import Behaviour, Measure
from guesszoo_evaluation.wild_guess.terms import WildGuessTerms, has_seen

_SEEN, _UNSEEN, _MISSES_IN_SIGHT, _MISSES, _BY_CHANCE, _WINS_MISSED, _WINS_BY_CHANCE = range(7)  # the tallies
_NOTE = np.dtype(
    [
        ("calls", "?"),  # rather than picks a wild's target
        ("seen", "?"),
        ("in_sight", "?"),  # the seat's observation shows the card
        ("last_card", "?"),  # of its guess pile
        ("pass_size", "u1"),
    ]
)


@kernel
def _note_calls(games: Array, rows: Array, seats: Array, remembers: bool, notes: Array) -> None:
    for i in range(len(rows)):
        game, seat, note = games[natural(rows[i])], natural(seats[i]), notes[i]
        note.calls, note.seen = not game.choosing, has_seen(game, seat)
        note.in_sight = note.seen & (remembers | (game.peek[seat] != 0))
        note.last_card, note.pass_size = game.guess_size[seat] == 1, game.pass_size[seat]


@kernel
def _tally_calls(
    games: Array, rules: Array, rows: Array, seats: Array, notes: Array, groups: Array, agent: int, by_group: Array
) -> None:
    for i in range(len(rows)):
        game, seat, note = games[natural(rows[i])], natural(seats[i]), notes[i]
        if not note.calls or rules[0].right_calls[game.card[seat]] == COLOR_CALLS | SUIT_CALLS:
            continue
        tallies, hit_rate = by_group[natural(groups[i]), agent], natural(_SEEN if note.seen else _UNSEEN)
        tallies[hit_rate, 0] += game.hit[seat]
        tallies[hit_rate, 1] += 1
        if note.in_sight and game.call[seat] != NO_CALL:
            missed, by_chance = game.hit[seat] == 0, 0.5 if (COLOR_CALLS >> game.call[seat]) & 1 else 0.75
            tallies[_MISSES_IN_SIGHT, 0] += missed
            tallies[_MISSES, 0] += missed
            tallies[_BY_CHANCE, 0] += by_chance
            if note.last_card and rules[0].number[game.card[seat]] > note.pass_size:  # a hit wins the game
                tallies[_WINS_MISSED, 0] += missed
                tallies[_WINS_BY_CHANCE, 0] += by_chance


def _misses_on_purpose(sums: Array, games: Array) -> Array:
    """Nobody misses a winning call on purpose, so those calls show how often the agent merely guesses."""
    misses, by_chance, wins_missed, wins_by_chance = np.moveaxis(sums, -1, 0)
    guessing = wins_missed / np.where(wins_by_chance > 0, wins_by_chance, np.nan)
    return np.asarray(np.where(misses > 0, misses - guessing * by_chance, 0) / games)


class WildGuessBehaviour(Behaviour):
    measures = (
        Measure("hit_rate_seen", "Hits on seen cards", "share", "Right calls on cards that it had seen before."),
        Measure("hit_rate_unseen", "Hits on unseen cards", "share", "Right calls on all others, wilds left out."),
        Measure(
            "misses_in_sight",
            "Misses in plain sight",
            "count",
            "Valid but wrong calls a game on a card that its observation showed.",
        ),
        Measure(
            "misses_on_purpose",
            "Misses on purpose",
            "count",
            "Those misses, less the ones that its slips explain. Slips are counted on calls that would win the game.",
            _misses_on_purpose,
            ("misses", "by_chance", "wins_missed", "wins_by_chance"),
        ),
    )
    first_measures = ("hit_rate_seen", "hit_rate_unseen", "misses_on_purpose")
    renamed_tallies: ClassVar = {"misses_on_purpose": "misses_in_sight"}
    terms = WildGuessTerms()
    length = ("turns", "turns")
    standing = "cards_left"
    move_seconds = 2.0  # as the rules say

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._noted = [(a, turn, np.empty(len(turn.rows), _NOTE)) for a, turn in turns.items() if a in self.watched]
        for agent, turn, notes in self._noted:
            _note_calls(tables.game.games, turn.rows, turn.seats, tables.known_views[agent] != "table", notes)

    def after(self, tables: SeatedGames, games: Array) -> None:
        for agent, turn, notes in self._noted:
            groups = self.groups_of(games[turn.rows])
            _tally_calls(tables.game.games, tables.game.rules, *turn[:2], notes, groups, agent, self.by_group)

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        cases = self.by_group[:, :, _MISSES_IN_SIGHT:, 1]  # of these measures, a case is a game
        np.add.at(cases, (self.groups_of(games[rows])[:, None], tables.lineups[rows]), 1)

    def standings(self, tables: SeatedGames, rows: Array) -> Array:
        games = tables.game.games
        cards: Array = games["guess_size"][rows] + games["pass_size"][rows]
        return cards[:, : tables.game.num_players]


BEHAVIOUR = WildGuessBehaviour
