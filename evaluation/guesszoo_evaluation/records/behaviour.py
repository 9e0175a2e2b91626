"""How agents play Records, and where they end up."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, cast

import numpy as np

from guesszoo.compiled.hints import natural
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.records.history import ratio_on_scale
from guesszoo.records.numbers import NO_LOG
from guesszoo.records.prompts import RecordsPrompts
from guesszoo.records.state import FIRST, HUNCH, MAX_PLAYERS, SECOND, SECOND_ROUND
from guesszoo_baselines.records.bots import median
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.behaviour import Behaviour, Measure
from guesszoo_evaluation.intervals import SLOPE_TERMS, slope
from guesszoo_evaluation.records.terms import RecordsTerms

# Where each measure's tallies start.
_WEIGHT, _TOWARD = 0, len(SLOPE_TERMS)
_CLIPPED, _KEEPS, _BLUFF_SIZE, _BLUFF_LEAN, _LARGE_BLUFFS, _BLUFFS, _BEFORE, _AFTER = range(
    2 * _TOWARD, 2 * _TOWARD + 8
)
_BLUFF = 0.0043  # log10 of one per cent, which is more than rounding a hunch can do
_LARGE_BLUFF = math.log10(2.02)  # twice or half the hunch, with the same room for rounding
_SAME = 1e-9  # relative
# What a second round starts from, which the next question overwrites as soon as this one is scored.
_NOTE = np.dtype(
    [
        ("scoring", "?"),
        ("has_hunch", "?"),
        ("per_scale", "f4"),
        ("answer_log", "i4"),
        ("own_log", "i4"),
        ("own", "f8"),
        ("first_logs", "i4", (MAX_PLAYERS,)),
    ],
    align=True,
)


@inline
def _add(tallies: Array, measure: int, value: float) -> None:
    tallies[measure, 0] += value
    tallies[measure, 1] += 1


@inline
def _add_to_slope(tallies: Array, first: int, instrument: float, gap: float, move: float) -> None:
    _add(tallies, first, instrument)
    _add(tallies, first + 1, gap)
    _add(tallies, first + 2, move)
    _add(tallies, first + 3, instrument * gap)
    _add(tallies, first + 4, instrument * move)


@kernel
def _note_estimates(games: Array, rows: Array, seats: Array, has_hunch: bool, notes: Array) -> None:
    for i in range(len(rows)):
        game, seat, note = games[natural(rows[i])], natural(seats[i]), notes[i]
        note.scoring, note.has_hunch = game.round == SECOND_ROUND, has_hunch
        if note.scoring:
            own = HUNCH if has_hunch else FIRST
            note.answer_log, note.own_log, note.own = game.answer_log, game.log[own, seat], game.value[own, seat]
            note.per_scale = game.per_scale
            for other in range(MAX_PLAYERS):
                note.first_logs[other] = game.log[FIRST, other]


@kernel
def _tally_estimates(
    games: Array, rows: Array, seats: Array, notes: Array, groups: Array, agent: int, others: Array, by_group: Array
) -> None:
    for i in range(len(rows)):
        game, seat, note = games[natural(rows[i])], natural(seats[i]), notes[i]
        if not note.scoring:
            continue
        tallies, advice, log_gaps = by_group[natural(groups[i]), agent], 0.0, 0.0
        for place in range(len(others)):
            other = natural(place + (place >= seat))
            advice += game.last_value[0, other]
            others[place] = ratio_on_scale(note.first_logs[other], note.own_log, note.per_scale)
            log_gaps += others[place]
        gap, moved = advice / len(others) - note.own, game.last_value[1, seat] - note.own
        if abs(gap) > _SAME * abs(note.own):
            _add(tallies, _CLIPPED, min(max(moved / gap, 0.0), 1.0))
        _add(tallies, _KEEPS, abs(moved) <= _SAME * abs(note.own))
        if note.has_hunch:
            bluff = ratio_on_scale(note.first_logs[seat], note.own_log, note.per_scale)
            _add(tallies, _BLUFF_SIZE, abs(bluff))
            _add(tallies, _BLUFF_LEAN, bluff)
            _add(tallies, _LARGE_BLUFFS, abs(bluff) > _LARGE_BLUFF)
            _add(tallies, _BLUFFS, abs(bluff) > _BLUFF)
        if note.answer_log == NO_LOG:  # the rest are ratios, which need a positive answer
            continue
        second_log = game.log[SECOND, seat]
        move = np.float64(ratio_on_scale(second_log, note.own_log, note.per_scale))
        to_mean, to_median = log_gaps / len(others), median(others)
        if not note.has_hunch:
            # Such an agent may guess afresh, and so seem to follow advice whenever its first guess was far off.
            # Its slope therefore rests on the advice's own error, in which that guess has no part.
            log_gaps = 0.0
            for place in range(len(others)):
                other = natural(place + (place >= seat))
                others[place] = ratio_on_scale(note.first_logs[other], note.answer_log, note.per_scale)
                log_gaps += others[place]
        _add_to_slope(tallies, _WEIGHT, log_gaps / len(others), to_mean, move)
        _add_to_slope(tallies, _TOWARD, median(others), to_median, move)
        _add(tallies, _BEFORE, abs(ratio_on_scale(note.own_log, note.answer_log, note.per_scale)))
        _add(tallies, _AFTER, abs(ratio_on_scale(second_log, note.answer_log, note.per_scale)))


def forfeited(tables: SeatedGames, agent: int, rows: Array, seats: Array) -> Array:
    """Which of a text agent's seats have forfeited an estimate on the open card. It says nothing of how they play."""
    if not (tables.text and agent in tables.text.styles):
        return np.zeros(len(rows), bool)
    prompts = cast(RecordsPrompts, tables.text.prompts)
    return np.array(list(map(prompts.has_forfeited, rows.tolist(), seats.tolist())), bool)


