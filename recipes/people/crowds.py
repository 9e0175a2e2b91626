"""Simulated tables of any spread, at which the first seat's repeats and steps from the median are scored.

Each table comes from a crowd of its own. All numbers here are log10, unless they are called values. Arrays run over
tables, then cards or outcomes, then seats.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array, kernel
from guesszoo.records.game import Records
from guesszoo.records.hunches import WORST_ERROR, put
from guesszoo.records.modes import REPEAT, estimate
from guesszoo.records.numbers import LN10, as_written
from guesszoo.records.rules import score
from guesszoo.records.state import FIRST, FIRST_BIAS, FIRST_ERROR, HUNCH, SECOND_ROUND, UNKNOWN
from recipes.people.populations import habits_of
from recipes.people.settings import PeopleSettings

_CARDS = 16  # about a game's length
_STRANGERS = 4  # heard by one person
_TIGHT = 0.07  # the spread at which a crowd has half of the fitted bias, and follows half as lopsidedly
_ROUNDED_AS = 0.35  # wider spreads than this are rounded no more coarsely
_SURER = 0.6  # second estimates are rounded as if a person's spread had shrunk by this factor
_ANSWER_UNITS = (0.6, 2.3)  # log10 of how many units of the answer's last digit make one spread, at least
_BLUNDER_SD, _LIE = 1.5, 2.0
_TIP_ERROR = 0.3  # in spreads


@kernel
def _score_actions(games: Array, rules: Array, first: Array, second: Array, answers: Array, margins: Array) -> None:
    count, outcomes = first.shape[1], answers.shape[1]
    for row in range(len(first)):
        game = games[row]
        for seat in range(count):
            put(game, HUNCH, seat, as_written(first[row, seat]))
            put(game, FIRST, seat, as_written(first[row, seat]))
        for action in range(margins.shape[1]):
            number, total = estimate(game, rules[0], 0, float(REPEAT + action))[0], 0.0
            for outcome in range(outcomes):
                second[row, outcome, 0] = number
                score(second[row, outcome], count, answers[row, outcome], game.points)
                for seat in range(1, count):
                    total += float(game.points[0]) - game.points[seat]
            margins[row, action] = total / (outcomes * (count - 1))


class _Question:
    """One question at each table: the first estimates, and as many answers and revisions as are asked for."""

    def __init__(self, crowd: Any, random: np.random.Generator, cards: int) -> None:
        self._crowd, self._random = crowd, random
        table, seats = (len(crowd.spread), cards, 1), (len(crowd.spread), cards, crowd.skill.shape[2])
        self.spread = crowd.spread * np.exp(crowd.question_sd * random.normal(size=table))
        self.own_spread = self.spread * np.exp(crowd.skill + crowd.personal_sd * random.normal(size=seats))
        self.belief = 4 + random.random(table)
        blunders = (random.random(seats) < crowd.blunders) * random.normal(0, _BLUNDER_SD, seats)
        # Insiders are free of one part of the shared error, so a table's stragglers tend to lie towards the answer.
        self._insight = crowd.insight * self.spread * random.normal(size=table)
        insights = (random.random(seats) < crowd.insiders) * self._insight
        self.hunches = self.belief + insights + self._noise(self.own_spread) + blunders

    def _noise(self, spreads: Array) -> Array:
        noise = self._random.standard_t(self._crowd.tails, spreads.shape)
        skewed: Array = np.clip(spreads * noise * np.exp(self._crowd.skew * np.sign(noise)), -WORST_ERROR, WORST_ERROR)
        return skewed

    def answers(self, bias: Array) -> Array:
        """Given the crowd's mean `bias` in spreads, which may differ between outcomes."""
        crowd, shape = self._crowd, np.broadcast_shapes(bias.shape, self.belief.shape)
        scale = crowd.spread * (self.spread / crowd.spread) ** crowd.bias_growth
        errors = scale * (bias + crowd.bias_sd * self._random.normal(size=shape))
        answers: Array = self.belief + self._insight - errors
        return answers

    def written(self, logs: Array, unit: Array, sloppiness: Array) -> Array:
        """Values as people write them: multiples of 1, 5, 10, 50 and so on times `unit`, rounder the less sure."""
        wanted = logs + np.log10(LN10 * np.minimum(sloppiness, _ROUNDED_AS)) + self._crowd.rounding
        wanted = np.clip(wanted + self._random.normal(0, 0.4, logs.shape), unit, None)
        wanted = np.minimum(wanted, np.floor(logs))
        step = 10 ** np.floor(wanted) * np.where(wanted % 1 >= np.log10(5), 5, 1)
        values: Array = np.rint(10**logs / step) * step
        return values

    def revised(self, first: Array, answers: Array) -> Array:
        """Where each person means to go, before rounding. Advice is the table's, strangers' or a tip."""
        crowd, random, shape = self._crowd, self._random, (*answers.shape[:2], first.shape[2])
        others = np.stack([np.delete(first, seat, axis=2) for seat in range(shape[2])], axis=2)
        strangers = self.belief + self._noise(np.broadcast_to(self.spread, shape)) / np.sqrt(_STRANGERS)
        advice = np.where(crowd.strangers, strangers, np.median(others, axis=3))
        tips = answers + _TIP_ERROR * self.spread * random.normal(size=shape)
        gap = np.where(random.random(shape) < crowd.tips, tips, advice) - first
        weight = np.where(gap > 0, crowd.up, crowd.down) * (self.own_spread / self.spread) ** crowd.self_knowledge
        distance = np.where(crowd.strangers, abs(gap), np.median(abs(others - first[..., None]), axis=3))
        aims: Array = first + np.minimum(weight, 1) * gap + crowd.noise * distance * random.normal(size=shape)
        return np.clip(aims, self.belief - WORST_ERROR, self.belief + WORST_ERROR)


