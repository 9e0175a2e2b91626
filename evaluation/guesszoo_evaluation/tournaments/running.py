"""Running a tournament from its config to its report."""

import contextlib
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic, write_versioned
from guesszoo.files.lock import locked
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.tournaments import folder as files
from guesszoo_evaluation.tournaments import games_csv, standings
from guesszoo_evaluation.tournaments.config import Agents, load_config
from guesszoo_evaluation.tournaments.plan import Plan, make_plan
from guesszoo_evaluation.tournaments.playing import play_job
from guesszoo_evaluation.tournaments.report import render_report
from guesszoo_evaluation.tournaments.terminal import standings_table
from guesszoo_evaluation.workers.file_bundle import FileBundle
from guesszoo_evaluation.workers.jobs import MAX_WORKERS, run_jobs


@dataclass(frozen=True)
class Tournament:
    standings: dict[str, Any]  # as in standings.json
    folder: Path | None

    @property
    def report(self) -> Path | None:
        return self.folder and self.folder / files.REPORT

    def table(self) -> RenderableType:
        """The standings, for `rich.print`."""
        return standings_table(self.standings)


def run_tournament(
    config: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    overrides: Sequence[str] = (),
    entrants: Mapping[str, Agents] | None = None,
    workers: int = 1,
    ray: str | None = None,
    resume: bool = False,
    strict: bool = False,
    progress: bool = False,
) -> Tournament:
    """Play a config, preset or dict, with any further `entrants`. Without `out`, only the standings are kept."""
    whole("workers", workers, 1, MAX_WORKERS)
    if resume and out is None:
        raise InputError("resume needs the folder to go on in, as out")
    fresh, bundle = make_plan(load_config(config, overrides, entrants), strict)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        stack.enter_context(locked(folder))
        plan = files.begin(folder, fresh, bundle, resume)
        if ray is not None:
            bundle.pack_games()
        for member in fresh.members if ray is not None else ():
            for module in member.trial.modules if member.trial else ():
                bundle.pack_module(module)
        found = _play(plan, bundle, folder, workers, ray, strict, progress).standings()
        write_atomic(folder / files.REPORT, render_report(found))
        write_versioned(folder / files.STANDINGS, "standings", standings.VERSION, found)  # last: it marks the end
    head = {"format": "guesszoo-standings", "version": standings.VERSION}
    return Tournament(head | found, None if out is None else folder)


def _play(
    plan: Plan, bundle: FileBundle, folder: Path, workers: int, ray: str | None, strict: bool, progress: bool
) -> standings.Totals:
    """Jobs are saved in the order that they end, and added up from the disk in the order of their games."""
    saved = {index for index in range(plan.jobs) if files.read_results(folder, plan, index)}
    missing = [index for index in range(plan.jobs) if index not in saved]
    totals, done = standings.Totals(plan), sum(len(plan.job(index)) for index in saved)
    work = partial(play_job, plan, bundle, strict, ray is not None)
    with (
        (folder / files.GAMES).open("w", encoding="utf-8", newline="") as table,
        progress_bar(f"{plan.config.game}: games", plan.games, progress, done) as advance,
        contextlib.closing(run_jobs(work, missing, workers, ray)) as coming,
    ):
        table.write(games_csv.header(plan))
        for index in range(plan.jobs):
            while index not in saved:
                place, arrived = next(coming)
                files.save_results(folder, missing[place], arrived)
                saved.add(missing[place])
                advance(len(arrived.shares))
            if (results := files.read_results(folder, plan, index)) is None:
                raise InputError(f"{plain(folder)}: the results of job {index} have gone; run again with --resume")
            schedule = plan.schedule(plan.job(index))
            totals.add(schedule, results)
            table.write(games_csv.rows(plan, plan.job(index), schedule, results))
            table.flush()
    return totals
