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
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.llm.names import as_begun, identity, is_llm
from guesszoo_evaluation.behaviour import Behaviour
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.inputs import FilesUsed, merged
from guesszoo_evaluation.tournaments.migration import migrate_plan
from guesszoo_evaluation.tournaments.plan import Plan, Prepared
from guesszoo_evaluation.tournaments.playing import Results

VERSION = 3  # of the plan and the jobs' files together
PLAN, STANDINGS, GAMES, REPORT = "tournament.json", "standings.json", "games.csv", "report.html"
INPUTS, JOBS = "inputs", "jobs"
_EXTRAS = "extras/"


def begin(folder: Path, prepared: Prepared) -> Plan:
    """Save the plan; or, to resume, check it against the saved one and return that."""
    plan = prepared.plan
    if (folder / PLAN).exists():
        plan = _resumed(folder, prepared)
    else:
        write_versioned(folder / PLAN, "tournament", VERSION, plan.model_dump(mode="json"))
    for name, content in prepared.bundle.files.items():
        write_atomic(folder / INPUTS / name, content)
    return plan


def _resumed(folder: Path, prepared: Prepared) -> Plan:
    saved, fresh = read_plan(folder), prepared.plan
    jobs = filter(None, (read_results(folder, saved, index) for index in range(saved.jobs)))
    before = merged(FilesUsed(saved.inputs, prepared.code.outputs), *(job.files_used for job in jobs))
    files = (_contents(saved) | before.inputs, _contents(fresh) | fresh.inputs)
    refuse_changes(folder, (_settings(saved), _settings(fresh)), files)
    members, given = [], [agent for agents in fresh.config.entrants.values() for agent in agents]
    for old, new, name in zip(saved.members, fresh.members, given, strict=True):
        agent = as_begun(name, old.agent) if is_llm(name) else old.agent  # a model's budget and the like may change
        facts = {"unfinished": old.unfinished or new.unfinished, "played": new.played}  # older plans lack them
        members.append(old.model_copy(update={"agent": agent, **facts}))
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
    content = read_versioned(folder / PLAN, "tournament", VERSION)
    del content["format"]
    if content.pop("version") < VERSION:
        try:
            content = migrate_plan(content)
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{plain(folder / PLAN)}: damaged: {plain(error)}") from None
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
    failures = {
        f"whether {identity(name)} starts": not member.trial.failure
        for name, member in zip(plan.member_names, plan.members, strict=True)
        if member.trial
    }
    config = plan.config.model_dump(mode="json")
    return {**config, "entrants": entrants, "the order of the entrants": order, **failures}


def _contents(plan: Plan) -> dict[str, Any]:
    """Something for each file that changes with it. Packed files are named by their contents."""
    contents = game_class(plan.config.game).named_files(plan.options)
    for name, member in zip(plan.member_names, plan.members, strict=True):
        own = member.trial.source if member.trial else split_name(member.agent)[0]
        contents.setdefault(f"entrant {identity(name)}", []).append(own)
    return contents


def _job_file(folder: Path, index: int) -> Path:
    return folder / JOBS / f"{index:06}.npz"


def save_results(folder: Path, index: int, results: Results) -> None:
    arrays = {name: value for name, value in vars(results).items() if isinstance(value, np.ndarray)}
    notes = {name: value for name, value in vars(results).items() if name not in (*arrays, "extras")}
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
        stored = list(results.measures or behaviour.first_measures)
        if "inputs" not in notes:  # before version 3
            stored = [behaviour.renamed_tallies.get(key, key) for key in stored]
        results.tallies = _as_measured_now(results.tallies, stored, behaviour)
        if results.tallies_by_group is not None:
            results.tallies_by_group = _as_measured_now(results.tallies_by_group, stored, behaviour)
        fits = job == index and results.shares.shape == (len(plan.job(index)), plan.seats)
    except (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return None
    return results if fits else None


def _as_measured_now(tallies: Array, stored: Sequence[str], behaviour: type[Behaviour]) -> Array:
    """A measure that came after these games were played has no cases in them."""
    keys = behaviour.tally_keys()
    now = np.zeros((*tallies.shape[:-2], len(keys), 2))
    for place, key in enumerate(keys):
        if key in stored:
            now[..., place, :] = tallies[..., stored.index(key), :]
    return now
