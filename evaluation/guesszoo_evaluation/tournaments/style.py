"""What a tournament has to know about each game: how agents play it, where they end up, and what a forfeit is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from guesszoo.jit import Array, kernel
from guesszoo.records.history import log_ratio
from guesszoo.records.modes import KEEP, NUMBER, REPEAT
from guesszoo.records.numbers import NO_LOG
from guesszoo.records.state import FIRST, HUNCH, LARGEST, SECOND, SECOND_ROUND
from guesszoo.wild_guess.state import COLOR_CALLS, NO_CALL, SUIT_CALLS
from guesszoo_baselines.records.bots import median
from guesszoo_baselines.tables import Tables, Turn
from guesszoo_evaluation.match import Watcher


class Measure(NamedTuple):
    key: str
    label: str
    unit: str  # "share", "factor" (kept as log10) or "count"
    meaning: str


class Style(Watcher, ABC):
    """Adds up each agent's measures: `tallies[agent, measure]` holds a sum and a count."""

    measures: ClassVar[tuple[Measure, ...]]
    length: ClassVar[tuple[str, str]]  # the field that holds a game's length, and its column in games.csv
    standing: ClassVar[str]  # the column for where a seat ends up

    def __init__(self, agents: int) -> None:
        self.tallies = np.zeros((agents, len(self.measures), 2))
        self._notes = np.zeros(0)

    @abstractmethod
    def standings(self, tables: Tables, rows: Array) -> Array:
        """Where each seat ended up in these games."""

    @abstractmethod
    def forfeit(self, tables: Tables, agent: int, seat: int) -> float:
        """The action that stands in for a forfeited move in the first game."""


_SEEN, _UNSEEN, _ON_PURPOSE = range(3)


@kernel
def _note_calls(games: Array, lineups: Array, remembers: Array, notes: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        seat = 0 + game.to_move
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


class WildGuessStyle(Style):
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


_TOWARD, _BLUFFS, _BLUFF_SIZE, _BEFORE, _AFTER = range(5)
_BLUFF = 0.0043  # log10 of one per cent, which is more than rounding a hunch can do


@kernel
def _note_estimates(games: Array, notes: Array) -> None:
    """The next question overwrites these as soon as this one is scored."""
    for row in range(len(games)):
        game = games[row]
        notes[row, 2, 0], notes[row, 2, 1] = game.round == SECOND_ROUND and not game.over, game.answer_log
        for seat in range(notes.shape[2]):
            notes[row, HUNCH, seat] = game.log[FIRST if game.mode[seat] == NUMBER else HUNCH, seat]
            notes[row, FIRST, seat] = game.log[FIRST, seat]


@kernel
def _tally_estimates(games: Array, lineups: Array, notes: Array, others: Array, tallies: Array) -> None:
    seats = lineups.shape[1]
    for row in range(len(games)):
        game, answer = games[row], notes[row, 2, 1]
        for seat in range(seats if notes[row, 2, 0] and answer != NO_LOG else 0):
            own, hunch, second = tallies[lineups[row, seat]], notes[row, HUNCH, seat], game.log[SECOND, seat]
            for place in range(seats - 1):
                others[place] = log_ratio(notes[row, FIRST, place + (place >= seat)], hunch)
            gap = median(others)
            if abs(gap) > _BLUFF:
                own[_TOWARD, 0] += min(max(log_ratio(second, hunch) / gap, 0.0), 1.0)
                own[_TOWARD, 1] += 1
            bluff = abs(log_ratio(notes[row, FIRST, seat], hunch))
            own[_BLUFFS, 0] += bluff > _BLUFF
            own[_BLUFF_SIZE, 0] += bluff
            own[_BLUFFS, 1] += game.mode[seat] != NUMBER
            own[_BLUFF_SIZE, 1] += game.mode[seat] != NUMBER
            own[_BEFORE, 0] += abs(log_ratio(hunch, answer))
            own[_AFTER, 0] += abs(log_ratio(second, answer))
            own[_BEFORE, 1] += 1
            own[_AFTER, 1] += 1


class RecordsStyle(Style):
    measures = (
        Measure(
            "toward_others",
            "Move toward the others",
            "share",
            "How much of the way from its hunch to the median of the others' first estimates its second estimate "
            "goes, in logs and cut to 0-100%.",
        ),
        Measure("bluff_rate", "Bluffs", "share", "First estimates that are more than 1% from its hunch."),
        Measure(
            "bluff_size", "Size of bluff", "factor", "The typical factor between its first estimate and its hunch."
        ),
        Measure("error_before", "Error before", "factor", "The typical factor between its hunch and the answer."),
        Measure("error_after", "Error after", "factor", "The same for its second estimate. Typical: geometric mean."),
    )
    length = ("cards_used", "cards")
    standing = "position"

    def before(self, tables: Tables, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if len(self._notes) != len(games):
            self._notes = np.zeros((len(games), 3, tables.game.num_players), np.int32)
        _note_estimates(tables.game.games, self._notes)

    def after(self, tables: Tables, games: Array) -> None:
        others = np.empty(tables.game.num_players - 1)
        _tally_estimates(tables.game.games, tables.lineups, self._notes, others, self.tallies)

    def standings(self, tables: Tables, rows: Array) -> Array:
        positions: Array = tables.game.games["position"][rows, : tables.game.num_players]
        return positions

    def forfeit(self, tables: Tables, agent: int, seat: int) -> float:
        """The hunch in the first round, which misleads nobody; in the second, the largest number that it can write."""
        game = tables.game.games[0]
        if game["round"] == SECOND_ROUND:
            return {"continuous": 1.0, "discrete": REPEAT - 1, "number": LARGEST}[tables.views[agent]]
        hunch = min(float(game["value"][HUNCH, seat]), LARGEST)
        return {"continuous": 0.0, "discrete": KEEP, "number": hunch}[tables.views[agent]]


STYLES: dict[str, type[Style]] = {"records": RecordsStyle, "wild_guess": WildGuessStyle}