class SimulatedCrowds:
    """Crowds scattered widely around a table's knowledge model and around `opponents`, which are `human` bots."""

    def __init__(self, setting: Any, opponents: Mapping[str, float], settings: PeopleSettings) -> None:
        self._setting, self._settings = setting, settings
        self._habits, self._chances = habits_of(opponents)
        self._game = Records(1, **setting.options)

    def _crowds(self, count: int, random: np.random.Generator) -> Any:
        ranges, shape = self._settings.crowds, (count, 1, 1)
        crowd = SimpleNamespace()
        for name, ends in ranges:
            drawn = random.uniform(ends[0], ends[1], shape) if isinstance(ends, tuple) else random.random(shape) < ends
            setattr(crowd, name, drawn)
        model = {name: np.mean(value) for name, value in self._setting.knowledge.items()}
        habits, scale = random.choice(self._habits, shape, p=self._chances), max(model["scale"], 1e-3)
        crowd.spread = np.where(crowd.tight, 10**crowd.tight_spread, scale * 10**crowd.wide_spread)
        crowd.skill = crowd.skill_sd * random.normal(size=(count, 1, self._setting.num_players))
        crowd.tails = np.clip(model["tails"] * crowd.tails_factor, 1, 100)
        wide = 1 / (1 + (_TIGHT / crowd.spread) ** 2)
        crowd.bias = ranges.fitted_bias * wide * model["bias"] / scale
        crowd.bias_sd = crowd.bias_sd_factor * model["bias_sd"] / scale
        middle, tilt = (habits["up"] + habits["down"]) / 2, (habits["up"] - habits["down"]) / 2 * crowd.lopsided * wide
        crowd.up, crowd.down = (middle + tilt) * crowd.follow_factor, (middle - tilt) * crowd.follow_factor
        crowd.noise = habits["noise"] * crowd.noise_factor
        crowd.keep, crowd.adopt = habits["keep"] + crowd.extra_keep, habits["adopt"] + crowd.extra_adopt
        crowd.knowers *= crowd.knowing
        crowd.insiders *= wide
        crowd.rounding[crowd.precise] = -np.inf
        crowd.tips *= crowd.informed
        crowd.agreement *= crowd.informed & ~crowd.strangers
        return crowd

    def _remember(self, games: Array, crowd: Any, lies: Array, random: np.random.Generator) -> None:
        """Fills in the part of each table's history that `spread_candidates` reads."""
        past, cards = _Question(crowd, random, _CARDS), games["cards_used"][:, None, None]
        errors = np.clip(past.hunches + lies - past.answers(crowd.bias + crowd.extra_bias), -3, 3)
        shares = (np.arange(_CARDS)[:, None] < cards) / np.maximum(cards, 1)
        games["history"][:, : errors.shape[2], FIRST_BIAS] = (shares * errors).sum(axis=1)
        games["history"][:, : errors.shape[2], FIRST_ERROR] = (shares * abs(errors)).sum(axis=1)

    def _second(self, crowd: Any, question: _Question, first: Array, answers: Array, unit: Array, random: Any) -> Array:
        """The values of everybody's second estimates, in each outcome."""
        aims = question.revised(np.log10(first), answers)
        second, kind = question.written(aims, unit, _SURER * question.own_spread), random.random(aims.shape)
        apart = abs(aims[..., None] - np.log10(first)[:, :, None]) + np.diag(np.full(first.shape[2], np.inf))
        adopted = np.take_along_axis(first, apart.argmin(axis=3), axis=2)
        second = np.where(kind < crowd.keep, first, np.where(kind < crowd.keep + crowd.adopt, adopted, second))
        spokesman = random.integers(aims.shape[2], size=answers.shape)
        settled = question.written(np.take_along_axis(aims, spokesman, axis=2), unit, question.spread)
        return np.where(random.random(aims.shape) < crowd.agreement, settled, second)

    def draw(self, count: int, seed: int) -> tuple[Array, Array]:
        """`count` observations, and for each the mean margin of every action from REPEAT on."""
        settings, players, random = self._settings, self._setting.num_players, np.random.default_rng(seed)
        if len(self._game.games) != count:
            self._game = Records(count, **self._setting.options)
        game, crowd = self._game, self._crowds(count, random)
        fresh = random.random((count, 1, 1)) < settings.first_cards
        game.games["round"] = SECOND_ROUND
        game.games["scale"] = game.games["per_scale"] = 1  # no card is dealt; that of an ordinary question
        game.games["cards_used"] = ~fresh.ravel() * random.integers(_CARDS, size=count)
        liar = crowd.liars & ~fresh & (np.arange(players) == random.integers(1, players, fresh.shape))
        lies = liar * random.uniform(-_LIE, _LIE, fresh.shape)
        self._remember(game.games, crowd, lies, random)

        question = _Question(crowd, random, 1)
        felt = np.log(question.own_spread[:, :, :1] / crowd.spread) + random.normal(0, 0.6, fresh.shape)
        game.games["sureness"][:, 0] = np.where(fresh, UNKNOWN, np.digitize(-felt, (-0.4, 0.4))).ravel()
        width = question.belief + np.log10(LN10 * np.minimum(question.spread, _ROUNDED_AS))
        unit = np.floor(width - random.uniform(*_ANSWER_UNITS, fresh.shape))
        # On a first card nothing shows the crowd's own bias, so each outcome may have another.
        redrawn = random.uniform(*settings.crowds.extra_bias, (count, settings.outcomes, 1))
        answers = question.answers(crowd.bias + np.where(fresh, redrawn, crowd.extra_bias))
        knows = random.random(question.hunches.shape) < crowd.knowers
        answers = np.where(knows.any(axis=2, keepdims=True), answers[:, :1], answers)
        truth = np.maximum(np.rint(10 ** (answers - unit)), 1) * 10**unit
        first = np.where(knows, truth[:, :1], question.written(question.hunches, unit, question.own_spread))
        second = np.where(knows, truth, self._second(crowd, question, first, answers, unit, random))

        margins = np.empty((count, game.mask_size("spread") - REPEAT), np.float32)
        _score_actions(game.games, game.rules, (first * 10**lies)[:, 0], second, truth[..., 0].copy(), margins)
        return game.observe(np.arange(count), np.zeros(count, np.int64), "spread")[0], margins
