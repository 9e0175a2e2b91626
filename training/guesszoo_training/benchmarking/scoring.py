"""Playing the suite. Each agent's scores are saved deal by deal, for a later benchmark in the same folder."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.arrays import read_arrays, write_arrays
from guesszoo.files.changes import changed_files
from guesszoo_baselines.factory import AgentLike, split_name
from guesszoo_baselines.games import find_scenario
from guesszoo_baselines.llm.names import identity
from guesszoo_evaluation.inputs import (
    StablePickler,
    checkpoint_of,
    code_used,
    data_fingerprints,
    files_used,
    game_code_used,
)
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.scenarios import play_scenario, run_scenarios
from guesszoo_evaluation.transcripts import total_usage
from guesszoo_evaluation.workers.file_bundle import FileBundle, locate
from guesszoo_evaluation.workers.jobs import run_jobs

_KIND, _VERSION = "benchmark-scores", 1


class Deals(NamedTuple):
    """The games that every agent of a benchmark plays."""

    game: str
    version: int  # of the suite
    games: int  # in each scenario
    seed: int


@dataclass(frozen=True)
class Scores:
    """One agent's way through the suite."""

    by_deal: dict[str, Array]  # by scenario
    scenario_marks: dict[str, list[str]]
    marks: list[str]  # of the mean
    test_marks: list[str]  # of the test scenarios' mean
    trained_on: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    track: str | None = None
    played: str | None = None
    text: dict[str, Any] | None = None  # the counts of a text agent's replies and tokens
    code: dict[str, str] = field(default_factory=dict)  # the fingerprints of the user's files, once it had played

    def marked(self, marks: Sequence[str]) -> Self:
        """With these marks beside every figure."""
        by_scenario = {name: [*marks, *own] for name, own in self.scenario_marks.items()}
        return replace(
            self, scenario_marks=by_scenario, marks=[*marks, *self.marks], test_marks=[*marks, *self.test_marks]
        )

    def write(self, file: Path) -> None:
        header = dict(vars(self))
        write_arrays(file, _KIND, _VERSION, header, header.pop("by_deal"))

    @classmethod
    def read(cls, file: Path) -> Self:
        header, by_deal = read_arrays(file, _KIND, _VERSION)
        return cls(by_deal, **{key: value for key, value in header.items() if key not in ("format", "version")})


class Job(NamedTuple):
    agent: AgentLike | dict[str, str]  # a reference names an agent for each scenario
    may_fail: bool = False  # a seed whose network cannot play is reported, and stops no other
    marks: Sequence[str] = ()  # of its training
    bundle: FileBundle | None = None  # for a worker that may share no disk with us


def scores_file(agent: AgentLike | dict[str, str], deals: Deals, folder: Path) -> Path:
    """It is named by what decides the scores. A network counts by its contents, so that the folder may move."""
    if isinstance(agent, dict):
        who: Any = agent
    elif not isinstance(agent, str):
        who = os.urandom(16).hex()  # what cannot be pickled cannot be recognised, and plays again
        with contextlib.suppress(Exception):
            who = StablePickler().fingerprint(agent)
    elif checkpoint_of(agent, deals.game):
        who = [list(data_fingerprints(deals.game, {}, [agent]).values()), split_name(agent)[1]]
    else:
        who = identity(agent)
    return folder / "scores" / f"{hashlib.sha256(json.dumps([deals, who]).encode()).hexdigest()[:24]}.safetensors"


def play_all(
    jobs: Mapping[Path, Job], deals: Deals, workers: int, ray: str | None, advance: Callable[[int], None]
) -> dict[Path, str]:
    """Write each of these files that is missing or out of date. Returns the errors of the jobs that may fail."""
    waiting = [file for file, job in jobs.items() if not _is_current(file, job, deals.game)]
    advance(len(jobs) - len(waiting))
    sent = [jobs[file] if ray is None else _packed(jobs[file], deals.game) for file in waiting]
    errors = {}
    with contextlib.closing(run_jobs(partial(_play_job, deals), sent, workers, ray)) as results:
        for index, result in results:
            if isinstance(result, Scores):
                result.write(waiting[index])
            else:
                errors[waiting[index]] = result
            advance(1)
    return errors


def _code_of(agent: Any, game: str) -> dict[str, str]:
    found = game_code_used(game).inputs
    if isinstance(agent, str | dict):
        return found | (code_used(agent).inputs if isinstance(agent, str) and agent.startswith("python:") else {})
    pickler = StablePickler()
    with contextlib.suppress(Exception):
        pickler.fingerprint(agent)
    return found | files_used(pickler.modules).inputs


def _is_current(file: Path, job: Job, game: str) -> bool:
    try:
        before = Scores.read(file).code
    except InputError:  # it is missing or damaged
        return False
    return not any(changed_files(before, _code_of(job.agent, game)))


def _packed(job: Job, game: str) -> Job:
    agent, bundle = job.agent, FileBundle()
    bundle.add_code(_code_of(agent, game))
    if isinstance(agent, str) and (network := checkpoint_of(agent, game)):
        agent = bundle.add_file(network) + agent.removeprefix(split_name(agent)[0])
    return job._replace(agent=agent, bundle=bundle)


def _play_job(deals: Deals, job: Job) -> Scores | str:
    with job.bundle.unpacked() if job.bundle else contextlib.nullcontext() as place:
        agent = locate(job.agent, place) if place and isinstance(job.agent, str) else job.agent
        try:
            scores = _play_reference(agent, deals) if isinstance(agent, dict) else _play_agent(agent, deals)
        except InputError as error:
            if not job.may_fail:
                raise
            return str(error)
        return replace(scores, code=_code_of(agent, deals.game))


def _play_agent(agent: AgentLike, deals: Deals) -> Scores:
    result = run_scenarios(agent, deals.game, deals.games, deals.seed, references=False, version=deals.version)
    return Scores(
        by_deal={score.name: score.evaluations[0].scores for score in result.scenarios},
        scenario_marks={score.name: score.marks for score in result.scenarios},
        marks=result.summary.marks,
        test_marks=result.test_summary.marks if result.test_summary else [],
        trained_on=[score.name for score in result.scenarios if score.trained_on],
        skipped=result.skipped,
        track=result.track,
        played=result.played,
        text=total_usage(texts) if (texts := [score.text for score in result.scenarios if score.text]) else None,
    )


def _play_reference(agents: Mapping[str, str], deals: Deals) -> Scores:
    scenarios = {name: find_scenario(deals.game, name) for name in agents}
    played = {
        name: play_scenario(agent, deals.game, scenarios[name], deals.games, deals.seed)
        for name, agent in agents.items()
    }

    def marks(names: Sequence[str]) -> list[str]:
        return list_marks(truncated=sum(played[name].truncated for name in names))

    return Scores(
        by_deal={name: result.scores for name, result in played.items()},
        scenario_marks={name: result.marks for name, result in played.items()},
        marks=marks(list(played)),
        test_marks=marks([name for name in played if scenarios[name].test]),
    )
