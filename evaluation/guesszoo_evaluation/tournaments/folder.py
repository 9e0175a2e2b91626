"""A tournament's folder: the plan, the files it needs, and each job's results as they come."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_atomic, write_versioned
from guesszoo.files.changes import refuse_changes
from guesszoo.files.config import validate
from guesszoo.files.outputs import check_folder, remove_drafts
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.llm.names import identity, is_llm
from guesszoo_evaluation.behaviour import Measure
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.tournaments.playing import Results
from guesszoo_evaluation.workers.file_bundle import FileBundle, write_folder

VERSION = 2  # of the plan and the jobs' files together
PLAN, STANDINGS, GAMES, REPORT = "tournament.json", "standings.json", "games.csv", "report.html"
INPUTS, JOBS = "inputs", "jobs"
_EXTRAS = "extras/"


def begin(folder: Path, plan: Plan, luggage: FileBundle, resume: bool) -> Plan:
    """Save the plan; or, to resume, check it against the saved one and return that."""
    check_folder(folder, "tournament", [PLAN], resume, may_start=True)
    if not (folder / PLAN).exists():
        write_versioned(folder / PLAN, "tournament", VERSION, plan.model_dump(mode="json"))
    saved = read_plan(folder)
    refuse_changes(folder, (_settings(saved), _settings(plan)), (_contents(saved), _contents(plan)))
    write_folder(folder / INPUTS, luggage.files)
    remove_drafts(folder / JOBS)
    # A model's budget and the like may have changed.
    members = [new if is_llm(new.agent) else old for old, new in zip(saved.members, plan.members, strict=True)]
    return saved.model_copy(update={"members": members})


def find_folder(tournament: str | os.PathLike[str]) -> Path:
    """From the folder itself, or its games.csv."""
    path = Path(tournament).expanduser()
    folder = path if path.is_dir() else path.parent
    if not path.exists():
        raise InputError(f"{plain(path)}: no such file or folder")
    if not (folder / PLAN).exists():
        raise InputError(f"{plain(folder)} has no {PLAN}: keep {GAMES} in the folder that the tournament wrote")
    return folder


def read_plan(folder: Path) -> Plan:
    document = read_versioned(folder / PLAN, "tournament", VERSION)
    content = {key: value for key, value in document.items() if key not in ("format", "version")}
    plan = validate(Plan, content, f"{folder / PLAN}: damaged")
    entrants = set(range(len(plan.config.entrants)))
    seated = {entrant for lineup in plan.lineups for entrant in lineup}
    if not seated == entrants == set(plan.entrant_of.tolist()) or {len(each) for each in plan.lineups} != {plan.seats}:
        raise InputError(f"{plain(folder / PLAN)}: damaged: its line-ups do not fit its entrants")
    return plan


def _settings(plan: Plan) -> dict[str, Any]:
    """Not guesszoo's version, since released agents keep their moves."""
    entrants = {identity(name): list(map(identity, agents)) for name, agents in plan.config.entrants.items()}
    order = list(map(identity, plan.config.entrants))
    return {**plan.config.model_dump(mode="json"), "entrants": entrants, "the order of the entrants": order}


def _contents(plan: Plan) -> dict[str, Any]:
    """Something for each file that changes with it. Packed files are named by their contents."""
    contents = {key: plan.options[key] for key in game_class(plan.config.game).file_options if key in plan.options}
    for name, member in zip(plan.member_names, plan.members, strict=True):
        own = member.trial.source if member.trial else split_name(member.agent)[0]
        contents.setdefault(f"entrant {identity(name)}", []).append(own)
    return contents | (plan.inputs or {})


def _job_file(folder: Path, index: int) -> Path:
    return folder / JOBS / f"{index:06}.npz"


def save_results(folder: Path, index: int, results: Results) -> None:
    arrays = {name: value for name, value in vars(results).items() if isinstance(value, np.ndarray)}
    notes = {name: value for name, value in vars(results).items() if isinstance(value, list)}
    arrays["moves"], file = _narrowed(results.moves), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:  # NumPy's own level is slow
        archive.writestr("notes.json", json.dumps({"job": index, **notes}))
        for name, content in results.extras.items():
            archive.writestr(_EXTRAS + name, content)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    write_atomic(_job_file(folder, index), file.getvalue())


def _narrowed(moves: Array) -> Array:
    """The same numbers in fewer bytes, since packing them would otherwise take about as long as playing them."""
    with np.errstate(all="ignore"):
        forms = (moves.astype(dtype) for dtype in (np.uint8, np.float32))
        return next((form for form in forms if np.array_equal(form, moves)), moves)


def read_results(folder: Path, plan: Plan, index: int) -> Results | None:
    """None if the job's file is missing or damaged: it is then played again."""
    behaviour = BEHAVIOURS[plan.config.game]
    try:
        with zipfile.ZipFile(_job_file(folder, index)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        notes = json.loads(files.pop("notes.json"))
        extras = {name.removeprefix(_EXTRAS): files.pop(name) for name in list(files) if name.startswith(_EXTRAS)}
        arrays = {name[:-4]: np.load(io.BytesIO(content), allow_pickle=False) for name, content in files.items()}
        job = notes.pop("job")
        results = Results(**arrays, **notes, extras=extras)
        results.moves = results.moves.astype(np.float64, copy=False)
        stored = results.measures or behaviour.first_measures
        results.tallies = _as_measured_now(results.tallies, stored, behaviour.measures)
        if results.tallies_by_group is not None:
            results.tallies_by_group = _as_measured_now(results.tallies_by_group, stored, behaviour.measures)
        fits = job == index and results.shares.shape == (len(plan.job(index)), plan.seats)
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
    return results if fits else None


def _as_measured_now(tallies: Array, stored: Sequence[str], measures: Sequence[Measure]) -> Array:
    """A measure that came after these games were played has no cases in them."""
    now = np.zeros((*tallies.shape[:-2], len(measures), 2))
    for place, measure in enumerate(measures):
        if measure.key in stored:
            now[..., place, :] = tallies[..., stored.index(measure.key), :]
    return now
