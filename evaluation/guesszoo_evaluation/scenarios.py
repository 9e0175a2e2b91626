"""One agent through a game's suite of scenarios, beside each scenario's reference agents."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import choice, whole
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.agent import BatchAgent, Bot
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import AgentLike, carried_by, is_built, name_of
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.games import find_scenario, find_suite
from guesszoo_baselines.llm.names import identity
from guesszoo_baselines.llm.runs import model_run
from guesszoo_baselines.llm.seating import default_games
from guesszoo_baselines.scenario import Scenario, Suite
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import served_view
from guesszoo_evaluation.design import MAX_GAMES, Match
from guesszoo_evaluation.evaluation import Evaluation, as_reference, play_match
from guesszoo_evaluation.intervals import Interval, pooled
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.results import BULKY, Reference, Result
from guesszoo_evaluation.transcripts import announce_requests, total_usage, typical_moves

DEFAULT_GAMES = 6000  # in each scenario
MODEL_GAMES = 12  # for a language model, whose every move is paid for


@dataclass(frozen=True, kw_only=True)
class Score(Result):
    win_rate: float
    ci95: Interval
    marks: list[str]
    references: dict[str, Reference]
    games: int
    evaluations: list[Evaluation] = field(repr=False, compare=False, metadata=BULKY)  # one for each scenario in it


@dataclass(frozen=True, kw_only=True)
class ScenarioScore(Score):
    name: str
    test: bool  # a test scenario, on which the agent did not train
    trained_on: bool
    num_players: int
    # The rest are as in `Evaluation`.
    truncated: int
    illegal: int
    clipped: int
    text: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class SuiteResult(Result):
    """The summaries are plain means over the scenarios played. Only a `complete` one compares with others'."""

    agent: str  # its versioned name
    played: str | None  # as in `Evaluation`
    game: str
    version: int  # of the suite
    track: str | None  # if that version has tracks
    seed: int
    complete: bool
    summary: Score
    test_summary: Score | None  # over the test scenarios on which the agent did not train
    scenarios: list[ScenarioScore]
    skipped: dict[str, str]  # by scenario, why the agent cannot play it

    @property
    def evaluations(self) -> list[Evaluation]:
        """What `paired_difference` compares."""
        return self.summary.evaluations


class Seating(NamedTuple):
    seated: list[tuple[Scenario, BatchAgent]]  # the scenarios that an agent can play, each with the agent built for it
    skipped: dict[str, str]  # why it cannot play the others
    track: str | None


def run_scenarios(
    agent: AgentLike,
    game: str,
    games: int | None = None,
    seed: int = 0,
    only: Sequence[str] = (),
    progress: bool = False,
    references: bool = True,
    *,
    version: int | None = None,
    track: str | None = None,
) -> SuiteResult:
    """Play `games` games in each scenario of the suite, or of `only`, that the agent fits.

    The agent is told a scenario's rules, but not whom it meets or what they know. By default it plays 6,000 games in
    each, and a language model far fewer. Without `references`, only the agent plays. The suite's `version` is by
    default the newest that has the scenarios in `only`, and the `track` is that of the agent's view.
    """
    only = list(dict.fromkeys([only] if isinstance(only, str) else only))
    suite, seed = find_suite(game, version, only), read_seed(seed)
    if games is None:
        games = default_games([agent], DEFAULT_GAMES, MODEL_GAMES)
    whole("games", games, 1, MAX_GAMES)
    wanted = tuple(find_scenario(game, name) for name in only) or suite.scenarios
    seated, skipped, track = seat_in_suite(agent, game, replace(suite, scenarios=wanted), seed, track)
    if progress:
        moves = sum(typical_moves(game_class(game)(**_rules(game, each)), built) for each, built in seated)
        announce_requests([(seated[0][1], games * moves)])
    scores = []
    with (
        model_run("scenarios", identity(name_of(agent, game)), game, games, seed, [each.name for each in wanted]),
        progress_bar(f"{game}: scenarios", len(seated), progress) as advance,
    ):
        for scenario, built in seated:
            scores.append(_score(built, scenario, scenario_match(game, scenario, games, seed), references))
            advance(1)
    first = scores[0].evaluations[0]
    return SuiteResult(
        agent=first.agent,
        played=first.played,
        game=game,
        version=suite.version,
        track=track,
        seed=seed,
        complete=len(scores) == len(suite.scenarios),
        summary=_mean(scores),
        test_summary=_test_mean(scores, suite.scenarios),
        scenarios=scores,
        skipped=skipped,
    )


def show_suite(game: str, version: int, track: str | None = None) -> str:
    return f"version {version} of the {game} suite" + (f", {track} track" if track else "")


def scenario_match(game: str, scenario: Scenario, games: int, seed: int) -> Match:
    """Each scenario has deals of its own, so that the scores of a suite are independent."""
    return Match.of(
        game,
        scenario.rivals,
        games,
        hashed("guesszoo scenario", scenario.name, seed),
        {**scenario.options, "num_players": scenario.num_players},
        shuffle_rivals=True,
        carried=scenario.learner,
        agent_options=_rules(game, scenario),
    )


def play_scenario(agent: AgentLike, game: str, scenario: Scenario, games: int, seed: int) -> Evaluation:
    return play_match(agent, scenario_match(game, scenario, games, seed))


