"""Knowledge models: how far a seat's hunch lies from the answer. `hunches.py` draws from them."""

import functools
import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array, Record
from guesszoo.errors import InputError
from guesszoo.options import choice, number, per_seat, with_defaults


class Parameter(NamedTuple):
    default: float
    low: float
    high: float
    meaning: str


# Errors are in log10. Each "_sd" of a spread is that of its natural log.
PARAMETERS = {
    "bias": Parameter(0, -3, 3, "Mean error; one value or one per seat"),
    "bias_range": Parameter(0, 0, 3, "Each game adds its own bias, drawn evenly from within this distance of 0"),
    "bias_sd": Parameter(0, 0, 3, "SD of the bias that each question adds for the whole table"),
    "scale": Parameter(0.3, 0, 3, "Median spread of a seat's own noise; one value or one per seat"),
    "tails": Parameter(math.inf, 1, math.inf, "Degrees of freedom of that Student-t noise; `inf` is normal"),
    "table_sd": Parameter(0, 0, 2, "How much the spread varies between games"),
    "question_sd": Parameter(0, 0, 2, "How much it varies between questions"),
    "skill_sd": Parameter(0, 0, 2, "How much it varies between the seats of a game"),
    "personal_sd": Parameter(0, 0, 2, "How much it varies between seats on one question"),
    "sureness_noise": Parameter(0, 0, 10, "How badly a seat senses its own spread"),
    "unknown": Parameter(1, 0, 1, "Share of hunches whose sureness is unknown"),
    "exact": Parameter(0, 0, 1, "Share of hunches that are the answer itself"),
    "one_digit": Parameter(0, 0, 1, "Share of the others that are rounded like 200"),
    "halves": Parameter(0, 0, 1, "Share rounded like 250"),
    "two_digits": Parameter(0, 0, 1, "Share rounded like 230"),
    "three_digits": Parameter(0, 0, 1, "Share rounded like 234; the rest are not rounded"),
}
CARRIED = ("bias", "scale")  # those that may differ by seat, or follow an agent
_ROUNDINGS = ("one_digit", "halves", "two_digits", "three_digits")
_THIRD = 0.4307  # a standard normal lies above this a third of the time


@functools.cache
def _models() -> dict[str, dict[str, float]]:
    return tomllib.loads((Path(__file__).with_name("data") / "knowledge.toml").read_text("utf-8"))


def read_knowledge(knowledge: str | Mapping[str, Any], num_players: int) -> dict[str, Any]:
    """Every parameter of a `knowledge` option, checked; `bias` and `scale` as lists by seat."""
    given = dict(knowledge) if isinstance(knowledge, Mapping) else {"model": knowledge}
    name = choice("the knowledge model", given.pop("model", "human"), tuple(_models()))
    defaults = {key: parameter.default for key, parameter in PARAMETERS.items()} | _models()[name]
    model: dict[str, Any] = {}
    for key, value in with_defaults("knowledge parameter", given, defaults).items():
        label, limits = f"knowledge parameter {key}", (PARAMETERS[key].low, PARAMETERS[key].high)
        if key in CARRIED:
            model[key] = [number(label, entry, *limits) for entry in per_seat(label, value, num_players)]
        else:
            model[key] = number(label, value, *limits)
    if (total := sum(model[key] for key in _ROUNDINGS)) > 1 + 1e-9:
        raise InputError(
            f"knowledge parameters {', '.join(_ROUNDINGS)} are shares of one whole, but add up to {total:g}"
        )
    return model


def carried_knowledge(model: Mapping[str, Any], own: Any) -> dict[str, Any]:
    """A table's checked model, as it is for an agent that carries `own` into every seat."""
    if not isinstance(own, Mapping) or set(own) - set(CARRIED):
        raise InputError(f"an agent can carry {' and '.join(f'knowledge.{key}' for key in CARRIED)}; got {own!r}")
    checked = {key: number(f"knowledge.{key}", own[key], PARAMETERS[key].low, PARAMETERS[key].high) for key in own}
    return {**model, **{key: [value] * len(model[key]) for key, value in checked.items()}}


def radii(tails: float, count: int) -> Array:
    """Quantiles of the radius whose product with the cosine of a random angle is Student-t (Bailey, 1994)."""
    exponential = -np.log((np.arange(count) + 0.5) / count)
    quantiles: Array = np.sqrt(2 * exponential if math.isinf(tails) else tails * np.expm1(2 * exponential / tails))
    return quantiles


def store_knowledge(rules: Record, model: Mapping[str, Any]) -> None:
    for key, value in model.items():
        if key in CARRIED:
            rules[key][: len(value)] = value
        elif key != "tails":
            rules[key] = value
    rules["noise_radius"] = radii(model["tails"], len(rules["noise_radius"]))
    felt = ("table_sd", "question_sd", "skill_sd", "personal_sd", "sureness_noise")
    rules["sureness_cut"] = _THIRD * math.hypot(*(model[key] for key in felt))
