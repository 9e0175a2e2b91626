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
from guesszoo_baselines.factory import AgentLike, carried_by, make_agent
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.llm.names import identity
from guesszoo_baselines.llm.runs import model_run
from guesszoo_baselines.llm.seating import with_style
from guesszoo_evaluation.humans.real_tables import Seating, seat_people
from guesszoo_evaluation.humans.revising import Conduct, revise, seat_margins
from guesszoo_evaluation.humans.saved_games import seat_saved_games
from guesszoo_evaluation.intervals import Interval, student_factor
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.results import Result
from guesszoo_evaluation.saved_games import record_files
from guesszoo_evaluation.transcripts import describe_usage, total_usage

_USUAL_PLAYERS = 5
_WIDEST = 4.0  # an exact estimate's 5 points less anybody's 1


@dataclass(frozen=True, kw_only=True)
class HumansResult(Result):
    """Errors are medians, over all seats, of `abs(log10(estimate / truth))`."""

    agent: str = field(compare=False)  # its versioned name
    played: str | None  # as in `Evaluation`
    margin: float  # the agent's points less the mean of the others': averaged within each question, then over them
    ci95: Interval
    marks: list[str]  # as in `Evaluation`
    players: int
    seats: int
    tables: int
    questions: int
    error_before: float  # of the first estimates
    error_after: float  # of the agent's second estimates
    people_error_after: float
    left_out: dict[str, int]  # rows by reason: control, blank, zero, negative, extreme, leftover
    text: dict[str, Any] | None  # as in `Evaluation`
    notes: list[str]
    by_question: list[dict[str, Any]] = field(repr=False)  # study, question, seats and margin


def t_interval(values: Array) -> Interval:
    """Student's 95% interval for the mean of margins. One alone rules out nothing."""
    if len(values) < 2:
        return -_WIDEST, _WIDEST
    reach = student_factor(len(values)) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)


def _error(estimates: Array, seating: Seating) -> float:
    logs = np.log10(estimates, out=np.full(estimates.shape, NO_LOG * LOG_UNIT), where=estimates > 0)
    return float(np.median(abs(logs - np.log10(seating.truth)[:, None])[seating.people]))


def against_humans(
    agent: AgentLike, path: str | os.PathLike[str], players: int | None = None, seed: int = 0
) -> HumansResult:
    """Put `agent` in every seat of the real tables in the file, one seat at a time.

    It revises that person's first estimate after hearing the others', and is scored against their second estimates.
    `path` may also hold games that `guesszoo serve` saved. `players` is by default their size, and otherwise 5.
    """
    if carried_by(agent):
        raise InputError(
            "an agent in real people's seats is given their first estimates as its hunches, so it cannot carry "
            "knowledge of its own; take knowledge.scale and knowledge.bias out of its name"
        )
    seed = read_seed(seed)
    if record_files(path):
        seating = seat_saved_games(path, players)
    else:
        seating = seat_people(path, _USUAL_PLAYERS if players is None else players)
    players, people = seating.first.shape[1], seating.people
    player, conduct = make_agent(agent, "records", players, seed), Conduct()
    facts, questions = facts_of(player), [seating.questions[place][1] for place in seating.question]
    name = with_style(facts.name, "records", against_bots=True)
    with model_run("humans", identity(name), os.fspath(path), players, seed):
        revised = revise(player, seating.first, questions, seed, conduct, seating.spreads)
    # The people's own margins add up to 0 where they fill a table, but not where agents sat beside them.
    gains = seat_margins(revised, seating.second, seating.truth)
    gains -= seat_margins(seating.second, seating.second, seating.truth) * ~people.all(axis=1, keepdims=True)
    seats = np.bincount(seating.question, people.sum(axis=1)).astype(int)
    margins = np.bincount(seating.question, (gains * people).sum(axis=1)) / seats
    notes, usage = list(seating.notes), total_usage([conduct.text])
    if conduct.text:
        notes.append(f"it played by hunch. Its replies: {describe_usage(usage)}")
    if len(margins) == 1:
        notes.append("with a single question the interval spans every possible margin")
    return HumansResult(
        agent=name,
        played=facts.plays,
        margin=float(margins.mean()),
        ci95=t_interval(margins),
        marks=list_marks(
            forfeits=usage["forfeit_reasons"],
            clipped=conduct.clipped,
            cached=usage["cached"],
            unfinished=facts.unfinished,
        ),
        players=revised.shape[1],
        seats=int(seats.sum()),
        tables=len(revised),
        questions=len(margins),
        error_before=_error(seating.first, seating),
        error_after=_error(revised, seating),
        people_error_after=_error(seating.second, seating),
        left_out=seating.left_out,
        text=conduct.text,
        notes=notes,
        by_question=[
            {"study": study, "question": question, "seats": count, "margin": margin}
            for (study, question), count, margin in zip(
                seating.questions, seats.tolist(), margins.tolist(), strict=True
            )
        ],
    )
