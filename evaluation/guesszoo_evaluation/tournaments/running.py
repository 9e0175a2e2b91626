"""Running a tournament from its config to its report."""

import contextlib
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from guesszoo.errors import InputError
from guesszoo.files.atomic import open_atomic, write_atomic, write_versioned
from guesszoo.files.changes import changed_files
from guesszoo.files.config import ConfigSource
from guesszoo.files.outputs import check_folder, check_outputs, claimed, report_file
from guesszoo.messages import plain
from guesszoo.options import flag, whole
from guesszoo_baselines.llm.runs import model_run
from guesszoo_evaluation.decisions.files import check_decisions_file
from guesszoo_evaluation.inputs import FilesUsed, merged
from guesszoo_evaluation.pages.tournament import write_game_pages
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.tournaments import folder as files
from guesszoo_evaluation.tournaments import games_csv, language_models, standings
from guesszoo_evaluation.tournaments.config import Agents, load_config
from guesszoo_evaluation.tournaments.decisions import write_decisions
from guesszoo_evaluation.tournaments.plan import Plan, Prepared, make_plan
from guesszoo_evaluation.tournaments.playing import Results, play_job
from guesszoo_evaluation.tournaments.report import render_report
from guesszoo_evaluation.tournaments.script_agents import ScriptAgents
from guesszoo_evaluation.tournaments.terminal import standings_table
from guesszoo_evaluation.transcripts import TRANSCRIPTS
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
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    *,
    overrides: Sequence[str] = (),
    entrants: Mapping[str, Agents] | None = None,
    workers: int = 1,
    ray: str | None = None,
    resume: bool = False,
    strict: bool = False,
    progress: bool = False,
    decisions: str | os.PathLike[str] | None = None,
    observations: bool = False,
) -> Tournament:
    """Play a config, preset or dict, with any further `entrants`. Without `out`, only the standings are kept.

    An entrant may be a class, function or object as well as a name. `decisions` names a .parquet or .csv file for a
    row a decision, with `observations` and masks if asked.
    """
    whole("workers", workers, 1, MAX_WORKERS)
    if resume and out is None:
        raise InputError("resume needs the folder to go on in, as out")
    check_decisions_file(decisions, flag("observations", observations))
    folder, stored = None, None
    if out is not None:
        folder = check_folder(out, "tournament", [files.PLAN], resume, may_start=True)
        own_files = (files.PLAN, files.GAMES, files.STANDINGS, files.INPUTS, files.JOBS)
        check_outputs({"decisions": decisions}, others=[folder / name for name in own_files])
        stored = files.read_plan(folder).config if (folder / files.PLAN).exists() else None
    scripts = ScriptAgents()
    checked = load_config(config, overrides, entrants, scripts.name_of, stored)
    prepared = make_plan(checked, strict, scripts.pack_all(checked), begun=stored is not None)
    with contextlib.ExitStack() as stack:
        place = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        found = hold(
            prepared,
            place,
            resume=resume,
            workers=workers,
            ray=ray,
            strict=strict,
            progress=progress,
            keep_moves=decisions is not None,
            game_pages=folder is not None,
        )
        if decisions is not None:
            write_decisions(place, decisions, observations=observations, progress=progress)
    return Tournament(found, folder)


