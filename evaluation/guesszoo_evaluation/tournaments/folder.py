"""A tournament's folder: the plan, the files it needs, and each job's results as they come."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_atomic, write_versioned
from guesszoo.files.config import validate
from guesszoo.messages import plain, quoted
from guesszoo.registry import game_class
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.tournaments.playing import Results
from guesszoo_evaluation.workers.file_bundle import FileBundle, write_folder

VERSION = 1  # of the plan and the jobs' files together
PLAN, STANDINGS, GAMES, REPORT = "tournament.json", "standings.json", "games.csv", "report.html"
INPUTS, JOBS = "inputs", "jobs"


def begin(folder: Path, plan: Plan, luggage: FileBundle, resume: bool) -> Plan:
    """Save the plan; or, to resume, check it against the saved one and return that."""
    if not (folder / PLAN).exists():
        if found := [name for name in (STANDINGS, GAMES, REPORT, JOBS) if (folder / name).exists()]:
            raise InputError(f"{plain(folder)} holds {found[0]} but no {PLAN} to resume from; choose another --out")
        write_versioned(folder / PLAN, "tournament", VERSION, plan.model_dump(mode="json"))
    elif not resume:
        raise InputError(f"{plain(folder)} already holds a tournament: pass --resume to go on, or another --out")
    saved = read_plan(folder)
    if changes := list(_changes(_identity(saved), _identity(plan), "")):
        raise InputError(f"cannot resume {plain(folder)}, since the config has changed: {'; '.join(changes[:5])}")
    write_folder(folder / INPUTS, luggage.files)
    for draft in (*folder.glob(".*.tmp"), *(folder / JOBS).glob(".*.tmp")):  # left by a kill in mid-write
        draft.unlink()
    return saved


def read_plan(folder: Path) -> Plan:
    document = read_versioned(folder / PLAN, "tournament", VERSION)
    content = {key: value for key, value in document.items() if key not in ("format", "version")}
    plan = validate(Plan, content, f"{folder / PLAN}: damaged")
    entrants = set(range(len(plan.config.entrants)))
    seated = {entrant for lineup in plan.lineups for entrant in lineup}
    if not seated == entrants == set(plan.entrant_of.tolist()) or {len(each) for each in plan.lineups} != {plan.seats}:
        raise InputError(f"{plain(folder / PLAN)}: damaged: its line-ups do not fit its entrants")
    return plan


def _identity(plan: Plan) -> dict[str, Any]:
    """All that decides the games; not guesszoo's version, since released agents keep their moves.

    Packed files are named by their contents.
    """
    names = list(plan.config.entrants)
    files = game_class(plan.config.game).file_options
    contents = [[each.agent, each.trial.source if each.trial else ""] for each in plan.members]
    return {
        **plan.config.model_dump(mode="json"),
        "the entrants, in order": names,
        "the contents of": {
            **{key: value for key, value in plan.options.items() if key in files},
            **{
                f"entrant {name}": [contents[member] for member in np.flatnonzero(plan.entrant_of == entrant)]
                for entrant, name in enumerate(names)
            },
        },
    }


def _changes(old: Any, new: Any, key: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            joint = " " if " " in key else "."
            yield from _changes(old.get(name), new.get(name), f"{key}{joint}{name}" if key else name)
    elif old != new:
        by_hash = key.startswith("the contents of")
        yield f"{plain(key)} differ" if by_hash else f"{plain(key)} was {quoted(old)} and is now {quoted(new)}"


def _job_file(folder: Path, index: int) -> Path:
    return folder / JOBS / f"{index:06}.npz"


def save_results(folder: Path, index: int, results: Results) -> None:
    arrays = dict(vars(results))
    notes = json.dumps({"job": index, "views": arrays.pop("views"), "faults": arrays.pop("faults")})
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:  # NumPy's own level is slow
        archive.writestr("notes.json", notes)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    write_atomic(_job_file(folder, index), file.getvalue())


def read_results(folder: Path, plan: Plan, index: int) -> Results | None:
    """None if the job's file is missing or damaged: it is then played again."""
    try:
        with zipfile.ZipFile(_job_file(folder, index)) as archive:
            notes = json.loads(archive.read("notes.json"))
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name[:-4]: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names}
        results = Results(**arrays, views=notes["views"], faults=notes["faults"])
        fits = notes["job"] == index and results.shares.shape == (len(plan.job(index)), plan.seats)
    except (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
    return results if fits else None
