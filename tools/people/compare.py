"""Puts simulated people beside real ones, in a table and a plot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tools.people.measures import closest_tied, draw_hunches, habits, roundness, weights_on_advice
from tools.people.studies import PLAYERS, Study

from guesszoo.compiled.jit import Array
from guesszoo.errors import require
from guesszoo_baselines import make_agent
from guesszoo_evaluation.humans.revising import revise

_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")


class Sample(NamedTuple):
    first: Array
    second: Array
    truth: Array

    @property
    def errors(self) -> Array:
        errors: Array = np.log10(self.first / self.truth[:, None]).ravel()
        return errors

    @property
    def digits(self) -> Array:
        """The shares of first estimates with at most one, two and three significant digits."""
        return np.cumsum(list(roundness(self.first).values()))[[0, 2, 3]]


def samples(studies: Sequence[Study]) -> dict[str, Sample]:
    """Tables of five: each study's, and last the shipped model's and bot's."""
    first, truth = draw_hunches("human", 20_000, PLAYERS, seed=1)
    simulated = Sample(first, revise(make_agent("human", "records", PLAYERS, seed=1), first), truth)
    real = {study.name: Sample(study.tables.first, study.tables.second, study.tables.truth) for study in studies}
    return real | {"simulated": simulated}


def _figures(sample: Sample) -> dict[str, str]:
    first, second, truth = sample
    up, down = weights_on_advice(first, second)
    shares = habits(first, second)
    return {
        **{f"Error, {q:.0%} quantile": f"{np.quantile(sample.errors, q):+.2f}" for q in (0.05, 0.25, 0.5, 0.75, 0.95)},
        "One significant digit": f"{sample.digits[0]:.0%}",
        "At most two": f"{sample.digits[1]:.0%}",
        "Exactly right": f"{np.mean(sample.errors == 0):.1%}",
        "Keep their number": f"{shares['keep']:.0%}",
        "Move to a rival's": f"{shares['adopt']:.0%}",
        "Median weight on higher advice": f"{np.median(up):.2f}",
        "Median weight on lower advice": f"{np.median(down) + 0:.2f}",
        "Closest estimate is tied": f"{closest_tied(second, truth):.0%}",
    }


def table(named: dict[str, Sample]) -> str:
    columns = [_figures(sample) for sample in named.values()]
    rows = [["", *named], ["---"] * (len(named) + 1)]
    rows += [[label, *(column[label] for column in columns)] for label in columns[0]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def plot(named: dict[str, Sample], path: Path) -> None:
    figure = require("matplotlib.figure", "dev").Figure(figsize=(10, 6.6), layout="constrained")
    (errors, digits), (weights, ties) = figure.subplots(2, 2)
    levels = np.linspace(0.02, 0.98, 97)
    for index, (name, sample) in enumerate(named.items()):
        color = "black" if name == "simulated" else _COLORS[index % len(_COLORS)]
        line: dict[str, Any] = {"color": color, "linewidth": 2.6 if name == "simulated" else 1.3}
        errors.plot(levels, np.quantile(sample.errors, levels), label=name, **line)
        weights.plot(levels, np.quantile(np.concatenate(weights_on_advice(*sample[:2])), levels), **line)
        width = 0.8 / len(named)
        digits.bar(np.arange(1, 4) - 0.4 + (index + 0.5) * width, 100 * sample.digits, width, color=color)
        ties.bar(name, 100 * closest_tied(sample.second, sample.truth), 0.6, color=color)
    errors.set(title="Error of first estimates", xlabel="quantile", ylabel="log10(first / truth)", ylim=(-2, 2))
    digits.set(title="Round numbers", xlabel="significant digits, at most", ylabel="% of first estimates")
    digits.set_xticks([1, 2, 3])
    weights.set(title="Weight on advice", xlabel="quantile", ylabel="share of the way to the others", ylim=(-1, 2))
    ties.set(title="The closest second estimate is tied", ylabel="% of tables of five")
    ties.tick_params(axis="x", labelsize=9)
    errors.legend(frameon=False)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        axes.set_axisbelow(True)
    figure.savefig(path, dpi=100)
