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
from guesszoo.interfaces.batch import Batch
from guesszoo.records.game import Records
from guesszoo.records.history import add_error, scaled_ratio
from guesszoo.records.hunches import put
from guesszoo.records.modes import MODES, REACH, estimate
from guesszoo.records.numbers import as_written, log_of
from guesszoo.records.state import FIRST, FIRST_ROUND, HUNCH, HUNCH_BIAS, LAST_HUNCH, SECOND_ROUND
from guesszoo.seeds import hashed, spread
from guesszoo_baselines.factory import carried_by, make_agent
from guesszoo_baselines.scenario import Scenario
from guesszoo_evaluation.records.likelihood import HARDNESS_WEIGHTS, SKILL_WEIGHTS, SKILLS, Grid, guesser

SEATS = 4
WORLDS = 2048  # draws of the answer and the rivals' second estimates
_MINDS = 64  # draws of what a rival keeps to itself
_OFFSETS, _GAME_BIASES = 32, 7  # grid points: on each side of 0 for a question's whole bias, and for the game's part
_DECADES = 3  # how far the answer may lie from the first estimates
_SAME = 1e-13  # relative; an answer has at most 12 digits
_NEGLIGIBLE = 1e-4  # a seating's weight beside the likeliest one's
_SKILL_PRIOR = functools.reduce(np.multiply.outer, [SKILL_WEIGHTS] * SEATS).reshape(-1, 1)

Hunches = Sequence[tuple[float, float]]  # those that a seat may have, each with a chance


class Card(NamedTuple):
    """As one seat saw it."""

    numbers: tuple[float, ...]  # its own hunch, and then the rivals' first estimates in turn order
    sureness: int
    answer: float | None  # None on the current card


class Minds(NamedTuple):
    hunches: Array  # by mind and card
    sureness: Array  # on the current card


def cards_seen(history: Sequence[Array], seat: int) -> list[Card]:
    cards, rivals = [], (seat + np.arange(1, SEATS)) % SEATS
    for (game,) in history:
        if game["round"] == SECOND_ROUND:
            numbers = (float(game["value"][HUNCH, seat]), *game["value"][FIRST, rivals].tolist())
            cards.append(Card(numbers, int(game["sureness"][seat]), float(game["answer"])))
    return [*cards[:-1], cards[-1]._replace(answer=None)]


def _drawn(weights: Any, chance: Array) -> Array:
    """An index into the weights for each number from 0 to 1."""
    totals = np.cumsum(weights)
    return np.asarray(totals.searchsorted(chance * totals[-1]))


@kernel
def _give_minds(games: Array, seat: int, hunches: Array, sureness: Array, answers: Array) -> None:
    """In each game, replaces all that is private to the seat. It has one more hunch than there are answers."""
    for row in range(len(games)):
        game = games[row]
        means = game.hunch_history[seat]
        for place in range(len(means)):
            means[place] = 0.0
        for card in range(len(answers)):
            means[LAST_HUNCH] = scaled_ratio(game, log_of(hunches[row, card]), log_of(answers[card]))
            weight: Any = np.float32(1 / (card + 1))
            add_error(means, HUNCH_BIAS, means[LAST_HUNCH], weight)
        put(game, HUNCH, seat, as_written(hunches[row, len(answers)]))
        game.sureness[seat] = sureness[row]


@kernel
def _sum_over_hardness(a: Array, b: Array, c: Array, d: Array, sums: Array) -> None:
    """From each seat's chances by centre, skill and hardness, those of all four by centre and their skills."""
    for centre in range(len(sums)):
        for hardness in range(len(HARDNESS_WEIGHTS)):
            at = 0
            for i in range(SKILLS):
                for j in range(SKILLS):
                    two = HARDNESS_WEIGHTS[hardness] * a[centre, i, hardness] * b[centre, j, hardness]
                    for k in range(SKILLS):
                        for m in range(SKILLS):
                            sums[centre, at] += two * c[centre, k, hardness] * d[centre, m, hardness]
                            at += 1


@kernel
def write_numbers(games: Array, rules: Array, rows: Array, seats: Array, actions: Array, numbers: Array) -> None:
    """The number that each action would write."""
    for i in range(len(rows)):
        numbers[i] = estimate(games[rows[i]], rules[0], seats[i], actions[i])[0]


