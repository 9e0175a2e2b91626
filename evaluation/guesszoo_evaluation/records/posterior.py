"""What a seat at a table of four can infer: whom it plays, what the answer is, and what its rivals will write.

The seat is not told its scenario. So it weighs every seating of every scenario that has its rules, and within each it
sums over the game's bias, the seats' skills, and each question's bias and hardness. The evidence is its own hunches
and sureness, the rivals' first estimates, and the past answers.
"""

import functools
import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.records.game import Records
from guesszoo.records.history import add_error, log_ratio
from guesszoo.records.hunches import put
from guesszoo.records.modes import MODES, REACH, estimate
from guesszoo.records.numbers import as_written, log_of, same
from guesszoo.records.state import FIRST, HUNCH, HUNCH_BIAS, LAST_HUNCH, SECOND_ROUND, UNKNOWN
from guesszoo.seeds import hashed, spread
from guesszoo_baselines.factory import carried_by, make_agent
from guesszoo_baselines.scenario import Scenario
from guesszoo_evaluation.records.likelihood import HARDNESS_WEIGHTS, SKILL_WEIGHTS, Grid, guesser

SEATS = 4
WORLDS = 2048  # draws of the answer and the rivals' second estimates
_OFFSETS, _GAME_BIASES = 32, 7  # grid points: on each side of 0 for a question's whole bias, and for the game's part
_DECADES = 3  # how far the answer may lie from the first estimates
_NEGLIGIBLE = 1e-5  # a seating's weight beside the likeliest one's
_SKILL_PRIOR = functools.reduce(np.multiply.outer, [SKILL_WEIGHTS] * SEATS).reshape(-1, 1)
_ROW = np.zeros(1, np.int64)

Hunches = Sequence[tuple[float, float]]  # those that a seat may have, each with a chance


class Card(NamedTuple):
    """As one seat saw it."""

    numbers: tuple[float, ...]  # its own hunch, and then the rivals' first estimates in turn order
    sureness: int
    answer: float | None  # None on the current card


def cards_seen(history: Sequence[Array], seat: int) -> list[Card]:
    cards, rivals = [], (seat + np.arange(1, SEATS)) % SEATS
    for (game,) in history:
        if game["round"] == SECOND_ROUND:
            numbers = (float(game["value"][HUNCH, seat]), *game["value"][FIRST, rivals].tolist())
            cards.append(Card(numbers, int(game["sureness"][seat]), float(game["answer"])))
    return [*cards[:-1], cards[-1]._replace(answer=None)]


@kernel
def _give_hunches(games: Array, seat: int, hunches: Array, answers: Array) -> None:
    """Replaces all that is private to the seat. It has one more hunch than there are answers."""
    game = games[0]
    means = game.hunch_history[seat]
    for place in range(len(means)):
        means[place] = 0.0
    for card in range(len(answers)):
        means[LAST_HUNCH] = log_ratio(log_of(hunches[card]), log_of(answers[card]))
        add_error(means, HUNCH_BIAS, means[LAST_HUNCH], np.float32(1 / (card + 1)))
    put(game, HUNCH, seat, as_written(hunches[-1]))
    game.sureness[seat] = UNKNOWN


@kernel
def write_numbers(games: Array, rules: Array, rows: Array, seats: Array, actions: Array, numbers: Array) -> None:
    """The number that each action would write."""
    for i in range(len(rows)):
        numbers[i] = estimate(games[rows[i]], rules[0], seats[i], actions[i])[0]


