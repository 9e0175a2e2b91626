"""Lets a user's one-game agent sit in a batch of games."""

import collections
import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.options import whole
from guesszoo.registry import game_class
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.factory import AgentLike, carried_by, carry, is_built, make_agent
from guesszoo_baselines.facts import facts_of, with_facts
from guesszoo_baselines.outside import plays_batches, title_of

_MOST_AT_ONCE = 2**16


class OnePerSeat:
    """Builds one agent for each id, on first use, so that none has to tell two games apart."""

    games_at_once = 16  # in the match loop, since each of their seats builds an agent

    def __init__(self, first: Any, build: Callable[..., Any]) -> None:
        self.needs = first.needs
        carry(self, carried_by(first))
        with_facts(self, facts_of(first))
        self._build = build
        self._agents: dict[int, Any] = {}

    def reset_batch(self, ids: Array, seeds: Array) -> None:
        for seat_id, seed in zip(ids.tolist(), seeds.tolist(), strict=True):
            if seat_id not in self._agents:
                self._agents[seat_id] = self._build(seed=seed % 2**31)  # small enough for any generator
            self._agents[seat_id].reset()

    def act_batch(self, observations: Any, ids: Array, questions: Sequence[Any] | None = None) -> list[Any]:
        actions = []
        for row, seat_id in enumerate(ids.tolist()):
            told = {} if questions is None else {"question": questions[row]}
            actions.append(self._agents[seat_id].act(one_row(observations, row), **told))
        return actions


class Pool(OnePerSeat):
    """Builds only as many agents as have a seat at one time, and hands them on from game to game."""

    def __init__(self, first: Any, build: Callable[..., Any], seats: int, games_at_once: int) -> None:
        super().__init__(first, build)
        self.games_at_once, self._seats = games_at_once, seats
        self._unused = [first]
        self._built: dict[tuple[int, int], Any] = {}  # by row, and by order among its seats there

    def reset_batch(self, ids: Array, seeds: Array) -> None:
        taken = collections.Counter[int]()
        for seat_id, seed in zip(ids.tolist(), seeds.tolist(), strict=True):
            row = seat_id // self._seats
            if (place := (row, taken[row])) not in self._built:
                self._built[place] = self._unused.pop() if self._unused else self._build(seed=seed % 2**31)
            taken[row] += 1
            self._agents[seat_id] = self._built[place]
            self._agents[seat_id].reset()


def one_row(observations: Any, row: int) -> Any:
    """A copy, since a view would carry the other seats' observations along in its base."""
    if isinstance(observations, list):  # prompts
        return observations[row]
    if isinstance(observations, Mapping):
        return {name: part[row].copy() for name, part in observations.items()}
    return observations[row].copy()


def make_batch_agent(
    agent: AgentLike, game: str, seed: int | None = None, *, games_at_once: int | None = None, **options: Any
) -> BatchAgent:
    """Like `make_agent`, for an agent in any form, but the result always has `reset_batch` and `act_batch`.

    An agent that plays one game at a time is built, or copied, for each seat of each game. A caller that can keep
    few games in play gives `games_at_once`, and then the agent is built as seldom as can be. The agent's own
    attribute of that name takes precedence, and an agent that came built plays one game at a time by default.
    """
    first = make_agent(agent, game, seed=seed, **options)
    if games_at_once is not None:
        wanted = getattr(first, "games_at_once", 1 if is_built(agent) else games_at_once)
        games_at_once = whole("an agent's games_at_once", wanted, 1, _MOST_AT_ONCE)
    if plays_batches(first):
        batched: BatchAgent = first
        return batched
    build = partial(copy_of, agent) if is_built(agent) else partial(make_agent, agent, game, **options)
    if games_at_once is None:
        return OnePerSeat(first, build)
    seats = options.get("num_players") or game_class(game).defaults["num_players"]
    return Pool(first, build, seats, games_at_once)


def copy_of(agent: Any, seed: int | None = None) -> Any:
    """A built agent for another seat. It stands in for a factory, but has no use for the seed."""
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        raise InputError(
            f"the {title_of(agent)} needs several seats at once, but cannot be copied ({error}); pass its class, or "
            "a function that makes one"
        ) from None
