"""Puts an agent in real people's seats. Revising and scoring are apart, so that no answer can reach the agent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guesszoo.compiled.jit import READY, Array, kernel
from guesszoo.records.bank import ORDINARY_SPREAD, Question
from guesszoo.records.game import Records, RecordsV0
from guesszoo.records.hunches import put
from guesszoo.records.numbers import as_written
from guesszoo.records.relative import find_medians
from guesszoo.records.rules import score, write
from guesszoo.records.state import FIRST, HUNCH, SECOND, UNKNOWN
from guesszoo.seeds import spread
from guesszoo_baselines.batching import one_row
from guesszoo_baselines.outside import plays_batches
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import TextSeats, text_style
from guesszoo_evaluation.clipping import outside_space
from guesszoo_evaluation.transcripts import Usage, announce_requests, count_replies, total_usage

_AT_ONCE = 2048  # tables


@dataclass
class Conduct:
    """What the marks of a result need to know about the agent's moves."""

    clipped: int = 0
    text: Usage | None = None


@kernel
def _announce(games: Array, rules: Array, first: Array) -> None:
    for row in range(len(first)):
        for seat in range(first.shape[1]):
            number = as_written(first[row, seat])
            put(games[row], HUNCH, seat, number)
            put(games[row], FIRST, seat, number)
            games[row].sureness[seat] = UNKNOWN
        find_medians(games[row], rules[0])


@kernel
def _write(games: Array, rules: Array, actions: Array, revised: Array) -> None:
    for row in range(len(actions)):
        for seat in range(actions.shape[1]):
            write(games[row], rules[0], seat, actions[row, seat])
            revised[row, seat] = games[row].value[SECOND, seat]


@kernel
def _score_each(revised: Array, second: Array, truth: Array, table: Array, points: Array, margins: Array) -> None:
    count = second.shape[1]
    for row in range(len(second)):
        for seat in range(count):
            for other in range(count):
                table[other] = revised[row, seat] if other == seat else second[row, other]
            score(table, count, truth[row], points)
            total = 0
            for other in range(count):
                total += points[other]
            margins[row, seat] = points[seat] - (total - points[seat]) / (count - 1)


def revise(
    agent: Any,
    first: Array,
    questions: Sequence[str] = (),
    seed: int | None = 0,
    conduct: Conduct | None = None,
    spreads: Array | None = None,
) -> Array:
    """The agent's second estimate in each seat of each table of first estimates, `(tables, players)`.

    Each seat is the first card of a game of its own. A `"number"` agent is read its table's entry in `questions`.
    A text agent plays by hunch. `conduct` is filled in. `spreads` are those of the tables' questions, if they have any.
    """
    conduct = conduct or Conduct()
    first = np.require(first, np.float64, READY)
    players, view = first.shape[1], view_of(agent, Records)
    scales = np.ones(len(first)) if spreads is None else np.log2(spreads) / np.log2(ORDINARY_SPREAD)
    kind = Records if (scales != 1).any() else RecordsV0  # only with a bank that has spreads do prompts tell of them
    game = kind(min(len(first), _AT_ONCE), num_players=players, action_mode=view, honest=True)
    every = np.arange(len(game.games))
    game.kernels.start(game.games, game.rules, game.deck, every, every.astype(np.uint64))
    seeds, revised = spread(seed, first.size), np.empty_like(first)
    text = _ByHunch(game, agent, first.size) if text_style(agent.needs, game.name) else None
    for start in range(0, len(first), _AT_ONCE):
        part = first[start : start + _AT_ONCE]
        games = game.games[: len(part)]
        games["scale"] = scales[start : start + _AT_ONCE]
        games["per_scale"] = 1 / games["scale"]
        _announce(game.games, game.rules, part)
        rows, seats = np.divmod(np.arange(part.size), players)
        own_seeds = seeds[start * players :][: part.size]
        if text:
            actions = text.ask(rows, seats, own_seeds)
        else:
            observations, masks = game.observe(rows, seats, view)
            seen = {"observation": observations, "action_mask": masks} if game.mask_size(view) else observations
            read = [Question(questions[start + row], "", "") for row in rows] if view == "number" else None
            actions = _ask(agent, game, seen, read, own_seeds)
        conduct.clipped += int(outside_space(actions, game.action_space(view)).sum())
        _write(game.games, game.rules, actions.reshape(part.shape), revised[start : start + _AT_ONCE])
    conduct.text = text.usage if text else None
    return revised


class _ByHunch:
    """Asks a text agent, which is shown each person's first estimate as its hunch."""

    def __init__(self, game: Records, agent: Any, seats: int) -> None:
        self.needs, self.usage = {"text": True, "show": "hunch"}, total_usage([])
        self._agent, self._seats = agent, TextSeats(game, [self])
        self._batched = plays_batches(agent)
        announce_requests([(agent, seats)])

    def ask(self, rows: Array, seats: Array, seeds: Array) -> Array:
        tables, ids, actions = np.unique(rows), np.arange(len(rows)), []
        self._seats.begin(tables, np.zeros((len(tables), 1), np.int64))
        for part in [ids] if self._batched else ids[:, None]:
            if self._batched:
                self._agent.reset_batch(ids.copy(), seeds.copy())
            else:
                self._agent.reset()
            actions += self._seats.ask(0, rows[part], seats[part], part)
        self.usage = total_usage([self.usage, count_replies(self._seats.exchanges)])
        self._seats.follow()
        return np.array(actions, np.float64)

    def act_batch(self, prompts: list[str], ids: Array) -> Any:
        return self._agent.act_batch(prompts, ids) if self._batched else [self._agent.act(*prompts)]


def _ask(agent: Any, game: Records, seen: Any, read: list[Question] | None, seeds: Array) -> Array:
    if plays_batches(agent):
        agent.reset_batch(np.arange(len(seeds)), seeds.copy())
        actions = agent.act_batch(seen, np.arange(len(seeds)), **({"questions": read} if read else {}))
        return game.read_view_actions(actions, game.views[0], len(seeds))
    chosen = np.empty(len(seeds))
    for row in range(len(seeds)):
        agent.reset()
        chosen[row] = game.read_action(0, agent.act(one_row(seen, row), **({"question": read[row]} if read else {})))
    return chosen


def seat_margins(revised: Array, second: Array, truth: Array) -> Array:
    """For each seat, the points of its `revised` estimate less the mean points of the others' `second` ones."""
    margins, players = np.empty(second.shape), second.shape[1]
    _score_each(revised, second, truth, np.empty(players), np.empty(players, np.uint8), margins)
    return margins