class _Rival:
    """A scenario's bot, which is asked what it would do."""

    def __init__(self, name: str, scenario: Scenario) -> None:
        options = {**scenario.options, "num_players": SEATS}
        self._bot, self._table = make_agent(name, "records", seed=0, **options), Records(**options)
        self._view = self._bot.needs["action_mode"]
        self._lies = functools.cache(self._announces)

    def hunches(self, first: float, card: int) -> Hunches:
        """Each hunch that may lie behind its first estimate, with the chance that it would have announced it so."""
        if self._table.honest:
            return [(first, 1.0)]
        return [(float(f"{first / 10**lie:.3g}") if lie else first, share) for lie, share in self._lies(card)]

    def revisions(self, game: Array, seat: int, place: int, cards: Sequence[Card], hunch: float, seeds: Array) -> Array:
        """Its second estimate under each seed. On past cards it is taken to have had the hunch nearest the answer."""
        table, answers = self._table, [card.answer or 0.0 for card in cards[:-1]]
        hunches = [
            min(
                (each for each, _ in self.hunches(card.numbers[place], number)), key=lambda h: abs(math.log(h / answer))
            )
            for number, (card, answer) in enumerate(zip(cards, answers, strict=False))
        ]
        table.games[:] = game
        table.games["mode"] = MODES.index(self._view)
        _give_hunches(table.games, seat, np.array([*hunches, hunch]), np.array(answers))
        numbers, rows = np.empty(len(seeds)), np.zeros(len(seeds), np.int64)
        write_numbers(table.games, table.rules, rows, rows + seat, self._act(seat, seeds), numbers)
        return numbers

    def _announces(self, card: int) -> list[tuple[float, float]]:
        """Each log10(first estimate / hunch) that it uses on this card, and how often."""
        self._table.games[:] = np.zeros(1, self._table.record)
        self._table.games["cards_used"] = card
        lies, counts = np.unique(REACH * self._act(0, spread(card, WORLDS)), return_counts=True)
        return list(zip(lies.tolist(), (counts / WORLDS).tolist(), strict=True))

    def _act(self, seat: int, seeds: Array) -> Array:
        observation, ids = self._table.observe(_ROW, _ROW + seat, self._view)[0], np.arange(len(seeds))
        self._bot.reset_batch(ids, seeds)
        return np.asarray(self._bot.act_batch(observation.repeat(len(ids), axis=0), ids)[:, 0], np.float64)


class _Seating:
    """One scenario with its rivals in one order. Places count from the seat itself."""

    def __init__(self, scenario: Scenario, order: Sequence[str], rivals: Mapping[str, _Rival], prior: float) -> None:
        knowledge = Records(**scenario.options).knowledge
        self.rivals = [rivals[name] for name in order]
        self._guessers = [guesser(knowledge, carried) for carried in (scenario.learner, *map(carried_by, order))]
        self._step = (knowledge["bias_range"] + 4 * knowledge["bias_sd"]) / _OFFSETS
        game_biases = knowledge["bias_range"] * ((2 * np.arange(_GAME_BIASES) + 1) / _GAME_BIASES - 1)
        question_biases = np.subtract.outer(Grid(0, self._step, _OFFSETS).points(), game_biases)
        chances = np.exp(-0.5 * (question_biases / knowledge["bias_sd"]) ** 2)
        self._offset_chances = chances / chances.sum(axis=0)
        self.prior: Array = prior * _SKILL_PRIOR * np.ones(_GAME_BIASES)  # by the seats' skills and the game's bias

    def fit(self, card: Card, number: int) -> Array:
        """The chance of all that a scored card showed, in the shape of `prior`."""
        assert card.answer
        return self._fit(card, self._hunches(card, number), card.answer)

    def answers(self, card: Card, number: int, belief: Array, answers: Array) -> Iterator[tuple[list[float], Array]]:
        """For each set of hunches that the seats may have on the current card: those, and each answer's weight."""
        for chosen in itertools.product(*self._hunches(card, number)):
            hunches, alone = [hunch for hunch, _ in chosen], [[each] for each in chosen]
            middle = math.log10(statistics.median(hunches))
            by_bias = self._by_centre(card, alone, Grid(middle, self._step, 2 * _OFFSETS), None) @ belief
            curve = sum(map(np.convolve, by_bias.T, self._offset_chances[::-1].T))
            weights = np.interp(np.log10(answers), Grid(middle, self._step, 3 * _OFFSETS).points(), curve, 0, 0)
            for hunch in set(hunches):  # now and then a hunch is the answer itself
                for at in np.flatnonzero(same(hunch, answers)):
                    weights[at] = (self._fit(card, alone, hunch) * belief).sum()
            yield hunches, weights

    def _hunches(self, card: Card, number: int) -> list[Hunches]:
        own, *heard = card.numbers
        return [[(own, 1.0)], *(rival.hunches(first, number) for rival, first in zip(self.rivals, heard, strict=True))]

    def _fit(self, card: Card, hunches: Sequence[Hunches], answer: float) -> Array:
        centres = Grid(math.log10(answer), self._step, _OFFSETS)
        return self._by_centre(card, hunches, centres, answer).T @ self._offset_chances

    def _by_centre(self, card: Card, hunches: Sequence[Hunches], centres: Grid, answer: float | None) -> Array:
        """The chance of the card's numbers, by centre and the seats' skills, summed over the question's hardness."""
        by_place: list[Any] = []
        for place, seat in enumerate(self._guessers):
            sureness = None if place else card.sureness
            by_place.append(
                sum(share * seat.chances(each, sureness, centres, answer) for each, share in hunches[place])
            )
        a, b, c, d = by_place
        # Two seats at a time, which makes the sum one product of matrices.
        front = ((a * HARDNESS_WEIGHTS)[:, :, None] * b[:, None]).reshape(len(a), -1, len(HARDNESS_WEIGHTS))
        back = (c[:, :, None] * d[:, None]).reshape(front.shape)
        return np.asarray(front @ back.transpose(0, 2, 1)).reshape(len(a), -1)