class _Rival:
    """A scenario's bot, which is asked what it would do."""

    def __init__(self, name: str, scenario: Scenario) -> None:
        options = {**scenario.options, "num_players": SEATS}
        self._bot, games = make_agent(name, "records", seed=0, **options), Batch(Records, _MINDS, seed=0, **options)
        games.reset()
        self._table = games.game
        self._view = self._bot.needs["action_mode"]
        self._lies = functools.cache(self._announces)

    def hunches(self, first: float, card: int) -> Hunches:
        """Each hunch that may lie behind its first estimate, with the chance that it would have announced it so."""
        if self._table.options["honest"]:
            return [(first, 1.0)]
        return [(float(f"{first / 10**lie:.3g}") if lie else first, share) for lie, share in self._lies(card)]

    def revisions(self, game: Array, seat: int, minds: Minds, answers: Array, seeds: Array) -> Array:
        """Its second estimate under each seed, with each of the minds in turn."""
        table, rows = self._table, np.arange(len(seeds)) % _MINDS
        table.games[:] = game
        table.games["mode"] = MODES.index(self._view)
        _give_minds(table.games, seat, *minds, answers)
        numbers = np.empty(len(seeds))
        write_numbers(table.games, table.rules, rows, np.full(len(rows), seat), self._act(rows, seat, seeds), numbers)
        return numbers

    def _announces(self, card: int) -> list[tuple[float, float]]:
        """Each log10(first estimate / hunch) that it uses on this card, and how often."""
        self._table.games["round"], self._table.games["cards_used"] = FIRST_ROUND, card
        actions = self._act(np.zeros(WORLDS, np.int64), 0, spread(card, WORLDS))
        lies, counts = np.unique(REACH * actions, return_counts=True)
        return list(zip(lies.tolist(), (counts / WORLDS).tolist(), strict=True))

    def _act(self, rows: Array, seat: int, seeds: Array) -> Array:
        observations, ids = self._table.observe(rows, np.full(len(rows), seat), self._view)[0], np.arange(len(rows))
        self._bot.reset_batch(ids, seeds)
        return np.asarray(self._bot.act_batch(observations, ids)[:, 0], np.float64)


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
                for at in np.flatnonzero(abs(answers - hunch) < _SAME * hunch):
                    weights[at] = (self._fit(card, alone, hunch) * belief).sum()
            yield hunches, weights

    def minds(self, cards: Sequence[Card], belief: Array, place: int, hunch: float, seed: int) -> Minds:
        """Draws of what the rival with this hunch keeps to itself: which way it lied so far, and how sure it is."""
        chance = spread(seed, len(cards) * _MINDS).reshape(-1, _MINDS) / 2**64
        hunches = np.full((_MINDS, len(cards)), hunch)
        for number, card in enumerate(cards[:-1]):
            assert card.answer
            own = self.rivals[place - 1].hunches(card.numbers[place], number)
            hunches[:, number] = own[0][0]
            if len(own) > 1:
                choices = self._hunches(card, number)
                fits = [self._fit(card, [*choices[:place], [each], *choices[place + 1 :]], card.answer) for each in own]
                weights = [(belief * fit / sum(fits)).sum() for fit in fits]
                hunches[:, number] = np.array(own)[_drawn(weights, chance[number]), 0]
        return Minds(hunches, _drawn(self._guessers[place].sureness_shares, chance[-1]))

    def _hunches(self, card: Card, number: int) -> list[Hunches]:
        own, *heard = card.numbers
        return [[(own, 1.0)], *(rival.hunches(first, number) for rival, first in zip(self.rivals, heard, strict=True))]

    def _fit(self, card: Card, hunches: Sequence[Hunches], answer: float) -> Array:
        centres = Grid(math.log10(answer), self._step, _OFFSETS)
        return np.asarray(self._by_centre(card, hunches, centres, answer).T @ self._offset_chances)

    def _by_centre(self, card: Card, hunches: Sequence[Hunches], centres: Grid, answer: float | None) -> Array:
        """The chance of the card's numbers, by centre and the seats' skills, summed over the question's hardness."""
        by_place = []
        for place, seat in enumerate(self._guessers):
            sureness = None if place else card.sureness
            parts = [share * seat.chances(hunch, sureness, centres, answer) for hunch, share in hunches[place]]
            by_place.append(sum(parts[1:], parts[0]))
        sums = np.zeros((2 * centres.reach + 1, len(_SKILL_PRIOR)))
        _sum_over_hardness(by_place[0], by_place[1], by_place[2], by_place[3], sums)
        return sums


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
        beliefs, cases, weights = self._beliefs(cards[:-1]), [], []
        for seating, belief in beliefs.items():
            for hunches, by_answer in seating.answers(cards[-1], len(cards) - 1, belief, answers):
                cases.append((seating, hunches))
                weights.append(by_answer * np.tile(self._counts, 2 * _DECADES))
        # Even steps through the weights stray less from them than independent draws would.
        drawn_cases, drawn = np.divmod(_drawn(weights, (np.arange(WORLDS) + 0.5) / WORLDS), len(answers))
        seconds, past = np.empty((WORLDS, SEATS - 1)), np.array([card.answer for card in cards[:-1]])
        for case in np.unique(drawn_cases).tolist():
            (seating, hunches), own = cases[case], np.flatnonzero(drawn_cases == case)
            for place, rival in enumerate(seating.rivals, 1):
                minds = seating.minds(cards, beliefs[seating], place, hunches[place], hashed("minds", seed, place))
                seeds = spread(hashed("revisions", seed, place), len(own), int(own[0]))
                seconds[own, place - 1] = rival.revisions(history[-1], (seat + place) % SEATS, minds, past, seeds)
        return answers[drawn], seconds

    def _beliefs(self, cards: Sequence[Card]) -> dict[_Seating, Array]:
        beliefs = {seating: seating.prior for seating in self._seatings}
        for number, card in enumerate(cards):
            beliefs = {seating: belief * seating.fit(card, number) for seating, belief in beliefs.items()}
            most = max(belief.sum() for belief in beliefs.values())
            beliefs = {each: belief / most for each, belief in beliefs.items() if belief.sum() > _NEGLIGIBLE * most}
        return beliefs
