"""What a seat of Records can infer about the answer from its observation and the knowledge model.

Everything is in log10 relative to the seat's own hunch, under a flat prior. The posterior is exact for normal noise
of known spread; heavy tails and a spread that varies by question are handled by a few mean-field steps.
"""

import math

import numpy as np

from guesszoo.compiled.jit import Array, Record, inline
from guesszoo.game import Game
from guesszoo.records.game import Records
from guesszoo.records.state import FINISH, FIRST_BIAS, FIRST_ERROR, HISTORY, HUNCH_BIAS, MAX_PLAYERS

_SEATS = (MAX_PLAYERS,)
_PLACES = ("cards_used", "sureness", "hunch_bias", "first_estimates", "seat0_first_bias")
MODEL = np.dtype(
    [
        ("num_players", "i8"),
        *[(name, "i8") for name in _PLACES],  # where these segments start in an observation
        ("seatings", "i8"),  # how many seats the observer might be in
        ("wary", "?"),  # weigh rivals by their record
        ("heavy", "f8"),  # 1 / degrees of freedom of the noise
        ("varying", "f8"),  # variance of the log of a question's precision
        ("game_variance", "f8"),  # of the bias that a game adds
        ("question_variance", "f8"),  # of the bias that a question adds
        ("own_precision", "f8", (4,)),  # by sureness: a factor on the observer's precision
        ("table_precision", "f8", (4,)),  # and one on everybody's
        ("bias", "f8", _SEATS + _SEATS),  # by seating, and place from the observer on
        ("precision", "f8", _SEATS + _SEATS),
        ("noise", "f8", _SEATS + _SEATS),  # the variance of a hunch about its question's bias
        ("error", "f8", _SEATS + _SEATS),  # the mean absolute error to expect
        # Working space, by place:
        ("value", "f8", _SEATS),
        ("weight", "f8", _SEATS),
    ],
    align=True,
)
_STEPS = 4
_TOP_THIRD = 1.0908  # the mean of the highest third of a standard normal
_WARY_HEAVY = 0.25  # a wary seat allows for tails at least this heavy, whatever the model says
_LEAN = 3.0  # in variances: how much of a lean is put down to chance
_TOLERANCE = 1.5  # a record may be this many times as bad as expected before it counts against a rival


def describe_table(setting: Game, seat: int | None, wary: bool) -> Array:
    """One MODEL record for the table's knowledge model."""
    assert isinstance(setting, Records)
    knowledge, count = setting.knowledge, setting.num_players
    models = np.zeros(1, MODEL)
    model = models[0]
    model["num_players"], model["wary"] = count, wary
    for name in _PLACES:
        model[name] = setting.layouts["continuous"].slices[name].start
    shared = knowledge["table_sd"] ** 2 + knowledge["question_sd"] ** 2
    personal = knowledge["skill_sd"] ** 2 + knowledge["personal_sd"] ** 2
    heavy = 1 / knowledge["tails"] + 2 * personal
    model["heavy"], model["varying"] = max(heavy, _WARY_HEAVY * wary), 4 * shared
    model["game_variance"], model["question_variance"] = knowledge["bias_range"] ** 2 / 3, knowledge["bias_sd"] ** 2
    felt = np.array([-1, 0, 1, 0]) * _TOP_THIRD / (math.sqrt(shared + personal + knowledge["sureness_noise"] ** 2) or 1)
    model["own_precision"], model["table_precision"] = np.exp(2 * personal * felt), np.exp(2 * shared * felt)

    alike = len(set(zip(knowledge["bias"], knowledge["scale"], strict=True))) == 1
    seats = [seat or 0] if alike or seat is not None else range(count)
    model["seatings"] = len(seats)
    for seating, own in enumerate(seats):
        bias, scale = np.roll(knowledge["bias"], -own), np.maximum(np.roll(knowledge["scale"], -own), 1e-6)
        noise = scale**2 * math.exp(shared + 2 * heavy)
        model["bias"][seating, :count], model["precision"][seating, :count] = bias, scale**-2
        model["noise"][seating, :count] = noise
        variance = noise + bias**2 + model["game_variance"] + model["question_variance"]
        model["error"][seating, :count] = np.sqrt(2 / math.pi * variance)
    return models


@inline
def cards_used(model: Record, observation: Array) -> float:
    return float(np.rint(observation[model.cards_used] * FINISH))


@inline
def _record_at(model: Record, place: int) -> int:
    """Where the mean error of a seat's best evidence lies: the own hunches, a rival's first estimates."""
    at: int = model.seat0_first_bias + HISTORY * place + FIRST_BIAS if place else model.hunch_bias + HUNCH_BIAS
    return at


