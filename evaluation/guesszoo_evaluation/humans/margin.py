"""An agent against real people, in their own seats."""

import math
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.records.numbers import LOG_UNIT, NO_LOG
from guesszoo.seeds import read_seed
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import carried_by
from guesszoo_evaluation.humans.real_tables import seat_people
from guesszoo_evaluation.humans.revising import revise, seat_margins

_WIDEST = 4.0  # an exact estimate's 5 points less anybody's 1


@dataclass(frozen=True)
class HumansResult:
    """Errors are medians, over all seats, of `abs(log10(estimate / truth))`."""

    margin: float  # the agent's points less the mean of the others': averaged within each question, then over them
    ci95: tuple[float, float]
    players: int
    seats: int
    tables: int
    questions: int
    error_before: float  # of the first estimates
    error_after: float  # of the agent's second estimates
    people_error_after: float
    left_out: dict[str, int]  # rows by reason: control, blank, zero, negative, extreme, leftover
    notes: list[str]
    by_question: list[dict[str, Any]] = field(repr=False)  # study, question, seats and margin

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"ci95": list(self.ci95)}


def t_interval(values: Array) -> tuple[float, float]:
    """Student's 95% interval for the mean of margins. One alone rules out nothing."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return -_WIDEST, _WIDEST
    reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)


def _error(estimates: Array, truth: Array) -> float:
    logs = np.log10(estimates, out=np.full(estimates.shape, NO_LOG * LOG_UNIT), where=estimates > 0)
    return float(np.median(abs(logs - np.log10(truth)[:, None])))


def against_humans(agent: Any, path: str | os.PathLike[str], players: int = 5, seed: int = 0) -> HumansResult:
    """Put `agent`, a name or an agent object, in every seat of the real tables in the file, one seat at a time.

    It revises that person's first estimate after hearing the others', and is scored against their second estimates.
    """
    if carried_by(agent):
        raise InputError(
            "an agent in real people's seats is given their first estimates as its hunches, so it cannot carry "
            "knowledge of its own; take knowledge.scale and knowledge.bias out of its name"
        )
    seed, seating = read_seed(seed), seat_people(path, players)
    if isinstance(agent, str | os.PathLike):
        agent = make_agent(agent, "records", players, seed)
    elif not hasattr(agent, "needs") or not any(
        hasattr(agent, f"act{kind}") and hasattr(agent, f"reset{kind}") for kind in ("", "_batch")
    ):
        raise InputError(f"an agent is a name, a path, or an object with needs, reset and act; got {agent!r}")
    revised = revise(
        agent, seating.first, [seating.questions[place][1] for place in seating.question], seed, seating.notes
    )
    tables = np.bincount(seating.question)
    margins = np.bincount(seating.question, seat_margins(revised, seating.second, seating.truth).mean(axis=1)) / tables
    lone = ["with a single question the interval spans every possible margin"] * (len(margins) == 1)
    return HumansResult(
        margin=float(margins.mean()),
        ci95=t_interval(margins),
        players=revised.shape[1],
        seats=revised.size,
        tables=len(revised),
        questions=len(margins),
        error_before=_error(seating.first, seating.truth),
        error_after=_error(revised, seating.truth),
        people_error_after=_error(seating.second, seating.truth),
        left_out=seating.left_out,
        notes=seating.notes + lone,
        by_question=[
            {"study": study, "question": question, "seats": count * revised.shape[1], "margin": margin}
            for (study, question), count, margin in zip(
                seating.questions, tables.tolist(), margins.tolist(), strict=True
            )
        ],
    )
