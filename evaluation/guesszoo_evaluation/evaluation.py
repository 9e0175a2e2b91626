"""One agent against a table of others."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Carried
from guesszoo.messages import plain
from guesszoo.options import flag, whole
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, read_seed, spread
from guesszoo_baselines.agent import Agent, BatchAgent, Bot
from guesszoo_baselines.batching import make_pooled_agent
from guesszoo_baselines.factory import DEFAULT_OPPONENT, carried_by, carry
from guesszoo_baselines.llm.names import short_name
from guesszoo_baselines.outside import title_of
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import text_style
from guesszoo_evaluation.behaviour import GROUPS, summarise
from guesszoo_evaluation.clipping import Clipping
from guesszoo_evaluation.decisions.files import DecisionsFile, check_decisions_file, writing_decisions
from guesszoo_evaluation.decisions.recorder import Recorder
from guesszoo_evaluation.design import advise, design_notes, replay_worth
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.intervals import mean_interval
from guesszoo_evaluation.match import Watcher, Watchers, play_games
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.transcripts import (
    Line,
    Transcript,
    announce_requests,
    describe_usage,
    typical_moves,
    writing_transcripts,
)

MAX_GAMES = 10**8
MAX_RIVALS = 200
_ROUNDS_AT_ONCE = 2**18
_AGENT_SEEDS_AT = 2**62  # in the list that a seed names, far beyond any deal
# A one-game agent is built once for each game in play, and few games in play are slow. So long runs get a few more.
_GAMES_A_BUILD, _MOST_BUILDS = 5000, 4

AgentOrName = str | os.PathLike[str] | Agent | BatchAgent | Callable[..., Any]


@dataclass(frozen=True)
class Evaluation:
    game: str
    num_players: int
    seed: int
    games: int
    win_rate: float  # shared wins count in part, truncated games not at all
    ci95: tuple[float, float]
    truncated: int  # games
    illegal: int  # the agent's masked-out actions
    win_rate_by_seat: list[float]
    decisions: int  # of all seats
    scores: Array = field(repr=False, compare=False)  # by deal: the agent's mean share over that deal's replays
    replay_deals: bool = True
    clipped: int = 0  # the agent's continuous actions that lay outside their space
    # By measure: its `value`, `ci95` and the number of `cases` that it rests on.
    behaviour: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False, compare=False)
    notes: list[str] = field(default_factory=list)  # what a reader of these figures should know
    text: dict[str, int] | None = None  # a text agent's replies, unreadable, forfeits, prompt_ and completion_tokens

    def to_dict(self) -> dict[str, Any]:
        """All but the scores, ready for JSON."""
        return {key: value for key, value in vars(self).items() if key != "scores"} | {"ci95": list(self.ci95)}


@dataclass(frozen=True)
class Difference:
    mean: float
    ci95: tuple[float, float]


def evaluate(
    agent: AgentOrName,
    game: str,
    num_players: int | None = None,
    against: AgentOrName | Sequence[AgentOrName] | None = None,
    games: int = 20_000,
    seed: int = 0,
    progress: bool = False,
    *,
    replay_deals: bool = True,
    shuffle_rivals: bool = False,
    decisions: str | os.PathLike[str] | None = None,
    observations: bool = False,
    transcripts: str | os.PathLike[str] | None = None,
    carried: Carried | None = None,
    agent_options: Mapping[str, Any] | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> Evaluation:
    """Play `agent` equally often from every seat, with `against` in the others. `options` are the env's.

    A list of rivals fills the seats after the agent's in order (or shuffled), and starts over when it runs out.
    With `replay_deals` each deal is played from every seat; without, each game is dealt afresh. The deals depend on
    `seed` alone, and `games` is rounded up to a multiple of the seats.

    `decisions` names a .parquet or .csv file for a row a decision, with `observations` and masks if asked.
    `transcripts` names a JSON Lines file for every prompt and reply of the agents that play in text.
    `carried`, such as `{"knowledge": {"scale": 0.1}}`, replaces what the agent's name carries. `agent_options` are the
    env options that the agent is built for, where it must not be told the table's own. A `watcher` looks on, and
    knows the agent as number 0.
    """
    setting = game_class(game)(**options if num_players is None else options | {"num_players": num_players})
    setting.refuse_endless()
    seats, seed = setting.num_players, read_seed(seed)
    rivals, order = _read_rivals(DEFAULT_OPPONENT[game] if against is None else against)
    schedule = _Schedule(
        seats, -(-whole("games", games, 1, MAX_GAMES) // seats) * seats, seed, order,
        seats if flag("replay_deals", replay_deals) else 1, flag("shuffle_rivals", shuffle_rivals),
    )  # fmt: skip
    check_decisions_file(decisions, flag("observations", observations))
    options["num_players"] = seats
    told = options if agent_options is None else {**agent_options, "num_players": seats}
    seeds = (spread(seed, 1 + len(rivals), _AGENT_SEEDS_AT) % 2**31).tolist()
    at_once = min(-(-schedule.games // _GAMES_A_BUILD), _MOST_BUILDS)
    sides = [agent, *rivals]
    agents = [make_pooled_agent(side, game, seeds[i], options if i else told, at_once) for i, side in enumerate(sides)]
    names = [os.fspath(side) if isinstance(side, str | os.PathLike) else title_of(side) for side in sides]
    notes = [warning] if (warning := setting.rotation_warning()) else []
    if warning:
        warnings.warn(warning, stacklevel=2)
    if progress:
        advise(game, seats, schedule.replays)
        seated = schedule.games * np.array([1, *np.bincount(order)[1:] / len(order) * (seats - 1)])
        announce_requests((each, n * typical_moves(setting, each)) for each, n in zip(agents, seated, strict=True))
    if transcripts is not None and not any(text_style(each.needs, game) for each in agents):
        raise InputError("transcripts need an agent that plays in text, such as llm; for others, write decisions")
    with contextlib.ExitStack() as stack:
        stack.enter_context(_carrying(agents[0], carried))
        keep, file = stack.enter_context(writing_transcripts(transcripts)), None
        if decisions is not None:
            config = {
                "agent": names[0], "against": [names[rival] for rival in order], "games": schedule.games, "seed": seed,
                "replay_deals": replay_deals, "shuffle_rivals": shuffle_rivals, "carried": carried_by(agents[0]),
                "env": options,
            }  # fmt: skip
            views = [view_of(each, type(setting)) for each in agents]
            tested = [True] + [False] * len(rivals)
            by_agent: dict[str, Sequence[Any]] = {"agent": names, "tested": tested, setting.view_option: views}
            file = stack.enter_context(writing_decisions(decisions, setting, config, by_agent, observations))
        advance = stack.enter_context(progress_bar(f"{game}: games", schedule.games, progress))
        return _play(game, agents, names, schedule, options, file, keep, watcher, advance, notes)


class _Schedule(NamedTuple):
    """The agent under test is agent 0. It moves on a seat with each game, and its rivals with it, round the table."""

    seats: int
    games: int
    seed: int
    rivals: Array
    replays: int  # games on each deal
    shuffled: bool

    def parts(self) -> Iterator[range]:
        size = _ROUNDS_AT_ONCE * self.seats
        return (range(first, min(first + size, self.games)) for first in range(0, self.games, size))

    def seeds(self, games: range) -> Array:
        return np.repeat(spread(self.seed, len(games) // self.replays, games.start // self.replays), self.replays)

    def lineups(self, games: range) -> Array:
        seats = self.seats
        first, count = games.start // seats * (seats - 1), len(games) // seats * (seats - 1)
        others = self.rivals[np.arange(first, first + count) % len(self.rivals)].reshape(-1, seats - 1)
        if self.shuffled:
            keys = spread(hashed("guesszoo rivals", self.seed), count, first).reshape(others.shape)
            others = np.take_along_axis(others, keys.argsort(), axis=1)
        places = (np.arange(seats) - np.arange(seats)[:, None]) % seats
        return np.pad(others, ((0, 0), (1, 0)))[:, places].reshape(-1, seats)

    def groups(self, games: range) -> Array:
        """For the intervals of behaviour. A group must not be tied to one seat or rival, so it is a run of deals."""
        deals = self.games // self.replays
        return np.arange(games.start, games.stop) // self.replays * min(GROUPS, deals) // deals


def _play(
    game: str,
    agents: list[BatchAgent],
    names: list[str],
    schedule: _Schedule,
    options: Mapping[str, Any],
    file: DecisionsFile | None,
    keep: Callable[[list[Line]], Any],
    onlooker: Watcher | None,
    advance: Callable[[int], None],
    notes: list[str],
) -> Evaluation:
    def tell_of_clipping(agent: int, _: int, message: str) -> None:
        notes.append(f"{plain(names[agent])} {message}; such actions are clipped.")
        warnings.warn(notes[-1], stacklevel=1)

    kind, seats = BEHAVIOURS[game], schedule.seats
    clipping = Clipping(len(agents), [i for i, each in enumerate(agents) if not _is_ours(each)], tell_of_clipping)
    shares, counts = np.empty(schedule.games), np.zeros(3, np.int64)
    tallies = np.zeros((GROUPS, len(kind.measures), 2))
    transcript = Transcript(names, lambda place: int(numbers[place]) + 1, keep)
    for games in schedule.parts():
        lineups, numbers = schedule.lineups(games), np.arange(games.start, games.stop)
        behaviour = kind(len(agents), schedule.groups(games), [0])
        recorder = Recorder(file, numbers + 1, numbers // schedule.replays + 1) if file else None
        watcher = Watchers(onlooker, behaviour if kind.measures else None, clipping, recorder, transcript)
        played = play_games(game, agents, schedule.seeds(games), lineups, options, watcher=watcher, advance=advance)
        if recorder:
            recorder.flush()
        shares[games.start : games.stop] = played.shares[lineups == 0]
        counts += played.truncated.sum(), played.illegal[lineups == 0].sum(), played.decisions
        tallies += behaviour.by_group[:, 0]
    truncated, illegal, decisions = counts.tolist()
    scores, by_seat = shares.reshape(-1, schedule.replays).mean(axis=1), shares.reshape(-1, seats)
    variances = by_seat.var(axis=0).sum(keepdims=True), np.array([by_seat.sum(axis=1).var()])
    worth = replay_worth(*variances, len(scores)) if schedule.replays > 1 else None
    usage = dict(transcript.usage)
    text = dict(usage.pop(0)) if 0 in usage else None
    notes += [f"Replies of {plain(short_name(names[rival]))}: {describe_usage(usage[rival])}." for rival in usage]
    return Evaluation(
        game, seats, schedule.seed, schedule.games, float(scores.mean()), mean_interval(scores),
        truncated, illegal, by_seat.mean(axis=0).tolist(), decisions, scores, schedule.replays > 1,
        int(clipping.counts[0]), summarise(kind.measures, tallies.sum(axis=0), tallies),
        notes + design_notes(game, seats, schedule.replays, worth), text,
    )  # fmt: skip


def _is_ours(agent: Any) -> bool:
    return isinstance(agent, Bot) and type(agent).__module__.startswith("guesszoo")


def paired_difference(first: Evaluation, second: Evaluation) -> Difference:
    """The first win rate minus the second, deal by deal, which is sharper than comparing two intervals."""
    for key in ("game", "num_players", "seed", "games", "replay_deals"):
        if getattr(first, key) != getattr(second, key):
            raise InputError(f"the evaluations are not of the same deals: they differ in {key}")
    gaps = first.scores - second.scores
    return Difference(float(gaps.mean()), mean_interval(gaps, -1.0, 1.0))


def _read_rivals(against: Any) -> tuple[list[Any], Array]:
    """The different rivals, and the list as it was given, in their numbers from 1."""
    given = list(against) if isinstance(against, list | tuple) else [against]
    if not 1 <= len(given) <= MAX_RIVALS:
        raise InputError(f"against must name 1 to {MAX_RIVALS} agents; got {len(given)}")
    keys = [os.fspath(each) if isinstance(each, str | os.PathLike) else id(each) for each in given]
    rivals = dict(zip(keys, given, strict=True))
    return list(rivals.values()), np.array([1 + list(rivals).index(key) for key in keys])


@contextlib.contextmanager
def _carrying(agent: Any, carried: Carried | None) -> Iterator[None]:
    """The caller's own object is left as it was."""
    before = carried_by(agent)
    carry(agent, before if carried is None else carried)
    try:
        yield
    finally:
        carry(agent, before)
