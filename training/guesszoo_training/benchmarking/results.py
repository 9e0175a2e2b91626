"""What a benchmark found, with the marks that belong beside each figure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from guesszoo_baselines.scenario import Suite
from guesszoo_evaluation.intervals import Interval
from guesszoo_evaluation.results import BULKY, Result
from guesszoo_training.benchmarking.estimates import Tally, interquartile_mean, mean_score, paired_lead
from guesszoo_training.benchmarking.scoring import Scores

Seed = int | None  # None for an agent that was not trained here

_PARTIAL = "partial: "


@dataclass(frozen=True, kw_only=True)
class Mean(Result):
    """Over seeds and some scenarios. A seed that failed has None, and so has the mean if all did."""

    name: str
    win_rate: float | None
    ci95: Interval | None
    by_seed: list[float | None]
    marks: list[str]


@dataclass(frozen=True, kw_only=True)
class ScenarioMean(Mean):
    test: bool  # a test scenario, on which the method did not train
    trained_on: bool


@dataclass(frozen=True, kw_only=True)
class MethodResult(Mean):
    complete: bool  # every seed played the whole suite
    iqm: float | None
    test_summary: Mean | None  # over the test scenarios on which it did not train
    scenarios: list[ScenarioMean]
    skipped: dict[str, str]  # by scenario, why it cannot play there
    trained_on: list[str]
    seeds: list[int]  # of training; none for an agent
    failed: dict[str, str]  # by seed, the error
    track: str | None
    played: list[str]  # how its networks chose their actions
    text: dict[str, Any] | None  # the counts of a text agent's replies and tokens
    source: str  # the config's file or preset, or the agent's versioned name
    steps: int | None = None  # of training, for one seed and all its table sizes
    runs: list[str] = field(default_factory=list)  # each seed's agent, from the benchmark's folder
    config: dict[str, Any] | None = None
    tally: Tally = field(repr=False, compare=False, metadata=BULKY)


@dataclass(frozen=True, kw_only=True)
class Lead(Result):
    method: str
    over: str
    lead: float
    ci95: Interval
    marks: list[str]


@dataclass(frozen=True, kw_only=True)
class Benchmark(Result):
    game: str
    version: int  # of the suite
    games: int  # in each scenario
    seed: int  # of the deals
    methods: list[MethodResult]
    leads: list[Lead]  # of each method over each later one
    references: list[MethodResult]
    command: str
    versions: dict[str, str]
    folder: Path = field(compare=False, metadata=BULKY)

    def __getitem__(self, name: str) -> MethodResult:
        return {method.name: method for method in self.methods}[name]


def summarise(name: str, source: str, outcomes: Iterable[tuple[Seed, Scores | str]], suite: Suite) -> MethodResult:
    """`outcomes` has each seed's scores, or else the error with which it failed."""
    tally, seeds = Tally(), []
    played: dict[Seed, Scores] = {}
    failed: dict[Seed, str] = {}
    for seed, outcome in outcomes:
        seeds.append(seed)
        if isinstance(outcome, str):
            failed[seed] = outcome
        else:
            tally.add_seed(outcome.by_deal)
            outcome.by_deal.clear()
            played[seed] = outcome
    of_seeds = [f"seed {seed} {'diverged' if 'diverged' in error else 'failed'}" for seed, error in failed.items()]
    if len(played) == 1 and None not in played:
        of_seeds.append("one seed, so the interval covers the deals alone")

    def mean(scenarios: Sequence[str], marks: Mapping[Seed, Sequence[str]], *more: str) -> dict[str, Any]:
        win_rate, ci95 = mean_score(tally, scenarios) if scenarios else (None, None)
        by_seed = dict(zip(played, tally.by_seed(scenarios).tolist(), strict=True)) if scenarios else {}
        all_marks = [*of_seeds, *more, *_merged(marks)]
        return {"win_rate": win_rate, "ci95": ci95, "by_seed": list(map(by_seed.get, seeds)), "marks": all_marks}

    names = [scenario.name for scenario in suite.scenarios if tally.has(scenario.name)]
    trained_on = [each for each in names if any(each in scores.trained_on for scores in played.values())]
    all_tests = [scenario.name for scenario in suite.scenarios if scenario.test]
    tests = [each for each in all_tests if each in names and each not in trained_on]
    spoilt = [f"{each} is a test scenario that it trained on" for each in all_tests if each in trained_on]
    test_marks = {seed: scores.test_marks for seed, scores in played.items()}
    return MethodResult(
        name=name,
        **mean(
            names, {seed: scores.marks for seed, scores in played.items()}, *_partial(names, suite.scenarios), *spoilt
        ),
        complete=len(names) == len(suite.scenarios) and not failed,
        iqm=interquartile_mean(tally, names) if names else None,
        test_summary=Mean(name="test mean", **mean(tests, test_marks, *_partial(tests, all_tests))) if tests else None,
        scenarios=[
            ScenarioMean(
                name=each,
                **mean([each], {seed: scores.scenario_marks[each] for seed, scores in played.items()}),
                test=each in tests,
                trained_on=each in trained_on,
            )
            for each in names
        ],
        skipped={each: why for scores in played.values() for each, why in scores.skipped.items()},
        trained_on=trained_on,
        seeds=[seed for seed in seeds if seed is not None],
        failed={str(seed): error for seed, error in failed.items()},
        track=next((scores.track for scores in played.values()), None),
        played=sorted({scores.played for scores in played.values() if scores.played}),
        text=next((scores.text for scores in played.values()), None),
        source=source,
        tally=tally,
    )


def lead_of(first: MethodResult, second: MethodResult, suite: Suite) -> Lead | None:
    """Over the scenarios that both played, if there are any."""
    names = [each.name for each in suite.scenarios if first.tally.has(each.name) and second.tally.has(each.name)]
    if not names:
        return None
    marks = _partial(names, suite.scenarios) + ["on different tracks"] * (first.track != second.track)
    for method in (first, second):
        marks += [f"{method.name}: {mark}" for mark in method.marks if not mark.startswith(_PARTIAL)]
    lead, ci95 = paired_lead(first.tally, second.tally, names)
    return Lead(method=first.name, over=second.name, lead=lead, ci95=ci95, marks=marks)


def _partial(played: Sequence[str], whole: Sequence[Any]) -> list[str]:
    return [f"{_PARTIAL}{len(played)} of {len(whole)} scenarios"] * (0 < len(played) < len(whole))


def _merged(by_seed: Mapping[Seed, Sequence[str]]) -> list[str]:
    """A mark that all seeds have is given once. Any other names its seed."""
    marks = []
    for seed, own in by_seed.items():
        marks += [mark if all(mark in other for other in by_seed.values()) else f"seed {seed}: {mark}" for mark in own]
    return list(dict.fromkeys(marks))
