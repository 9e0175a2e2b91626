"""One agent against a table of others."""

import contextlib
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Carried
from guesszoo.options import flag, whole
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, read_seed, spread
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import DEFAULT_OPPONENT, carried_by, carry
from guesszoo_evaluation.intervals import mean_interval
from guesszoo_evaluation.match import play_games
from guesszoo_evaluation.progress import progress_bar

MAX_GAMES = 10**8
MAX_RIVALS = 200
_DEALS_AT_ONCE = 2**18
_AGENT_SEEDS_AT = 2**62  # in the list that a seed names, far beyond any deal

AgentOrName = str | os.PathLike[str] | BatchAgent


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
    carried: Carried | None = None,
    agent_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Evaluation:
    """Play `agent` equally often from every seat, with `against` in the others. `options` are the env's.

    A list of rivals fills the seats after the agent's in order (or shuffled), and starts over when it runs out.
    With `replay_deals` each deal is played from every seat; without, each game is dealt afresh. The deals depend on
    `seed` alone, and `games` is rounded up to a multiple of the seats.

    `carried`, such as `{"knowledge": {"scale": 0.1}}`, replaces what the agent's name carries. `agent_options` are the
    env options that the agent is built for, where it must not be told the table's own.
    """
    if num_players is not None:
        options["num_players"] = num_players
    setting, seed = game_class(game)(**options), read_seed(seed)
    seats, replays = setting.num_players, setting.num_players if flag("replay_deals", replay_deals) else 1
    total = -(-whole("games", games, 1, MAX_GAMES) // seats) * seats
    rivals, order = _read_rivals(DEFAULT_OPPONENT[game] if against is None else against)
    shuffling = hashed("guesszoo rivals", seed) if flag("shuffle_rivals", shuffle_rivals) else None
    own_seed, *seeds = (spread(seed, 1 + len(rivals), _AGENT_SEEDS_AT) % 2**31).tolist()
    told = options if agent_options is None else {**agent_options, "num_players": seats}
    agents = [_seatable(agent, game, own_seed, told)]
    agents += [_seatable(rival, game, own, options) for rival, own in zip(rivals, seeds, strict=True)]
    if warning := setting.rotation_warning():
        warnings.warn(warning, stacklevel=2)
    shares, counts = np.empty(total), np.zeros(3, np.int64)
    with _carrying(agents[0], carried), progress_bar(f"{game}: games", total, progress) as advance:
        for first in range(0, total, _DEALS_AT_ONCE * seats):
            numbers = range(first, min(first + _DEALS_AT_ONCE * seats, total))
            deals = np.repeat(spread(seed, len(numbers) // replays, first // replays), replays)
            lineups = _lineups(numbers, seats, order, shuffling)
            played = play_games(game, agents, deals, lineups, options, advance=advance)
            shares[first : numbers.stop] = played.shares[lineups == 0]
            counts += played.truncated.sum(), played.illegal[lineups == 0].sum(), played.decisions
    truncated, illegal, decisions = counts.tolist()
    scores = shares.reshape(-1, replays).mean(axis=1)
    return Evaluation(
        game, seats, seed, total, float(scores.mean()), mean_interval(scores),
        truncated, illegal, shares.reshape(-1, seats).mean(axis=0).tolist(), decisions, scores, replay_deals,
    )  # fmt: skip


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


def _lineups(games: range, seats: int, rivals: Array, shuffling: int | None) -> Array:
    """Agent 0 moves on a seat with each game and its rivals move with it, until it has sat everywhere."""
    first, count = games.start // seats * (seats - 1), len(games) // seats * (seats - 1)
    others = rivals[np.arange(first, first + count) % len(rivals)].reshape(-1, seats - 1)
    if shuffling is not None:
        others = np.take_along_axis(others, spread(shuffling, count, first).reshape(others.shape).argsort(), axis=1)
    places = (np.arange(seats) - np.arange(seats)[:, None]) % seats
    return np.pad(others, ((0, 0), (1, 0)))[:, places].reshape(-1, seats)


@contextlib.contextmanager
def _carrying(agent: Any, carried: Carried | None) -> Iterator[None]:
    """The caller's own object is left as it was."""
    before = carried_by(agent)
    carry(agent, before if carried is None else carried)
    try:
        yield
    finally:
        carry(agent, before)


def _seatable(agent: Any, game: str, seed: int, options: dict[str, Any]) -> BatchAgent:
    if isinstance(agent, str | os.PathLike):
        return make_batch_agent(agent, game, seed, **options)
    if not all(hasattr(agent, member) for member in ("needs", "reset_batch", "act_batch")):
        raise InputError(
            "an agent is a name, a path, or an object with needs, reset_batch and act_batch; "
            f"name one that plays a single game as python:module:factory. Got {type(agent).__name__}"
        )
    batched: BatchAgent = agent
    return batched
