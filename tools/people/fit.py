"""Fits the knowledge model and the bot. Every study counts the same, whatever its size."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import optimize, special
from tools.people.measures import draw_hunches, habits, roundness
from tools.people.studies import PLAYERS, Study

from guesszoo.compiled.jit import Array
from guesszoo_baselines import make_agent
from guesszoo_evaluation.humans.revising import revise

Figures = dict[str, float]

# No study asked how sure people were, so these three are assumed.
ASSUMED = {"personal_sd": 0.2, "sureness_noise": 0.6, "unknown": 0.1}
_ROUNDINGS = ("one_digit", "halves", "two_digits", "three_digits")


def average(figures: Iterable[Figures]) -> Figures:
    listed = list(figures)
    return {name: float(np.mean([each[name] for each in listed])) for name in listed[0]}


def bot_name(figures: Figures) -> str:
    return "human:" + ",".join(f"{name}={value:.6f}" for name, value in figures.items())


def _student(study: Study, tails: float) -> tuple[Array, Array, float]:
    """Each question's likeliest bias and scale (by EM), and the mean log likelihood of an estimate."""
    errors, question = study.errors, study.question
    weights, counts = np.ones(len(errors)), np.bincount(question)
    for _ in range(60):
        bias = np.bincount(question, weights * errors) / np.bincount(question, weights)
        squares = (errors - bias[question]) ** 2
        variance = np.bincount(question, weights * squares) / counts
        weights = (tails + 1) / (tails + squares / variance[question])
    kernel = (tails + 1) * np.log1p(squares / variance[question] / tails) + np.log(tails * variance[question])
    return bias, np.sqrt(variance), float(-kernel.mean() / 2 - special.betaln(tails / 2, 0.5))


def _skill_variance(study: Study, bias: Array, scale: Array) -> float:
    """The covariance of one person's log distances from the crowd on different questions."""
    distance = np.log(np.maximum(abs(study.errors - bias[study.question]) / scale[study.question], 0.05))
    distance -= distance.mean()
    counts, sums, squares = (np.bincount(study.person, distance**power) for power in range(3))
    return float((sums**2 - squares).sum() / max((counts * (counts - 1)).sum(), 1))


def _match(wanted: Figures, simulate: Callable[[Figures], Figures]) -> Figures:
    """The parameters whose simulation gives the wanted figures, each of which rises with its namesake."""
    found = dict(wanted)
    for _ in range(20):
        # Short of 1, so that the shares still fit into a whole once they are rounded for the file.
        excess = max(1.0, sum(found.get(name, 0) for name in _ROUNDINGS) / 0.997)
        tried = {name: value / excess if name in _ROUNDINGS else value for name, value in found.items()}
        got = simulate(tried)
        found = {name: min(max(value + wanted[name] - got[name], 0.0), 2.0) for name, value in tried.items()}
    return tried


def fit_knowledge(studies: Sequence[Study]) -> Figures:
    def unlikeliness(tails: float) -> float:
        return -sum(_student(study, tails)[2] for study in studies)

    tails = float(optimize.minimize_scalar(unlikeliness, bounds=(1.5, 30), options={"xatol": 0.01}).x)
    biases, scales, _ = zip(*(_student(study, tails) for study in studies), strict=True)
    means = [bias.mean() for bias in biases]
    log_scale = np.mean([np.log(scale).mean() for scale in scales])
    skill = np.mean([_skill_variance(*fitted) for fitted in zip(studies, biases, scales, strict=True)])
    # The unbiased estimate of a uniform distribution's width from a few draws.
    reach = np.ptp(means) / 2 * (len(means) + 1) / (len(means) - 1)
    figures = {
        "bias": np.mean(means),
        "bias_range": max(reach, abs(np.mean(means)) + 0.02),
        "bias_sd": np.sqrt(np.mean([bias.var(ddof=1) for bias in biases])),
        "scale": np.exp(log_scale),
        "tails": tails,
        "question_sd": np.sqrt(np.mean([np.mean((np.log(scale) - log_scale) ** 2) for scale in scales])),
        "skill_sd": np.sqrt(max(float(skill), 0.0)),
        "exact": np.mean([np.mean(study.first == study.truth) for study in studies]),
    }
    model = {name: float(value) for name, value in figures.items()} | ASSUMED
    digits = average(roundness(study.first) for study in studies)
    return model | _match(digits, lambda tried: roundness(draw_hunches(model | tried, 10_000, PLAYERS, 0)[0]))


def fit_bot(studies: Sequence[Study]) -> Figures:
    """The bot revises the real first estimates, until its habits are those of the real second ones."""
    firsts = [np.resize(study.tables.first, (2000, PLAYERS)) for study in studies]

    def simulate(tried: Figures) -> Figures:
        bot = make_agent(bot_name(tried), "records", PLAYERS, seed=0)
        return average(habits(first, revise(bot, first)) for first in firsts)

    return _match(average(habits(study.tables.first, study.tables.second) for study in studies), simulate)
