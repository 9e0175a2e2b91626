"""A name for an agent that has none, since a training config can only hold names."""

import contextlib
import copy
import json
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from guesszoo.errors import InputError
from guesszoo_baselines.batching import copy_of
from guesszoo_baselines.factory import AgentLike, carried_by, is_built, make_agent
from guesszoo_baselines.outside import plays_batches

_LENT: dict[str, AgentLike] = {}


@contextlib.contextmanager
def lent(agent: AgentLike) -> Iterator[str]:
    """For a class, function or object, a name that holds within the block."""
    key = f"agent-{uuid.uuid4()}"
    arguments = [f"key={key}"]
    for option, parts in carried_by(agent).items():
        arguments += [f"{option}.{part}={json.dumps(value)}" for part, value in parts.items()]
    _LENT[key] = agent
    try:
        yield f"python:{__name__}:borrow:{','.join(arguments)}"
    finally:
        del _LENT[key]


def borrow(game: str, seed: int | None, options: Mapping[str, Any], key: str) -> Any:
    """The factory behind those names. It hands out copies, so that the caller's object keeps its own name."""
    if key not in _LENT:
        raise InputError("this run's opponent was a Python object, which is gone; name it as python:module:factory")
    agent = make_agent(_LENT[key], game, seed=seed, **options)
    if not is_built(_LENT[key]):
        return agent
    return copy.copy(agent) if plays_batches(agent) else copy_of(agent)