@inline
def _mean_miss(model: Record, observation: Array, place: int) -> float:
    return float(observation[_record_at(model, place) + FIRST_ERROR - FIRST_BIAS])


@inline
def _trust(model: Record, observation: Array, seating: int, place: int, cards: float) -> float:
    """1 for a rival whose first estimates were about as good as hunches are, and near 0 for one who misled."""
    if not model.wary or place == 0 or cards == 0:
        return 1.0
    # Hard questions put everybody off, so the own hunches' misses excuse a rival's.
    usual = max(model.error[seating, place], _mean_miss(model, observation, 0))
    excess = max(_mean_miss(model, observation, place) / (_TOLERANCE * usual) - 1, 0.0)
    # A milder bluff shows as a steady lean against the own hunches.
    lean = observation[_record_at(model, place)] - observation[_record_at(model, 0)]
    lean -= model.bias[seating, place] - model.bias[seating, 0]
    chance = (model.noise[seating, place] + model.noise[seating, 0]) / cards
    leaning = max(lean * lean / chance - _LEAN, 0.0)
    return float(1 / (1 + 4 * cards * excess * excess + 4 * leaning * leaning))


@inline
def _posterior_if(model: Record, observation: Array, seating: int) -> tuple[float, float]:
    count, cards = model.num_players, cards_used(model, observation)
    sureness = 3
    for level in range(3):
        if observation[model.sureness + level]:
            sureness = level
    total = summed = drift = drift_weight = 0.0
    for place in range(count):
        trust, bias = _trust(model, observation, seating, place, cards), model.bias[seating, place]
        # The own first estimate may be a bluff; the hunch is the evidence.
        model.value[place] = (observation[model.first_estimates + place] if place else 0.0) - bias
        model.weight[place] = trust * model.precision[seating, place] * model.table_precision[sureness]
        if place == 0:
            model.weight[0] *= model.own_precision[sureness]
        total += model.weight[place]
        summed += model.weight[place] * model.value[place]
        drift += trust / model.noise[seating, place] * (observation[_record_at(model, place)] - bias)
        drift_weight += trust / model.noise[seating, place]
    centre, variance, sharpness = summed / total, 1 / total, 1.0
    for _ in range(_STEPS if model.heavy or model.varying else 0):
        total = summed = squares = 0.0
        for place in range(count):
            square = model.weight[place] * ((model.value[place] - centre) ** 2 + variance)
            typical = (1 + model.heavy) / (1 + model.heavy * sharpness * square)
            total += typical * model.weight[place]
            summed += typical * model.weight[place] * model.value[place]
            squares += typical * square
        sharpness = (2 + model.varying * (1 + count)) / (2 + model.varying * squares)
        centre, variance = summed / total, 1 / (total * sharpness)
    # The answers so far show part of this game's bias.
    shown = cards * model.game_variance
    learned = shown / (shown + model.question_variance + 1 / drift_weight)
    unknown = model.question_variance + (1 - learned) * model.game_variance
    # Mean-field steps understate the variance where tails are heavy.
    return centre - learned * drift / drift_weight, variance * (1 + 2 * model.heavy) + unknown


@inline
def _fit(model: Record, observation: Array, seating: int) -> float:
    """The log-likelihood of the seats' records in one seating, roughly."""
    total = 0.0
    for place in range(model.num_players):
        expected = model.error[seating, place]
        total -= math.log(expected) + _mean_miss(model, observation, place) / expected
        total -= ((observation[_record_at(model, place)] - model.bias[seating, place]) / expected) ** 2 / math.pi
    return total * cards_used(model, observation)


@inline
def posterior(model: Record, observation: Array) -> tuple[float, float]:
    """The mean and variance of log10(answer / hunch), once the first estimates are in."""
    best = -math.inf
    total = mean = square = 0.0
    # Observations do not name the seat. Where seats differ, the records so far tell which one this is.
    for seating in range(model.seatings):
        centre, variance = _posterior_if(model, observation, seating)
        if model.seatings == 1:
            return centre, variance
        fit = _fit(model, observation, seating)
        fade, weight = math.exp(min(best - fit, 0.0)), math.exp(min(fit - best, 0.0))
        best, total = max(best, fit), fade * total + weight
        mean, square = fade * mean + weight * centre, fade * square + weight * (variance + centre * centre)
    return mean / total, square / total - (mean / total) ** 2
