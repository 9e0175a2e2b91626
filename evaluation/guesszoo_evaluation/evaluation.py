"""One agent against a table of another."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.options import whole
from guesszoo.registry import game_class
from guesszoo.seeds import read_seed, spread
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import DEFAULT_OPPONENT
from guesszoo_evaluation.intervals import mean_interval
from guesszoo_evaluation.match import play_games
from guesszoo_evaluation.progress import progress_bar

MAX_GAMES = 10**8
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
    against: AgentOrName | None = None,
    games: int = 20_000,
    seed: int = 0,
    progress: bool = False,
    **options: Any,
) -> Evaluation:
    """Play `agent` from every seat of each deal, with `against` in all the others.

    `games` is rounded up to whole deals. The deals depend on `seed` alone. `options` are the env's.
    """
    if num_players is not None:
        options["num_players"] = num_players
    seats, seed = game_class(game)(**options).num_players, read_seed(seed)
    deals = -(-whole("games", games, 1, MAX_GAMES) // seats)
    sides = (agent, DEFAULT_OPPONENT[game] if against is None else against)
    agent_seeds = (spread(seed, 2, _AGENT_SEEDS_AT) % 2**31).tolist()
    agents = [_seatable(side, game, own, options) for side, own in zip(sides, agent_seeds, strict=True)]
    with progress_bar(f"{game}: games", deals * seats, progress) as advance:
        parts = [
            _replay_deals(game, agents, spread(seed, min(_DEALS_AT_ONCE, deals - at), at), seats, options, advance)
            for at in range(0, deals, _DEALS_AT_ONCE)
        ]
    shares = np.concatenate([own for own, _ in parts])
    truncated, illegal, decisions = np.sum([counts for _, counts in parts], axis=0).tolist()
    scores = shares.mean(axis=1)
    return Evaluation(
        game, seats, seed, deals * seats, float(scores.mean()), mean_interval(scores),
        truncated, illegal, shares.mean(axis=0).tolist(), decisions, scores,
    )  # fmt: skip


def paired_difference(first: Evaluation, second: Evaluation) -> Difference:
    """The first win rate minus the second, deal by deal, which is sharper than comparing two intervals."""
    for key in ("game", "num_players", "seed", "games"):
        if getattr(first, key) != getattr(second, key):
            raise InputError(f"the evaluations are not of the same deals: they differ in {key}")
    gaps = first.scores - second.scores
    return Difference(float(gaps.mean()), mean_interval(gaps, -1.0, 1.0))


def _replay_deals(
    game: str,
    agents: list[BatchAgent],
    deals: Array,
    seats: int,
    options: dict[str, Any],
    advance: Callable[[int], None],
) -> tuple[Array, tuple[int, int, int]]:
    """The first agent's shares by deal and seat, and the counts of truncations, its illegal moves and decisions."""
    lineups = np.tile(1 - np.eye(seats, dtype=np.int64), (len(deals), 1))
    played = play_games(game, agents, np.repeat(deals, seats), lineups, options, advance=advance)
    shares = played.shares.reshape(-1, seats * seats)[:, :: seats + 1]
    illegal = played.illegal.reshape(-1, seats * seats)[:, :: seats + 1]
    return shares.copy(), (int(played.truncated.sum()), int(illegal.sum()), played.decisions)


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
