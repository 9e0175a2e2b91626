"""A sweep of training runs: a row for each run and opponent, and means over the seeds."""

import contextlib
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from scipy.special import stdtrit

from guesszoo_evaluation import grids
from guesszoo_evaluation.progress import progress_bar
from guesszoo_training.config import ConfigLike, load_config
from guesszoo_training.final_evaluation import rivals_of
from guesszoo_training.inputs import agent_fingerprints, run_fingerprints
from guesszoo_training.sweeps.many_runs import HookFor, Outcome, train_runs
from guesszoo_training.trainer import check_config

Row = dict[str, Any]

_COUNTS = ("games", "truncated", "illegal", "clipped")
_OVER_SEEDS = ("seeds", "mean_win_rate", "mean_ci95_low", "mean_ci95_high", "mean_marks")


def sweep_training(config: ConfigLike, sweep: grids.Sweep, hook_for: HookFor | None) -> list[Row]:
    stored = sweep.stored(of_tournaments=False)
    by_setting = [
        load_config(config, changes, stored=stored.configs[number] if stored else None).pinned()
        for number, changes in enumerate(sweep.changes)
    ]
    inputs: dict[str, str] = {}
    of_rivals: dict[str, str] = {}  # each run's folder has the other fingerprints
    for each in by_setting:
        check_config(each)
        inputs |= run_fingerprints(each)
        of_rivals |= agent_fingerprints(each.game, rivals_of(each))
    configs, labels = {}, {}
    for number, each in enumerate(by_setting):
        for seed in range(each.seed, each.seed + sweep.seeds):
            name = grids.run_name(number, seed)
            configs[name] = each.model_copy(update={"seed": seed})
            labels[name] = {**sweep.settings[number], "seed": seed}

    before = [load_config({}, stored=each).pinned().as_data() for each in (stored.configs if stored else ())]
    done: dict[str, list[Row]] = {}
    with (
        sweep.held(before, [each.as_data() for each in by_setting], of_rivals, inputs),
        progress_bar("runs", len(configs), sweep.progress) as advance,
        contextlib.closing(train_runs(configs, sweep.folder, sweep.workers, sweep.ray, hook_for)) as outcomes,
    ):
        for outcome in outcomes:
            done[outcome.name] = _rows(labels[outcome.name], outcome, configs[outcome.name].game)
            advance(1)
            if (final := len(done) == len(configs)) or not outcome.reused:
                rows = [row for name in configs for row in done.get(name, ())]
                _add_means(rows, list(sweep.settings[0]), sweep.seeds)
                grids.write_results(sweep.folder, rows, final)
    return rows


def _rows(labels: Mapping[str, Any], outcome: Outcome, game: str) -> list[Row]:
    """One for each opponent of a run's evaluation. A run without any has one row, with empty figures."""
    rows = []
    for rival, result in outcome.evaluation.items() or [("", {})]:
        reference = result.get("reference") or {}
        rows.append(
            {
                **labels,
                "steps_trained": outcome.steps,
                "against": rival or None,
                "played": result.get("played"),
                **{key: result.get(key) for key in _COUNTS},
                **grids.interval_columns("win_rate", result.get("win_rate"), result.get("ci95"), prefix=""),
                "marks": "; ".join(result.get("marks", ())),
                "even_share": result.get("even_share"),
                "reference": reference.get("agent"),
                "reference_win_rate": reference.get("win_rate"),
                **grids.interval_columns("lead", reference.get("lead"), reference.get("lead_ci95")),
                **dict.fromkeys(_OVER_SEEDS),
                "run": outcome.name,
                "error": outcome.error,
                **grids.behaviour_columns(game, result.get("behaviour", {})),
            }
        )
    return rows


def _add_means(rows: Sequence[Row], grid_keys: Sequence[str], seeds: int) -> None:
    """A mean is marked with whatever marks any of its seeds, and with the seeds that it lacks."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        if row["win_rate"] is not None:
            groups.setdefault(tuple(row[key] for key in (*grid_keys, "against")), []).append(row)
    for group in groups.values():
        marks = [f"seed {row['seed']}: {row['marks']}" for row in group if row["marks"]]
        if len(group) < seeds:
            marks.insert(0, f"{seeds - len(group)} of {seeds} seeds failed or unfinished")
        summary = (len(group), *_mean_with_interval([row["win_rate"] for row in group]), "; ".join(marks))
        for row in group:
            row.update(zip(_OVER_SEEDS, summary, strict=True))


def _mean_with_interval(rates: Sequence[float]) -> tuple[float, float | None, float | None]:
    """Student's interval. One seed says nothing of the spread between seeds."""
    count, mean = len(rates), statistics.fmean(rates)
    if count == 1:
        return mean, None, None
    reach = float(stdtrit(count - 1, 0.975)) * statistics.stdev(rates) / count**0.5
    return mean, max(mean - reach, 0.0), min(mean + reach, 1.0)
