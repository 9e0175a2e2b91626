"""Simulated tables of many populations, at which every discrete action of the first seat is scored."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.chance import below, draw, uniform
from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, Record, inline, kernel
from guesszoo.errors import InputError
from guesszoo.records.history import forget, remember
from guesszoo.records.hunches import draw_error, draw_hunch, draw_table, get, normal, put
from guesszoo.records.knowledge import store_knowledge
from guesszoo.records.modes import DISCRETE, REPEAT, estimate
from guesszoo.records.numbers import LN10, LOG_UNIT, rounded
from guesszoo.records.observations import write_observation
from guesszoo.records.rules import score
from guesszoo.records.state import FIRST, HUNCH, SECOND, SECOND_ROUND, UNKNOWN
from guesszoo_baselines import make_agent
from guesszoo_baselines.records.human import HABITS, Human, revision
from recipes.people.settings import PeopleSettings

_POPULATIONS = 1024
_CARDS = 20  # about a game's length
_STRANGERS = 4  # heard by one person
_TIP_ERROR = 0.05  # in log10
_TWO_DIGIT_ANSWERS = 0.3  # their share; the others have three
_ROUNDINGS = ("one_digit", "halves", "two_digits", "three_digits")
# The shared part of a population's errors is drawn here, so that the answer can be redrawn under the same hunches.
_SHARED = ("bias", "bias_range", "bias_sd", "question_sd")
POPULATION = np.dtype([(name, "f8") for name in (*_SHARED, "bias_growth", "strangers", "tips", "agreement")])


@inline
def _written(log: float, step: float) -> tuple[float, int, int]:
    return rounded(math.exp(LN10 * log), int(log / LOG_UNIT), step)


@inline
def _announce(game: Record, rules: Record, people: Record, table_key: Any, key: Any) -> tuple[float, float]:
    """Draws a question's hunches around the crowd's belief. Returns that belief's log, and the question's spread."""
    bits = draw(key, 0)
    belief, spread = 4 + uniform(draw(key, 1)), people.question_sd * normal(bits, 0)
    draw_table(game, rules, table_key)
    game.answer, game.answer_log = math.exp(LN10 * belief), int(belief / LOG_UNIT)
    for seat in range(rules.num_players):
        game.skill[seat] += spread
        draw_hunch(game, rules, seat, draw(key, 2))
        put(game, FIRST, seat, get(game, HUNCH, seat))
    return belief, spread


@inline
def _answer(game: Record, people: Record, belief: float, spread: float, bias_key: Any, key: Any) -> None:
    bias = people.bias + people.bias_range * (2 * uniform(bias_key) - 1) + people.bias_sd * normal(key, 0)
    step = 10.0 if uniform(key) < _TWO_DIGIT_ANSWERS else 1.0
    game.answer, game.answer_log, _ = _written(belief - bias * math.exp(people.bias_growth * spread), step)


@inline
def _second(
    game: Record, rules: Record, people: Record, habits: Record, belief: float, seat: int, key: Any, scratch: Array
) -> Any:
    own = game.log[HUNCH, seat] * LOG_UNIT
    count = _STRANGERS if people.strangers else rules.num_players - 1
    for place in range(count):
        bits = draw(key, 1 + place)
        if people.strangers:
            heard = belief + draw_error(game, rules, 0, bits)[0]
        elif uniform(bits) < people.tips:
            heard = game.answer_log * LOG_UNIT + _TIP_ERROR * normal(bits, 0)
        else:
            heard = game.log[FIRST, place + (place >= seat)] * LOG_UNIT
        scratch[0, place] = heard - own
    return _written(own + revision(habits, scratch[0, :count], own, draw(key, 0), scratch[1, :count]), 1.0)[0]


@inline
def _revise(
    game: Record, rules: Record, people: Record, habits: Array, belief: float, key: Any, scratch: Array
) -> None:
    spokesman = below(draw(key, 0), rules.num_players)
    settled = _second(game, rules, people, habits[1], belief, spokesman, draw(key, 1), scratch)
    for seat in range(1, rules.num_players):
        own = draw(key, 1 + seat)
        agrees = uniform(own) < people.agreement
        game.value[SECOND, seat] = (
            settled if agrees else _second(game, rules, people, habits[0], belief, seat, own, scratch)
        )


@kernel
def _simulate(
    games: Array,
    all_rules: Array,
    populations: Array,
    habits: Array,
    seed: Any,
    first_cards: float,
    outcomes: int,
    scratch: Array,
    numbers: Array,
    observations: Array,
    margins: Array,
) -> None:
    game = games[0]
    for row in range(len(observations)):
        key = draw(seed, row)
        index, table_key, bias_key = below(draw(key, 0), len(populations)), draw(key, 1), draw(key, 2)
        rules, people = all_rules[index], populations[index]
        count, blind = widened(rules.num_players), uniform(draw(key, 3)) < first_cards
        forget(game, rules)
        game.cards_used, game.round = 0, SECOND_ROUND
        for card in range(0 if blind else below(draw(key, 4), _CARDS)):
            belief, spread = _announce(game, rules, people, table_key, draw(draw(key, 5), card))
            _answer(game, people, belief, spread, bias_key, draw(draw(key, 6), card))
            game.cards_used += 1
            remember(game, rules)
        belief, spread = _announce(game, rules, people, table_key, draw(key, 7))
        if blind:
            game.sureness[0] = UNKNOWN
        write_observation(game, rules, 0, DISCRETE, observations[row])
        for action in range(len(numbers)):
            numbers[action], margins[row, action] = estimate(game, rules, 0, action)[0], 0.0
        for outcome in range(outcomes):
            chance = draw(draw(key, 8), outcome)
            _answer(game, people, belief, spread, bias_key if game.cards_used else draw(chance, 0), draw(chance, 1))
            _revise(game, rules, people, habits[index], belief, draw(chance, 2), scratch)
            for action in range(len(numbers)):
                game.value[SECOND, 0] = numbers[action]
                score(game.value[SECOND], count, game.answer, game.points)
                rivals = 0
                for seat in range(1, count):
                    rivals += game.points[seat]
                margins[row, action] += (game.points[0] - rivals / (count - 1)) / outcomes


def _finer(shares: list[float], tilt: float) -> Array:
    tilted: Array = np.array(shares) * np.exp(tilt * np.arange(len(shares)))
    return tilted * (sum(shares) / tilted.sum()) if tilted.any() else tilted


def habits_of(opponents: Mapping[str, float]) -> tuple[Array, Array]:
    """The habits of each opponent, and its chance of being met."""
    bots, weights = [make_agent(name, "records", seed=0) for name in opponents], np.array(list(opponents.values()))
    if not all(type(bot) is Human for bot in bots):
        raise InputError('the opponents of the algorithm "people" must be human bots, such as "human:keep=0.3"')
    return np.concatenate([bot.habits for bot in bots]), weights / weights.sum()


class SimulatedTables:
    """Populations scattered around a table's knowledge model and around `opponents`, which are `human` bots."""

    def __init__(self, setting: Any, opponents: Mapping[str, float], settings: PeopleSettings, seed: int) -> None:
        habits, chances = habits_of(opponents)
        self._setting, self._settings = setting, settings
        self._games, self._rules = setting.games.copy(), np.repeat(setting.rules, _POPULATIONS)
        self._games["scale"] = self._games["per_scale"] = 1  # no card is dealt; that of an ordinary question
        self._populations = np.zeros(_POPULATIONS, POPULATION)
        self._habits = np.zeros((_POPULATIONS, 2), HABITS)  # of a person, and of a table that settles on a number
        generator = np.random.default_rng(seed)
        for index, bot in enumerate(generator.choice(len(habits), _POPULATIONS, p=chances)):
            drawn = {
                name: generator.uniform(*ends) if isinstance(ends, tuple) else generator.random() < ends
                for name, ends in settings.populations
            }
            self._draw_knowledge(index, drawn)
            self._draw_habits(index, drawn, habits[bot])

    def _draw_knowledge(self, index: int, drawn: Mapping[str, float]) -> None:
        model, people = dict(self._setting.knowledge), self._populations[index]
        model["scale"] = [scale * drawn["scale_factor"] for scale in model["scale"]]
        model["tails"] = max(1.0, model["tails"] * drawn["tails_factor"])
        model |= zip(_ROUNDINGS, _finer([model[name] for name in _ROUNDINGS], drawn["finer"]), strict=True)
        store_knowledge(self._rules[index], model)
        talks = drawn["talking"] and not drawn["strangers"]
        for name in _SHARED:
            people[name] = np.mean(model[name])
            self._rules[name][index] = 0
        self._rules["exact"][index] = 0  # it would give the crowd's belief, not the answer
        people["bias"] += drawn["extra_bias"]
        people["bias_growth"], people["strangers"] = drawn["bias_growth"], drawn["strangers"]
        people["tips"], people["agreement"] = talks * drawn["tips"], talks * drawn["agreement"]

    def _draw_habits(self, index: int, drawn: Mapping[str, float], fitted: Record) -> None:
        self._habits[index] = fitted
        own, table = self._habits[index]
        shares = [fitted[name] for name in _ROUNDINGS[:-1]]
        for name, share in zip(_ROUNDINGS[:-1], _finer([*shares, 1 - sum(shares)], drawn["finer"])[:-1], strict=True):
            own[name] = table[name] = share
        own["keep"] += drawn["extra_keep"]
        own["adopt"] += drawn["extra_adopt"]
        own["up"] *= drawn["follow_factor"]
        own["down"] *= drawn["follow_factor"]
        own["noise"] *= drawn["noise_factor"]
        table["keep"], table["up"], table["down"] = 0, 1, 1

    def draw(self, count: int, seed: int) -> tuple[Array, Array]:
        """`count` observations, and for each the mean margin of every action."""
        setting, settings = self._setting, self._settings
        actions = REPEAT + setting.num_players
        observations = np.empty((count, setting.layouts["discrete"].size), np.float32)
        margins = np.empty((count, actions), np.float32)
        _simulate(
            self._games,
            self._rules,
            self._populations,
            self._habits,
            np.uint64(seed),
            settings.first_cards,
            settings.outcomes,
            np.empty((2, max(_STRANGERS, setting.num_players))),
            np.empty(actions),
            observations,
            margins,
        )
        return observations, margins