def hold(
    prepared: Prepared,
    folder: Path,
    *,
    resume: bool,
    workers: int,
    ray: str | None,
    strict: bool = False,
    progress: bool = False,
    keep_moves: bool = False,
    game_pages: bool = False,
) -> dict[str, Any]:
    """Play whatever the folder lacks of a plan, and write its files. Returns the standings.

    `keep_moves` saves the actions of every game. With `game_pages`, the report links to a few games to watch.
    """
    _warn_of_failures(prepared.plan)
    if prepared.plan.models:
        if workers > 1 or ray is not None:  # so that `concurrency` and `budget` hold, and the key stays here
            warnings.warn("a tournament with llm plays in this process; raise its concurrency instead", stacklevel=3)
        workers, ray = 1, None
        language_models.announce(prepared.plan)
    with claimed(folder, "tournament", [files.PLAN], resume, may_start=True), model_run() as models:
        if not (folder / files.PLAN).exists():
            language_models.try_models(prepared.plan)
        plan = files.begin(folder, prepared)
        models.keep_in(folder)
        if ray is not None:
            prepared.bundle.add_code(prepared.code.inputs)
        begun = Prepared(plan, prepared.bundle, prepared.code, prepared.sent)
        work = partial(play_job, begun, strict=strict, on_ray=ray is not None, keep_moves=keep_moves)
        totals, used = _play(plan, work, folder, workers, ray, progress)
        found = {"format": "guesszoo-standings", "version": standings.VERSION, **totals.standings()}
        for change in changed_files(merged(prepared.code, used).inputs, {}):
            found["notes"].append(f"A file changed while these games were played: {change}.")
            warnings.warn(found["notes"][-1], stacklevel=3)
        samples = _write_transcripts(folder, plan) if any("text" in row for row in found["standings"]) else []
        replays = write_game_pages(folder, plan, [row["name"] for row in found["standings"]]) if game_pages else []
        with report_file(folder / files.REPORT):
            write_atomic(folder / files.REPORT, render_report(found, samples, replays))
        with report_file(folder / files.STANDINGS):  # last: it marks the end
            write_versioned(folder / files.STANDINGS, "standings", standings.VERSION, found)
    return found


def _write_transcripts(folder: Path, plan: Plan) -> list[dict[str, Any]]:
    jobs = filter(None, (files.read_results(folder, plan, index) for index in range(plan.jobs)))
    return language_models.write_transcripts(folder / TRANSCRIPTS, (job.extras.get(TRANSCRIPTS, b"") for job in jobs))


def _warn_of_failures(plan: Plan) -> None:
    for name, member in zip(plan.member_names, plan.members, strict=True):
        if member.trial and member.trial.failure:
            message = f"{plain(name)} cannot start, and will forfeit every move: {member.trial.failure}"
            warnings.warn(message, stacklevel=4)


def _warn_of_faults(plan: Plan, results: Results, told: set[tuple[int, str]]) -> None:
    """Once for each entrant and kind, as soon as a job shows it."""
    for entry in (*results.faults, *results.clipped):
        member, kind = plan.members[entry["member"]], entry.get("kind", "clipped")
        if (member.entrant, kind) in told or (member.trial and member.trial.failure):
            continue
        told.add((member.entrant, kind))
        name = plan.member_names[entry["member"]]
        forfeit = f"In game {entry['first_game']}, {plain(name)} forfeited a move ({kind}): {entry['message']}"
        warnings.warn(standings.clipping_note(name, entry) if kind == "clipped" else forfeit, stacklevel=5)


def _play(
    plan: Plan, work: Callable[[int], Results], folder: Path, workers: int, ray: str | None, progress: bool
) -> tuple[standings.Totals, FilesUsed]:
    """Jobs are saved in the order that they end, and added up from the disk in the order of their games."""
    saved = {index for index in range(plan.jobs) if files.read_results(folder, plan, index)}
    missing = [index for index in range(plan.jobs) if index not in saved]
    totals, done = standings.Totals(plan), sum(len(plan.job(index)) for index in saved)
    told: set[tuple[int, str]] = set()
    used = FilesUsed({}, [])
    with (
        report_file(folder / files.GAMES),
        open_atomic(folder / files.GAMES, text=True) as table,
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
                _warn_of_faults(plan, arrived, told)
            if (results := files.read_results(folder, plan, index)) is None:
                raise InputError(f"{plain(folder)}: the results of job {index} have gone; run again with --resume")
            schedule = plan.schedule(plan.job(index))
            totals.add(schedule, results)
            used = merged(used, results.files_used)
            table.write(games_csv.rows(plan, plan.job(index), schedule, results))
    return totals, used
