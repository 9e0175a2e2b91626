"""One agent through a game's suite of scenarios, beside each scenario's reference agents."""

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo.registry import game_class, known_game
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import carried_by
from guesszoo_baselines.games import SUITES, find_scenario
from guesszoo_baselines.llm.names import is_llm
from guesszoo_baselines.scenario import Scenario
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import served_view
from guesszoo_evaluation.evaluation import MAX_GAMES, AgentOrName, Evaluation, evaluate, paired_difference
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.transcripts import announce_requests, typical_moves

DEFAULT_GAMES = 6000  # in each scenario
_MODEL_GAMES = 48  # for `llm`, whose every move is paid for
Interval = tuple[float, float]


@dataclass(frozen=True)
class Reference:
    """How a reference agent did on the same deals, and how far ahead of it the agent under test is."""

    agent: str | None  # None in a mean over different agents
    win_rate: float
    ci95: Interval
    lead: float
    lead_ci95: Interval


@dataclass(frozen=True)
class Score:
    win_rate: float
    ci95: Interval
    references: dict[str, Reference]
    games: int


@dataclass(frozen=True)
class ScenarioScore(Score):
    name: str
    test: bool
    num_players: int
    truncated: int  # games
    illegal: int  # the agent's masked-out actions
    text: dict[str, int] | None = None  # as in `Evaluation`


@dataclass(frozen=True)
class SuiteResult:
    """The summaries are plain means over the scenarios played. Only a `complete` one compares with others'."""

    game: str
    version: int  # of the suite
    seed: int
    complete: bool
    summary: Score
    test_summary: Score | None  # over the test scenarios alone
    scenarios: list[ScenarioScore]
    skipped: dict[str, str]  # by scenario, why the agent cannot play it

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def run_scenarios(
    agent: str | os.PathLike[str],
    game: str,
    games: int | None = None,
    seed: int = 0,
    only: Sequence[str] = (),
    progress: bool = False,
    references: bool = True,
) -> SuiteResult:
    """Play `games` games in each scenario of the suite, or of `only`, that the agent fits.

    The agent is named as for `make_agent`. It is told a scenario's rules, but not whom it meets or what they know.
    By default it plays 6,000 games in each, and `llm` 48. Without `references`, only the agent plays.
    """
    suite, seed = SUITES[known_game(game)], read_seed(seed)
    if games is None:
        games = _MODEL_GAMES if is_llm(agent) else DEFAULT_GAMES
    whole("games", games, 1, MAX_GAMES)
    if not suite:
        raise InputError(f"{game} declares no scenarios")
    if not isinstance(agent, str | os.PathLike):
        raise InputError("the agent is built anew for each table size, so give its name, such as python:module:factory")
    if carried := carried_by(agent):
        raise InputError(f"each scenario sets the agent's {next(iter(carried))}, so leave that out of its name")
    wanted = [find_scenario(game, name) for name in dict.fromkeys([only] if isinstance(only, str) else only)] or suite
    seated, skipped = _seat(agent, game, wanted, seed)
    if progress and is_llm(agent):
        moves = sum(typical_moves(game_class(game)(**_told(game, each)), built) for each, built in seated)
        announce_requests([(seated[0][1], games * moves)])
    scores = []
    with progress_bar(f"{game}: scenarios", len(seated), progress) as advance:
        for scenario, built in seated:
            scores.append(
                _score(built, game, scenario if references else replace(scenario, references={}), games, seed)
            )
            advance(1)
    tests, version = [score for score in scores if score.test], max(scenario.version for scenario in suite)
    return SuiteResult(
        game, version, seed, len(scores) == len(suite), _mean(scores), _mean(tests) if tests else None, scores, skipped
    )


def play_scenario(agent: AgentOrName, game: str, scenario: Scenario, games: int, seed: int) -> Evaluation:
    """Each scenario has deals of its own, so that the scores of a suite are independent."""
    return evaluate(
        agent, game, scenario.num_players, scenario.rivals, games, hashed("guesszoo scenario", scenario.name, seed),
        replay_deals=BEHAVIOURS[game].replays_pay(scenario.num_players), shuffle_rivals=True,
        carried=scenario.learner, agent_options=_told(game, scenario), **scenario.options,
    )  # fmt: skip


def _told(game: str, scenario: Scenario) -> dict[str, Any]:
    """A scenario's options without those that describe its players."""
    hidden = game_class(game).carried_options
    rules = {key: value for key, value in scenario.options.items() if key not in hidden}
    return rules | {"num_players": scenario.num_players}


def _seat(
    name: str | os.PathLike[str], game: str, scenarios: Sequence[Scenario], seed: int
) -> tuple[list[tuple[Scenario, BatchAgent]], dict[str, str]]:
    """The scenarios that the agent can play, each with the agent; and why it cannot play the others."""
    kind = game_class(game)
    built: dict[str, BatchAgent] = {}  # once for each set of rules, since a user's agent may be slow to load
    seated, skipped = [], {}
    for scenario in scenarios:
        told = _told(game, scenario) | ({kind.view_option: scenario.views[0]} if scenario.views else {})
        try:
            if repr(told) not in built:
                built[repr(told)] = make_batch_agent(name, game, hashed("guesszoo agent", seed) % 2**31, **told)
            view = served_view(built[repr(told)].needs, game) or view_of(built[repr(told)], kind)
            if scenario.views and view not in scenario.views:
                allowed = " or ".join(map(repr, scenario.views))
                raise InputError(f"{plain(name)} needs the {kind.view_option} {view!r}, and here it must be {allowed}")
        except InputError as error:
            skipped[scenario.name] = str(error)
        else:
            seated.append((scenario, built[repr(told)]))
    if not seated:
        raise InputError(next(iter(skipped.values())))
    return seated, skipped


def _score(agent: BatchAgent, game: str, scenario: Scenario, games: int, seed: int) -> ScenarioScore:
    own, references = play_scenario(agent, game, scenario, games, seed), {}
    for label, name in scenario.references.items():
        other = play_scenario(name, game, scenario, games, seed)
        lead = paired_difference(own, other)
        references[label] = Reference(name, other.win_rate, other.ci95, lead.mean, lead.ci95)
    return ScenarioScore(
        own.win_rate, own.ci95, references, own.games,
        scenario.name, scenario.test, scenario.num_players, own.truncated, own.illegal, own.text,
    )  # fmt: skip


def _mean(scores: Sequence[Score]) -> Score:
    references = {}
    for label in scores[0].references:
        if len(each := [score.references[label] for score in scores if label in score.references]) == len(scores):
            references[label] = Reference(
                each[0].agent if len({one.agent for one in each}) == 1 else None,
                *_pooled([(one.win_rate, one.ci95) for one in each]),
                *_pooled([(one.lead, one.lead_ci95) for one in each]),
            )
    win_rate, ci95 = _pooled([(score.win_rate, score.ci95) for score in scores])
    return Score(win_rate, ci95, references, sum(score.games for score in scores))


def _pooled(figures: Sequence[tuple[float, Interval]]) -> tuple[float, Interval]:
    """The mean of independent figures. On each side, the reaches of their intervals add up in squares."""
    mean = fmean(value for value, _ in figures)
    below, above = (math.hypot(*(ends[side] - value for value, ends in figures)) / len(figures) for side in (0, 1))
    return mean, (mean - below, mean + above)
