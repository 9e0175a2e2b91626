"""One agent against a table of others."""

import contextlib
import copy
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.outputs import check_outputs
from guesszoo.game import Carried
from guesszoo.messages import plain
from guesszoo.options import flag
from guesszoo.seeds import spread
from guesszoo_baselines.agent import BatchAgent, Bot
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import AgentLike, carried_by, carry, is_built, name_of
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.llm.names import identity, short_name
from guesszoo_baselines.llm.runs import model_run
from guesszoo_baselines.llm.seating import default_games, styled_for_rivals
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import text_style
from guesszoo_evaluation.behaviour import GROUPS, summarise
from guesszoo_evaluation.clipping import Clipping
from guesszoo_evaluation.decisions.files import DecisionsFile, check_decisions_file, writing_decisions
from guesszoo_evaluation.decisions.recorder import Recorder
from guesszoo_evaluation.design import Match, Schedule, default_options, require_asked_view
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.intervals import Interval, mean_interval, pooled
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.match import Watcher, Watchers, play_games
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.results import BULKY, Reference, Result, settings_as_json
from guesszoo_evaluation.transcripts import (
    Line,
    Transcript,
    announce_requests,
    describe_usage,
    typical_moves,
    writing_transcripts,
)

DEFAULT_GAMES = 20_000
_AGENT_SEEDS_AT = 2**62  # in the list that a seed names, far beyond any deal
# A one-game agent is built once for each game in play, and few games in play are slow. So long runs get a few more.
_GAMES_A_BUILD, _MOST_BUILDS = 5000, 4


@dataclass(frozen=True, kw_only=True)
class Evaluation(Result):
    """Two evaluations are equal if their games went alike, whatever the agents were called."""

    agent: str = field(compare=False)  # its versioned name
    against: str | list[str] = field(compare=False)
    played: str | None = field(compare=False)  # how a network chose its actions: "sampled" or "greedy"
    game: str
    options: dict[str, Any] = field(repr=False, compare=False)  # the env's with their defaults, but for the view
    num_players: int
    seed: int
    games: int
    replay_deals: bool
    win_rate: float  # shared wins count in part, truncated games not at all
    ci95: Interval
    marks: list[str] = field(compare=False)  # see `list_marks`; those of a rival begin with its name
    even_share: float
    reference: Reference | None = field(default=None, compare=False)
    win_rate_by_seat: list[float]
    truncated: int  # games
    illegal: int  # the agent's masked-out actions
    clipped: int  # its continuous actions that lay outside their space
    forfeits: dict[str, int]  # its forfeited moves, by reason
    unfinished: bool = field(compare=False)  # it comes from a run that stopped before its end
    decisions: int  # of all seats
    text: dict[str, Any] | None = field(compare=False)  # the counts of a text agent's replies and tokens
    rivals_text: dict[str, dict[str, Any]] = field(repr=False, compare=False)  # the same, by rival that plays in text
    # By measure: its `value`, `ci95` and the number of `cases` that it rests on.
    behaviour: dict[str, dict[str, Any]] = field(repr=False, compare=False)
    notes: list[str] = field(compare=False)
    scores: Array = field(
        repr=False, compare=False, metadata=BULKY
    )  # by deal: the agent's mean share over that deal's replays

    @property
    def evaluations(self) -> list["Evaluation"]:
        """What `paired_difference` compares."""
        return [self]


@dataclass(frozen=True)
class Difference(Result):
    mean: float
    ci95: Interval


class Logs(NamedTuple):
    """The files that a match writes; see `evaluate`."""

    decisions: str | os.PathLike[str] | None = None
    observations: bool = False
    transcripts: str | os.PathLike[str] | None = None


_NO_LOGS = Logs()


