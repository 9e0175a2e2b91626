"""report.html of a benchmark: one page with no script, and nothing to fetch."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tomli_w

from guesszoo.compiled.jit import Array
from guesszoo.errors import require
from guesszoo.registry import game_title
from guesszoo_baselines.games import find_suite
from guesszoo_evaluation.tournaments.report import Axis, report_pages
from guesszoo_training.benchmarking.results import Benchmark, MethodResult
from guesszoo_training.run import LOGS

_FIGURE = "rollout/win_rate"
_POINTS = 40  # on a curve


class Curve(NamedTuple):
    """A method's win rate in training, averaged over its table sizes."""

    steps: Array
    by_seed: Array  # a row for each seed


def render_report(found: Benchmark) -> str:
    everyone = [*found.methods, *found.references]
    curves = {method.name: _curve(method, found.folder) for method in found.methods if method.seeds}
    drawn = [curve for curve in curves.values() if curve]
    rates = [rate for method in everyone for rate in (*(method.ci95 or ()), *method.by_seed) if rate is not None]
    ends = [0.0, *(end for lead in found.leads for end in lead.ci95)]
    heights = [float(end(curve.by_seed)) for curve in drawn for end in (np.min, np.max)]
    pages = report_pages(Path(__file__).parent)
    pages.filters |= {"toml": tomli_w.dumps}
    return pages.get_template("benchmark.html").render(
        found=found,
        title=game_title(found.game),
        scenarios=find_suite(found.game, found.version).scenarios,
        rate_axis=_rate_axis(rates),
        lead_axis=Axis(min(ends), max(ends)),
        curve_axis=_rate_axis(heights),
        curves=curves,
        shapes=_shapes,
    )


def _rate_axis(rates: Sequence[float]) -> Axis:
    """An `Axis` leaves room around its values, but there is no win rate below 0."""
    high = max(rates, default=1)
    return Axis(max(min(rates, default=0), high / 40), high)


def _curve(method: MethodResult, folder: Path) -> Curve | None:
    """Of the seeds that finished. Each point is the mean of what was logged around that step."""
    finished = [run for seed, run in zip(method.seeds, method.runs, strict=True) if str(seed) not in method.failed]
    logged = [[_read_log(logs) for logs in sorted((folder / run).rglob(LOGS))] for run in finished]
    logs = [log for by_size in logged for log in by_size]
    if not (logged and all(logged) and all(len(log) for log in logs)):
        return None
    first, last = max(log[0, 0] for log in logs), max(log[-1, 0] for log in logs)
    steps = np.linspace(first, last, _POINTS)
    return Curve(steps, np.array([np.mean([np.interp(steps, *log.T) for log in each], axis=0) for each in logged]))


def _read_log(logs: Path) -> Array:
    """Rows of a step and a win rate, averaged down to a few."""
    reader = require("tensorboard.backend.event_processing.event_accumulator", "train")
    events = reader.EventAccumulator(str(logs), size_guidance={"scalars": 0}).Reload()
    found = events.Scalars(_FIGURE) if _FIGURE in events.Tags()["scalars"] else []
    rows = np.array(sorted((each.step, each.value) for each in found if np.isfinite(each.value)))
    return np.array([part.mean(axis=0) for part in np.array_split(rows, _POINTS) if len(part)])


def _shapes(curve: Curve, axis: Axis, steps: int) -> tuple[str, str]:
    """The points of the mean's line and of the band from the worst seed to the best, in a square of 100."""

    def points(rates: Array) -> list[str]:
        heights = 100 * (axis.high - rates) / (axis.high - axis.low)
        across = 100 * curve.steps / max(steps, curve.steps[-1], 1)
        return [f"{x:.2f},{y:.2f}" for x, y in zip(across, heights, strict=True)]

    band = points(curve.by_seed.min(axis=0)) + points(curve.by_seed.max(axis=0))[::-1]
    return " ".join(points(curve.by_seed.mean(axis=0))), " ".join(band)
