"""Lets a user's one-game agent sit in a batch of games."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from guesszoo.compiled.jit import Array
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.factory import carried_by, carry, make_agent


class OnePerSeat:
    """Builds one agent for each id, on first use, so that none has to tell two games apart."""

    def __init__(self, first: Any, build: Callable[..., Any]) -> None:
        self.needs = first.needs
        carry(self, carried_by(first))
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


def one_row(observations: Any, row: int) -> Any:
    """A copy, since a view would carry the other seats' observations along in its base."""
    if isinstance(observations, Mapping):
        return {name: part[row].copy() for name, part in observations.items()}
    return observations[row].copy()


def make_batch_agent(name: str | os.PathLike[str], game: str, seed: int | None = None, **options: Any) -> BatchAgent:
    """Like `make_agent`, but the result always has `reset_batch` and `act_batch`."""
    build = partial(make_agent, name, game, **options)
    agent = build(seed=seed)
    batched: BatchAgent = (
        agent if hasattr(agent, "act_batch") and hasattr(agent, "reset_batch") else OnePerSeat(agent, build)
    )
    return batched