def evaluate(
    agent: AgentLike,
    game: str,
    num_players: int | None = None,
    against: AgentLike | Sequence[AgentLike] | None = None,
    games: int | None = None,
    seed: int = 0,
    progress: bool = False,
    *,
    replay_deals: bool | None = None,
    shuffle_rivals: bool = False,
    reference: bool = True,
    decisions: str | os.PathLike[str] | None = None,
    observations: bool = False,
    transcripts: str | os.PathLike[str] | None = None,
    carried: Carried | None = None,
    agent_options: Mapping[str, Any] | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> Evaluation:
    """Play `agent` equally often from every seat, with `against` in the others. `options` are the env's.

    There are 20,000 `games` by default, and far fewer if a language model plays. A list of rivals fills the seats
    after the agent's in order (or shuffled), and starts over when it runs out. With `replay_deals` each deal is played
    from every seat, and without it each game is dealt afresh; by default, the game's sharper design is used. The deals
    depend on `seed` alone. Unless `reference` is false, the game's plain bot then plays the same match.

    `decisions` names a .parquet or .csv file for a row a decision, with `observations` and masks if asked.
    `transcripts` names a JSON Lines file for every prompt and reply of the agents that play in text.
    `carried`, such as `{"knowledge": {"scale": 0.1}}`, replaces what the agent's name carries. `agent_options` are the
    env options that the agent is built for, where it must not be told the table's own. A `watcher` looks on, and
    knows the agent as number 0.
    """
    match = Match.of(
        game,
        against,
        games,
        seed,
        options if num_players is None else options | {"num_players": num_players},
        replay_deals=replay_deals,
        shuffle_rivals=shuffle_rivals,
        carried=carried,
        agent_options=agent_options,
    )
    logs = Logs(decisions, flag("observations", observations), transcripts)
    reference = flag("reference", reference)
    return play_match(agent, match, reference=reference, progress=progress, logs=logs, watcher=watcher)


def play_match(
    agent: AgentLike,
    match: Match,
    *,
    reference: bool = False,
    progress: bool = False,
    logs: Logs = _NO_LOGS,
    watcher: Watcher | None = None,
) -> Evaluation:
    """`evaluate`, for a match that is already described."""
    check_outputs({"decisions": logs.decisions, "transcripts": logs.transcripts})
    check_decisions_file(logs.decisions, logs.observations)
    match = replace(match, games=match.games or default_games([agent, *match.rivals], DEFAULT_GAMES))
    table = _Table(agent, match)
    require_asked_view(name_of(agent, match.game), table.agents[0].needs, match.game, match.options)
    again, why_not = _match_for_reference(table) if reference else (None, "")
    sides = [identity(name_of(side, match.game)) for side in (agent, *match.rivals)]
    with model_run("match", sides, vars(replace(match, rivals=()))):
        result = table.play(progress, logs, watcher)
    for warning in table.warnings:
        warnings.warn(warning, stacklevel=3)
    if again:
        name = ROSTERS[match.game].reference
        try:
            other = result if agent == name else _Table(name, again).play(progress)
            return replace(result, reference=as_reference(other, result))
        except InputError as error:  # the agent's own games are played, and must not be lost
            why_not = str(error)
    return replace(result, notes=[f"No reference was played: {why_not}.", *result.notes]) if why_not else result


def paired_difference(first: Any, second: Any) -> Difference:
    """The first win rate minus the second, deal by deal, which is sharper than comparing two intervals.

    It takes two evaluations, two results of a suite, or two scores of one scenario.
    """
    for result in (first, second):
        if not hasattr(result, "evaluations"):
            raise InputError(f"paired_difference takes results of evaluate or run_scenarios; got {type(result)}")
    if len(first.evaluations) != len(second.evaluations):
        raise InputError("the results are not of the same scenarios; run both with the same `only`")
    leads = []
    for own, other in zip(
        *(sorted(each.evaluations, key=lambda one: one.seed) for each in (first, second)), strict=True
    ):
        for key in ("game", "num_players", "seed", "games", "replay_deals"):
            if getattr(own, key) != getattr(other, key):
                raise InputError(f"the results are not of the same deals: they differ in {key}")
        gaps = own.scores - other.scores
        leads.append((float(gaps.mean()), mean_interval(gaps, -1.0, 1.0)))
    return Difference(*(pooled(leads) if len(leads) > 1 else leads[0]))


def as_reference(other: Evaluation, own: Evaluation) -> Reference:
    lead = paired_difference(own, other)
    return Reference(other.agent, other.win_rate, other.ci95, lead.mean, lead.ci95, other.truncated)


def _match_for_reference(table: "_Table") -> tuple[Match | None, str]:
    """The same match, with copies of the rivals that the caller built; or else why there can be none."""
    match, setting = table.match, table.match.setting()
    for rival in table.agents[1:]:
        if text_style(rival.needs, match.game) or view_of(rival, type(setting)) in setting.question_views:
            return None, "a rival reads text, and a language model behind it would have to be paid twice"
    try:
        rivals = [copy.deepcopy(rival) if is_built(rival) else rival for rival in match.rivals]
    except Exception as error:
        return None, f"a rival cannot be copied ({plain(error)}), so pass its class or a function that makes one"
    carried = carried_by(table.agents[0]) if match.carried is None else match.carried
    return replace(match, rivals=rivals, carried=carried), ""


class _Table:
    """A match with its agents built, and the counts of how it went. The agent under test is agent 0."""

    def __init__(self, agent: AgentLike, match: Match) -> None:
        self.match, self._schedule = match, Schedule(match)
        sides, options = [agent, *match.rivals], [match.agent_options, *[match.options] * len(match.rivals)]
        seeds = (spread(match.seed, len(sides), _AGENT_SEEDS_AT) % 2**31).tolist()
        at_once = min(-(-self._schedule.games // _GAMES_A_BUILD), _MOST_BUILDS)
        built = [
            make_batch_agent(side, match.game, seed, games_at_once=at_once, **told)
            for side, seed, told in zip(sides, seeds, options, strict=True)
        ]
        self.agents, self._names = styled_for_rivals(match.game, built, [facts_of(each).name for each in built])
        self.warnings: list[str] = []
        self._notes: list[str] = []
        self._kind = BEHAVIOURS[match.game]
        self._clipping = Clipping(len(sides), range(len(sides)), self._note_clipping)
        self._shares = np.empty(self._schedule.games)
        self._illegal = np.zeros(len(sides), np.int64)
        self._tallies = np.zeros((GROUPS, len(self._kind.tally_keys()), 2))
        self._truncated = self._decisions = 0

    def play(self, progress: bool, logs: Logs = _NO_LOGS, watcher: Watcher | None = None) -> Evaluation:
        match, setting = self.match, self.match.setting()
        if logs.transcripts is not None and not any(text_style(each.needs, match.game) for each in self.agents):
            raise InputError("transcripts need an agent that plays in text, such as llm; for others, write decisions")
        if progress:
            seated = zip(self.agents, self._schedule.seats_taken(), strict=True)
            announce_requests((each, seats * typical_moves(setting, each)) for each, seats in seated)
        with (
            _carrying(self.agents[0], match.carried),
            writing_transcripts(logs.transcripts) as keep,
            self._writing_decisions(logs) as file,
            progress_bar(f"{short_name(self._names[0])}: games", self._schedule.games, progress) as advance,
        ):
            usage = self._play_games(keep, file, watcher, advance)
        return self._evaluation(usage)

    def _writing_decisions(self, logs: Logs) -> contextlib.AbstractContextManager[DecisionsFile | None]:
        if logs.decisions is None:
            return contextlib.nullcontext()
        match, setting = self.match, self.match.setting()
        config = {
            "agent": self._names[0],
            "against": [self._names[rival] for rival in match.order],
            "games": self._schedule.games,
            "seed": match.seed,
            "replay_deals": match.replay_deals,
            "shuffle_rivals": match.shuffle_rivals,
            "carried": carried_by(self.agents[0]),
            "env": match.options,
        }
        by_agent: dict[str, Sequence[Any]] = {
            "agent": self._names,
            "tested": [True] + [False] * len(match.rivals),
            setting.view_option: [view_of(each, type(setting)) for each in self.agents],
        }
        return writing_decisions(logs.decisions, setting, config, by_agent, logs.observations)

    def _play_games(
        self,
        keep: Callable[[list[Line]], Any],
        file: DecisionsFile | None,
        onlooker: Watcher | None,
        advance: Callable[[int], None],
    ) -> Mapping[int, Mapping[str, Any]]:
        """Returns the counts of each text agent's replies."""
        match, schedule = self.match, self._schedule
        transcript = Transcript(self._names, lambda place: int(numbers[place]) + 1, keep)
        for games in schedule.parts():
            seeds, lineups, numbers = schedule.seeds(games), schedule.lineups(games), np.arange(games.start, games.stop)
            behaviour = self._kind(len(self.agents), schedule.groups(games), [0])
            recorder = Recorder(file, numbers + 1, numbers // schedule.games_a_deal + 1) if file else None
            watch = Watchers(onlooker, behaviour if behaviour.measures else None, self._clipping, recorder, transcript)
            played = play_games(match.game, self.agents, seeds, lineups, match.options, watcher=watch, advance=advance)
            if recorder:
                recorder.flush()
            self._shares[games.start : games.stop] = played.shares[lineups == 0]
            self._illegal += np.bincount(lineups.ravel(), played.illegal.ravel(), len(self.agents)).astype(np.int64)
            self._truncated += int(played.truncated.sum())
            self._decisions += played.decisions
            self._tallies += behaviour.by_group[:, 0]
        return transcript.usage

    def _note_clipping(self, agent: int, game: int, message: str) -> None:
        self._notes.append(f"{plain(self._names[agent])} {message}; such actions are clipped.")
        if not isinstance(self.agents[agent], Bot):  # for a trained network, aiming past the limit is no mistake
            self.warnings.append(self._notes[-1])

    def _marks(self, agent: int, usage: Mapping[str, Any]) -> list[str]:
        marks = list_marks(
            forfeits=usage.get("forfeit_reasons"),
            clipped=int(self._clipping.counts[agent]),
            illegal=int(self._illegal[agent]),
            truncated=0 if agent else self._truncated,
            cached=usage.get("cached", 0),
            unfinished=facts_of(self.agents[agent]).unfinished,
        )
        return [f"rival {short_name(self._names[agent])}: {mark}" for mark in marks] if agent else marks

    def _evaluation(self, usage: Mapping[int, Mapping[str, Any]]) -> Evaluation:
        match, facts = self.match, facts_of(self.agents[0])
        scores = self._shares.reshape(-1, self._schedule.games_a_deal).mean(axis=1)
        against = [self._names[rival] for rival in match.order]
        rivals_text = {self._names[rival]: dict(usage[rival]) for rival in usage if rival}
        replies = [f"Replies of {plain(short_name(name))}: {describe_usage(its)}." for name, its in rivals_text.items()]
        return Evaluation(
            agent=self._names[0],
            against=against if len(against) > 1 else against[0],
            played=facts.plays,
            game=match.game,
            options=settings_as_json(default_options(match.game) | dict(match.options)),
            num_players=match.seats,
            seed=match.seed,
            games=self._schedule.games,
            replay_deals=match.replay_deals,
            win_rate=float(scores.mean()),
            ci95=mean_interval(scores),
            marks=[mark for agent in range(len(self.agents)) for mark in self._marks(agent, usage.get(agent, {}))],
            even_share=1 / match.seats,
            win_rate_by_seat=self._shares.reshape(-1, self._schedule.games_a_round).mean(axis=0).tolist(),
            truncated=self._truncated,
            illegal=int(self._illegal[0]),
            clipped=int(self._clipping.counts[0]),
            forfeits=dict(usage.get(0, {}).get("forfeit_reasons", {})),
            unfinished=facts.unfinished,
            decisions=self._decisions,
            text=dict(usage[0]) if 0 in usage else None,
            rivals_text=rivals_text,
            behaviour=summarise(self._kind.measures, self._tallies.sum(axis=0), self._tallies),
            notes=self._notes + replies,
            scores=scores,
        )


@contextlib.contextmanager
def _carrying(agent: BatchAgent, carried: Carried | None) -> Iterator[None]:
    """Lets the agent carry this for a while. The caller's own object is left as it was."""
    before = carried_by(agent)
    carry(agent, before if carried is None else carried)
    try:
        yield
    finally:
        carry(agent, before)
