"""From several methods to one table: each config trains from several seeds, and all play the suite on shared deals."""

import contextlib
import itertools
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_versioned
from guesszoo.files.changes import refuse_changes
from guesszoo.files.outputs import check_folder, claimed
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo.seeds import read_seed
from guesszoo_baselines.games import find_suite
from guesszoo_baselines.llm.seating import default_games
from guesszoo_baselines.scenario import Suite
from guesszoo_evaluation.design import MAX_GAMES
from guesszoo_evaluation.grids import MAX_RUNS
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.scenarios import MODEL_GAMES
from guesszoo_evaluation.workers.jobs import MAX_WORKERS
from guesszoo_training.benchmarking.methods import Agent, Methods, Recipe, read_methods
from guesszoo_training.benchmarking.outputs import write_outputs
from guesszoo_training.benchmarking.results import Benchmark, MethodResult, Seed, lead_of, summarise
from guesszoo_training.benchmarking.scoring import Deals, Job, Scores, play_all, scores_file
from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.run import installed_versions
from guesszoo_training.sweeps.many_runs import HookFor, Outcome, train_runs

PLAN = "benchmark.json"
_KIND, _VERSION = "benchmark", 1
_SEEDS, _GAMES = 3, 2000


class _Entry(NamedTuple):
    """A row of the table, before it has played."""

    name: str
    source: str
    by_seed: Mapping[Seed, Job | str]  # what is to play, or else the error of a run that it needs


def benchmark(
    methods: Methods,
    game: str,
    out: str | Path,
    seeds: int | None = None,
    games: int | None = None,
    *,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    version: int | None = None,
    workers: int = 1,
    ray: str | None = None,
    resume: bool = False,
    progress: bool = False,
    hook_for: HookFor | None = None,
) -> Benchmark:
    """Train each config among the `methods` from 3 `seeds`, play the suite with every method, and write the tables.

    `methods` is a list of configs and agents in any form, or a dict of them by name. Each scenario of the suite's
    `version` has `games` games, by default 2,000, whose deals `seed` names. `overrides` change every config.
    With `resume`, the runs and scores in `out` are reused, and what is left unsaid stays as it was there.
    `hook_for(run)` gives the `progress` hook of `train` for each run, in the process that trains it.
    """
    folder = check_folder(out, _KIND, [PLAN], resume).absolute()
    plan = _stored_plan(folder, game)
    suite = find_suite(game, plan.get("suite") if version is None else version)
    seeds = whole("seeds", plan.get("seeds", _SEEDS) if seeds is None else seeds, 1, MAX_RUNS)
    seed = read_seed(plan.get("seed", 0) if seed is None else seed)
    workers = whole("workers", workers, 1, MAX_WORKERS)
    chosen = read_methods(methods, game, suite, overrides, plan["methods"])
    recipes = [method for method in chosen if isinstance(method, Recipe)]
    if games is None:
        agents = [method.agent for method in chosen if isinstance(method, Agent)]
        games = min(plan.get("games", _GAMES), default_games(agents, MAX_GAMES, MODEL_GAMES))
    deals = Deals(game, suite.version, whole("games", games, 1, MAX_GAMES), seed)
    if (count := seeds * sum(len(recipe.by_size) or 1 for recipe in recipes)) > MAX_RUNS:
        raise InputError(f"this benchmark has {count:,} runs; the limit is {MAX_RUNS:,}")

    with claimed(folder, _KIND, [PLAN], resume):
        _store_plan(folder, plan["methods"], chosen, deals, seeds)
        ends = _train(recipes, seeds, folder, workers, ray, progress, hook_for)
        entries = [_entry(method, seeds, ends, folder) for method in chosen] + _references(suite)
        results = _play(entries, deals, folder, workers, ray, progress)
        own = [_described(result, method) for result, method in zip(results, chosen, strict=False)]
        found = Benchmark(
            **deals._asdict(),
            methods=own,
            leads=[lead for pair in itertools.combinations(own, 2) if (lead := lead_of(*pair, suite))],
            references=results[len(chosen) :],
            command=_command(chosen, deals, seeds, overrides),
            versions=installed_versions(),
            folder=folder,
        )
        write_outputs(found)
    return found


def _stored_plan(folder: Path, game: str) -> dict[str, Any]:
    if not (folder / PLAN).exists():
        return {"methods": {}}
    plan = read_versioned(folder / PLAN, _KIND, _VERSION)
    if not (isinstance(plan.get("methods"), dict) and all(isinstance(each, dict) for each in plan["methods"].values())):
        raise InputError(f"{plain(folder / PLAN)} is damaged: it has no table of methods")
    refuse_changes(folder, ({"game": plan.get("game")}, {"game": game}))
    return plan