class RecordsBehaviour(Behaviour):
    measures = (
        Measure(
            "weight_on_advice",
            "Weight on advice",
            "slope",
            "How much its second estimate moves with the others' first estimates: the slope, in logs, of its revision "
            "on the way from its hunch to their mean. An agent that ignores them has 0%.",
            slope,
            SLOPE_TERMS,
        ),
        Measure(
            "toward_others",
            "Move toward the others",
            "slope",
            "The same slope for the others' median, which one wild number cannot drag.",
            slope,
            SLOPE_TERMS,
        ),
        Measure(
            "clipped_weight_on_advice",
            "Clipped mean weight",
            "share",
            "The measure of studies of people: the share of the way to the others' mean that each revision goes, cut "
            "to 0-100%, and averaged. Moves that ignore the others count too.",
        ),
        Measure("keep_rate", "Keeps its hunch", "share", "Second estimates that equal its hunch."),
        Measure(
            "bluff_size",
            "Size of bluff",
            "factor",
            "The typical factor between its first estimate and its hunch, up or down. An honest agent has 1.",
        ),
        Measure("bluff_lean", "Lean of bluff", "factor", "Its typical first estimate over its hunch: below 1 is low."),
        Measure("large_bluff_rate", "Large bluffs", "share", "First estimates beyond twice or half its hunch."),
        Measure("bluff_rate", "Any bluff", "share", "First estimates that are more than 1% from its hunch."),
        Measure("error_before", "Error before", "factor", "The typical factor between its hunch and the answer."),
        Measure("error_after", "Error after", "factor", "The same for its second estimate. Typical: geometric mean."),
    )
    first_measures = ("toward_others", "bluff_rate", "bluff_size", "error_before", "error_after")
    renamed_tallies: ClassVar = {"weight_on_advice": "clipped_weight_on_advice"}
    replay_deals = False  # a deal's bias favours the same way of revising from every seat, so its replays are alike
    forfeit_is_illegal = False
    terms = RecordsTerms()
    length = ("cards_used", "cards")
    standing = "position"

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._noted = [(a, turn, np.empty(len(turn.rows), _NOTE)) for a, turn in turns.items() if a in self.watched]
        for agent, turn, notes in self._noted:
            _note_estimates(tables.game.games, turn.rows, turn.seats, tables.known_views[agent] != "number", notes)
            if tables.text:
                notes["scoring"] &= ~forfeited(tables, agent, turn.rows, turn.seats)

    def after(self, tables: SeatedGames, games: Array) -> None:
        others = np.empty(tables.game.num_players - 1)
        for agent, turn, notes in self._noted:
            groups = self.groups_of(games[turn.rows])
            _tally_estimates(tables.game.games, turn.rows, turn.seats, notes, groups, agent, others, self.by_group)

    def standings(self, tables: SeatedGames, rows: Array) -> Array:
        positions: Array = tables.game.games["position"][rows, : tables.game.num_players]
        return positions


BEHAVIOUR = RecordsBehaviour
