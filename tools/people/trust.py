"""Fits how trust follows an adviser's record, to people who heard the same advisers on question after question."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, special
from tools.people.measures import resampled

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.tabular.table import read_table
from guesszoo_baselines.records.wary import WIDEST_RATIO

__all__: list[str] = []

_NUMBERS = ("trial", "truth", "first", "advice", "second", "feedback")
_CLEAR_GAP = 3  # years; a weight on nearer advice is mostly rounding
_PERSON_PENALTY = 0.5  # shrinks each person's own readiness to take advice, as a normal prior with an SD of 1.4 would
_CASES = [(shown, ratio) for shown in (3, 10) for ratio in (0.25, 0.5, 1, 2, 4)]
_BOUNDS = ((-3, 10), (0, 10), (-4, 4), (-4, 2))  # unbounded, a long step can strand the search where trust is flat
_TRUST = ("start", "slope", "patience", "par")


@dataclass(frozen=True)
class Trials:
    """The trials on which the advice was clearly away from the person's first estimate."""

    person: Array  # numbered from 0, like `question`
    question: Array
    weight: Array  # the share of the way to the advice that the person moved, clipped to 0 and 1
    distance: Array  # from the first estimate to the advice
    shown: Array  # earlier questions with this adviser whose answers were shown
    ratio: Array  # the adviser's mean error on those, over the person's own; 1 if there are none
    usual_error: Array  # the person's mean error on all questions
    gap: Array  # the advice less the first estimate
    move: Array  # the second estimate less the first


def read_trials(path: Path) -> Trials:
    rows = read_table(path, ("subject", "question", "adviser", *_NUMBERS), numbers=_NUMBERS)
    trial, truth, first, advice, second, feedback = (rows.numbers(name, blank=name == "feedback") for name in _NUMBERS)
    person, question, adviser = (
        np.unique(rows.text(name), return_inverse=True)[1] for name in ("subject", "question", "adviser")
    )
    own_error = abs(first - truth)
    news = np.stack([np.ones(len(truth)), abs(advice - truth), own_error], axis=1) * (feedback == 1)[:, None]
    totals, before = np.zeros((person.max() + 1, adviser.max() + 1, 3)), np.empty_like(news)
    for row in np.argsort(trial, kind="stable"):
        before[row] = totals[person[row], adviser[row]]
        totals[person[row], adviser[row]] += news[row]
    ratio = np.clip((before[:, 1] + 1e-9) / (before[:, 2] + 1e-9), 1 / WIDEST_RATIO, WIDEST_RATIO)
    usual = np.bincount(person, own_error) / np.bincount(person)
    # A blank `feedback` does not say whether the answer was shown, so the record is unknown.
    kept = (abs(advice - first) >= _CLEAR_GAP) & ~np.isnan(feedback)
    if not (before[kept, 0] > 0).any():
        raise InputError(f"{path}: no trial follows one with feedback 1, so no adviser has a record")
    gap, move = (advice - first)[kept], (second - first)[kept]
    return Trials(
        person=person[kept],
        question=question[kept],
        weight=np.clip(move / gap, 0, 1),
        distance=abs(gap),
        shown=before[kept, 0],
        ratio=ratio[kept],
        usual_error=usual[person[kept]],
        gap=gap,
        move=move,
    )


def fit_trust(trials: Trials, counts: Array | None = None, *, own_skill: bool = True) -> dict[str, float]:
    """The weight on advice is modelled as a readiness to move, times a trust in this adviser.

    Only trust depends on the record. Readiness takes up what would else pass for trust: each person's habit, how
    well that person knows the subject, and how far away the advice is. `counts` says how often each trial counts.
    """
    counts = np.ones(len(trials.weight)) if counts is None else counts
    logs = np.log([trials.distance, np.maximum(trials.usual_error, 1)])
    controls = np.stack([np.ones(len(counts)), *(logs - logs.mean(axis=1, keepdims=True))], axis=1) * [1, 1, own_skill]
    log_ratio, people = np.log(trials.ratio), trials.person.max() + 1

    def loss(values: Array) -> tuple[float, Array]:
        (start, slope, log_patience, log_par), effects, habits = values[:4], values[4:7], values[7:] * own_skill
        evidence = trials.shown / (trials.shown + np.exp(log_patience))
        excess = log_ratio - log_par
        trust = special.expit(start - slope * evidence * excess)
        readiness = special.expit(controls @ effects + habits[trials.person])
        mean = np.clip(trust * readiness, 1e-9, 1 - 1e-9)
        surprise = counts * (mean - trials.weight) / (1 - mean)
        by_trust, by_readiness = surprise * (1 - trust), surprise * (1 - readiness)
        changes = (
            np.ones(len(counts)),
            -evidence * excess,
            slope * excess * evidence * (1 - evidence),
            slope * evidence,
        )
        by_person = np.bincount(trials.person, by_readiness, people) * own_skill + _PERSON_PENALTY * habits
        misfit = -counts @ (trials.weight * np.log(mean) + (1 - trials.weight) * np.log1p(-mean))
        gradient = np.concatenate([np.array(changes) @ by_trust, by_readiness @ controls, by_person])
        return misfit + _PERSON_PENALTY * habits @ habits / 2, gradient

    guess = np.concatenate([[1, 2, 1, -0.5, 1], np.zeros(2 + people)])
    bounds = [*_BOUNDS, *[(None, None)] * (3 + people)]
    start, slope, *logged = optimize.minimize(loss, guess, jac=True, method="L-BFGS-B", bounds=bounds).x[:4]
    return dict(zip(_TRUST, map(float, (start, slope, *np.exp(logged))), strict=True))


def _factors(figures: dict[str, float]) -> Array:
    shown, ratio = np.transpose(_CASES)
    doubt = figures["slope"] * shown / (shown + figures["patience"]) * np.log(ratio / figures["par"])
    factors: Array = special.expit(figures["start"] - doubt) / special.expit(figures["start"])
    return factors


def trust_table(trials: Trials, draws: int) -> str:
    """A Markdown table of the fitted factor on a stranger's weight. Intervals resample people and questions."""
    drawn = [_factors(fit_trust(trials, counts)) for counts in resampled([trials.person, trials.question], draws)]
    columns = _factors(fit_trust(trials)), *np.quantile(drawn, (0.025, 0.975), axis=0)
    lines = ["| Answers shown | Adviser's error / own | Trust | 95% interval |", "|---" * 4 + "|"]
    for (shown, ratio), factor, low, high in zip(_CASES, *columns, strict=True):
        lines.append(f"| {shown} | {ratio:g} | {factor:.2f} | {low:.2f} to {high:.2f} |")
    return "\n".join(lines)