def _store_plan(
    folder: Path, before: Mapping[str, Any], methods: Sequence[Agent | Recipe], deals: Deals, seeds: int
) -> None:
    """A name keeps its config for good, since its runs are reused."""
    now = {method.name: method.stored() for method in methods}
    for name, stored in before.items():
        if name in now and "config" in stored:
            old = load_config({}, stored=stored["config"]).pinned().as_data()
            advice = "Give the changed method another name, or use another --out"
            refuse_changes(folder, ({name: old}, {name: now[name].get("config")}), advice=advice)
    if left_out := [plain(name) for name in before if name not in now]:
        message = f"the new tables leave out {', '.join(left_out)}; name them too, and their saved work is reused"
        warnings.warn(message, stacklevel=3)
    plan = {"game": deals.game, "suite": deals.version, "games": deals.games, "seed": deals.seed, "seeds": seeds}
    write_versioned(folder / PLAN, _KIND, _VERSION, plan | {"methods": {**before, **now}})


def _train(
    recipes: Sequence[Recipe],
    seeds: int,
    folder: Path,
    workers: int,
    ray: str | None,
    progress: bool,
    hook_for: HookFor | None,
) -> dict[str, Outcome]:
    """By its folder, how each run ended."""
    runs: dict[str, TrainConfig] = {}
    for recipe in recipes:
        for seed in recipe.seeds(seeds):
            runs |= recipe.runs(seed)
    if not runs:
        return {}
    ends = {}
    with (
        progress_bar("training: runs", len(runs), progress) as advance,
        contextlib.closing(train_runs(runs, folder, workers, ray, hook_for)) as outcomes,
    ):
        for outcome in outcomes:
            ends[outcome.name] = outcome._replace(evaluation={})  # it stays in the run's folder
            advance(1)
    return ends


def _entry(method: Agent | Recipe, seeds: int, ends: Mapping[str, Outcome], folder: Path) -> _Entry:
    if isinstance(method, Agent):
        return _Entry(method.name, method.source, {None: Job(method.agent)})
    by_seed: dict[Seed, Job | str] = {}
    for seed in method.seeds(seeds):
        runs = [ends[name] for name in method.runs(seed)]
        job = Job(str(folder / method.folder(seed)), may_fail=True, marks=[mark for run in runs for mark in run.marks])
        by_seed[seed] = next((run.error for run in runs if run.error), job)
    return _Entry(method.name, method.source, by_seed)


def _references(suite: Suite) -> list[_Entry]:
    by_label: dict[str, dict[str, str]] = {}
    for scenario in suite.scenarios:
        for label, agent in scenario.references.items():
            by_label.setdefault(label, {})[scenario.name] = agent
    return [_Entry(label, label, {None: Job(agents)}) for label, agents in by_label.items()]


def _play(
    entries: Sequence[_Entry], deals: Deals, folder: Path, workers: int, ray: str | None, progress: bool
) -> list[MethodResult]:
    """Two names for one agent share a file, so it plays once."""
    jobs = [job for entry in entries for job in entry.by_seed.values() if isinstance(job, Job)]
    files = {id(job): scores_file(job.agent, deals, folder) for job in jobs}
    by_file = {files[id(job)]: job for job in jobs}
    with progress_bar("playing the suite: agents", len(by_file), progress) as advance:
        errors = play_all(by_file, deals, workers, ray, advance)

    def outcomes(entry: _Entry) -> Iterator[tuple[Seed, Scores | str]]:
        for seed, job in entry.by_seed.items():
            if isinstance(job, str):
                yield seed, job
            else:
                yield seed, errors.get(files[id(job)]) or Scores.read(files[id(job)]).marked(job.marks)

    suite = find_suite(deals.game, deals.version)
    return [summarise(entry.name, entry.source, outcomes(entry), suite) for entry in entries]


def _described(result: MethodResult, method: Agent | Recipe) -> MethodResult:
    if isinstance(method, Agent):
        return result
    steps = method.config.steps * (len(method.by_size) or 1)
    return replace(result, steps=steps, runs=list(map(method.folder, result.seeds)), config=method.config.as_data())


def _command(methods: Sequence[Agent | Recipe], deals: Deals, seeds: int, overrides: Sequence[str]) -> str:
    flags = {"game": deals.game, "seeds": seeds, "games": deals.games, "seed": deals.seed, "version": deals.version}
    words = [word for flag, value in flags.items() for word in (f"--{flag}", str(value))]
    words += [word for override in overrides for word in ("--set", override)]
    sources = [f"./{each.source}" if each.source.startswith("-") else each.source for each in methods]
    return shlex.join(["guesszoo", "benchmark", *sources, *words])