def _rules(game: str, scenario: Scenario) -> dict[str, Any]:
    """A scenario's options without those that describe its players."""
    hidden = game_class(game).carried_options
    rules = {key: value for key, value in scenario.options.items() if key not in hidden}
    return rules | {"num_players": scenario.num_players}


def seat_in_suite(agent: AgentLike, game: str, suite: Suite, seed: int, track: str | None = None) -> Seating:
    """An agent that can play none of the scenarios is refused. Without a `track`, the first that it plays decides."""
    if carried := carried_by(agent):
        raise InputError(f"each scenario sets the agent's {next(iter(carried))}, so leave that out of its name")
    if track is not None and not suite.tracks:
        raise InputError(f"version {suite.version} of the {game} suite has no tracks")
    asked = () if track is None else suite.tracks[choice("track", track, list(suite.tracks))]
    kind = game_class(game)
    built: dict[str, BatchAgent] = {}  # once for each set of rules, since a user's agent may be slow to load
    seated, skipped = [], {}
    for scenario in suite.scenarios:
        offered = scenario.views or asked
        rules = _rules(game, scenario) | ({kind.view_option: offered[0]} if offered else {})
        try:
            if repr(rules) not in built:
                built[repr(rules)] = _build(agent, game, rules, seed)
            view = served_view(built[repr(rules)].needs, game) or view_of(built[repr(rules)], kind)
            if (views := suite.tracks[track] if track else scenario.views) and view not in views:
                name, allowed = plain(name_of(agent, game)), " or ".join(map(repr, views))
                raise InputError(f"{name} needs the {kind.view_option} {view!r}, and here it must be {allowed}")
        except InputError as error:
            skipped[scenario.name] = str(error)
        else:
            seated.append((scenario, built[repr(rules)]))
            track = suite.track_of(view)
    if not seated:
        raise InputError(next(iter(skipped.values())))
    return Seating(seated, skipped, track)


def _build(agent: AgentLike, game: str, rules: dict[str, Any], seed: int) -> BatchAgent:
    if isinstance(agent, Bot):
        table = game_class(game)(**rules)
        if (agent.num_players, agent.layout.slices) != (table.num_players, table.layouts[agent.view].slices):
            raise InputError("the agent was built for another table; give its name or class to play this one")
    at_once = 1 if is_built(agent) else None  # so that the caller's object is not copied
    return make_batch_agent(agent, game, hashed("guesszoo agent", seed) % 2**31, games_at_once=at_once, **rules)


def _score(agent: BatchAgent, scenario: Scenario, match: Match, with_references: bool) -> ScenarioScore:
    own, trained_on = play_match(agent, match), scenario.name in facts_of(agent).trained_on
    references = scenario.references if with_references else {}
    return ScenarioScore(
        name=scenario.name,
        win_rate=own.win_rate,
        ci95=own.ci95,
        marks=own.marks + list_marks(trained_on=trained_on),
        references={label: as_reference(play_match(name, match), own) for label, name in references.items()},
        games=own.games,
        evaluations=[own],
        test=scenario.test and not trained_on,
        trained_on=trained_on,
        num_players=scenario.num_players,
        truncated=own.truncated,
        illegal=own.illegal,
        clipped=own.clipped,
        text=own.text,
    )


def _mean(scores: Sequence[ScenarioScore]) -> Score:
    evaluations = [each for score in scores for each in score.evaluations]
    usage = total_usage(each.text for each in evaluations)
    marks = list_marks(
        forfeits=usage["forfeit_reasons"],
        clipped=sum(each.clipped for each in evaluations),
        illegal=sum(each.illegal for each in evaluations),
        truncated=sum(each.truncated for each in evaluations),
        cached=usage["cached"],
        unfinished=any(each.unfinished for each in evaluations),
    )
    if trained_on := [score.name for score in scores if score.trained_on]:
        marks.append(f"trained on {', '.join(trained_on)}")
    shared = [label for label in scores[0].references if all(label in score.references for score in scores)]
    win_rate, ci95 = pooled([(score.win_rate, score.ci95) for score in scores])
    return Score(
        win_rate=win_rate,
        ci95=ci95,
        marks=marks,
        references={label: _mean_reference([score.references[label] for score in scores]) for label in shared},
        games=sum(score.games for score in scores),
        evaluations=evaluations,
    )


def _test_mean(scores: Sequence[ScenarioScore], suite: Sequence[Scenario]) -> Score | None:
    if not (tests := [score for score in scores if score.test]):
        return None
    mean, test_names = _mean(tests), {scenario.name for scenario in suite if scenario.test}
    if spoilt := [score.name for score in scores if score.trained_on and score.name in test_names]:
        return replace(mean, marks=[*mean.marks, f"without {', '.join(spoilt)}, which it trained on"])
    return mean


def _mean_reference(references: Sequence[Reference]) -> Reference:
    agents = {each.agent for each in references}
    return Reference(
        agents.pop() if len(agents) == 1 else None,
        *pooled([(each.win_rate, each.ci95) for each in references]),
        *pooled([(each.lead, each.lead_ci95) for each in references]),
        truncated=sum(each.truncated for each in references),
    )