class Posterior:
    """For a seat that knows that it is in one of these scenarios, each as likely as the others."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self._seatings = []
        for scenario in scenarios:
            rivals = {name: _Rival(name, scenario) for name in scenario.rivals}
            orders = sorted(set(itertools.permutations(scenario.rivals)))
            self._seatings += [_Seating(scenario, order, rivals, 1 / len(orders)) for order in orders]
        # An answer is one of the bank's times any power of ten, since no observation tells how large it is.
        bank = Records(**scenarios[0].options).bank
        mantissas = [float(f"{answer:.11e}".partition("e")[0]) for answer in bank.answers.tolist()]
        self._mantissas, self._counts = np.unique(mantissas, return_counts=True)

    def worlds(self, history: Sequence[Array], seat: int, seed: int) -> tuple[Array, Array]:
        """Equally likely draws of the current answer, and of the rivals' second estimates in turn order."""
        cards = cards_seen(history, seat)
        decade = round(math.log10(np.median(cards[-1].numbers)))
        answers = np.outer(10.0 ** np.arange(decade - _DECADES, decade + _DECADES), self._mantissas).ravel()
        cases, weights = [], []
        for seating, belief in self._beliefs(cards[:-1]).items():
            for hunches, by_answer in seating.answers(cards[-1], len(cards) - 1, belief, answers):
                cases.append((seating, hunches))
                weights.append(by_answer * np.tile(self._counts, 2 * _DECADES))
        # Even steps through the weights stray less from them than independent draws would.
        totals = np.cumsum(weights)
        drawn_cases, drawn = np.divmod(
            totals.searchsorted((np.arange(WORLDS) + 0.5) / WORLDS * totals[-1]), len(answers)
        )
        seconds = np.empty((WORLDS, SEATS - 1))
        seeds = spread(hashed("guesszoo worlds", seed), seconds.size).reshape(SEATS - 1, WORLDS)
        for case in np.unique(drawn_cases).tolist():
            (seating, hunches), own = cases[case], drawn_cases == case
            for place, rival in enumerate(seating.rivals, 1):
                seconds[own, place - 1] = rival.revisions(
                    history[-1], (seat + place) % SEATS, place, cards, hunches[place], seeds[place - 1, own]
                )
        return answers[drawn], seconds

    def _beliefs(self, cards: Sequence[Card]) -> dict[_Seating, Array]:
        beliefs = {seating: seating.prior for seating in self._seatings}
        for number, card in enumerate(cards):
            beliefs = {seating: belief * seating.fit(card, number) for seating, belief in beliefs.items()}
            most = max(belief.sum() for belief in beliefs.values())
            beliefs = {each: belief / most for each, belief in beliefs.items() if belief.sum() > _NEGLIGIBLE * most}
        return beliefs
