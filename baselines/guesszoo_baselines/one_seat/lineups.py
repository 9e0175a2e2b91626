"""Who sits where: the learner's seat and its opponents, drawn from a game's seed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.chance import below, draw, mix, uniform
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.errors import InputError
from guesszoo.options import listed, number

LEARNER = 0  # its place among the agents
_SEATING = np.uint64(0xE7037ED1A0B428DB)


class Draw(NamedTuple):
    """How the seats are filled. Opponents count from 1."""

    odds: Array  # the running sum of the opponents' chances
    rivals: Array  # if any, one opponent for each other seat, in place of `odds`
    seat: int  # the learner's, or -1 to draw it


def read_opponents(opponents: Any) -> tuple[list[Any], Array]:
    """The agents, and `Draw.odds`."""
    if not isinstance(opponents, list | tuple | Mapping):
        opponents = [opponents]
    if not opponents:
        raise InputError(
            f"opponents must be an agent, a list of agents, or a dict of agents and weights; got {opponents!r}"
        )
    weights = [1.0] * len(opponents)
    if isinstance(opponents, Mapping):
        weights = [number(f"the weight of {name!r}", weight, 0, 1e12) for name, weight in opponents.items()]
    if not any(weights):
        raise InputError("at least one opponent needs a weight above 0")
    return list(opponents), np.cumsum(weights) / sum(weights)


def read_rivals(rivals: Sequence[Any], num_players: int) -> tuple[list[Any], Array]:
    """The names, each once, and `Draw.rivals`."""
    if len(given := listed("rivals", rivals)) != num_players - 1:
        raise InputError(f"rivals must name an agent for each of the {num_players - 1} other seats; got {len(given)}")
    names = [name for place, name in enumerate(given) if name not in given[:place]]
    return names, np.array([1 + names.index(name) for name in given], np.int64)


@inline
def draw_lineup(seed: Any, rule: Draw, lineup: Array) -> Any:
    """Give each seat an agent, and return the learner's seat."""
    odds, rivals, fixed_seat = rule
    key, count = mix(seed ^ _SEATING), len(lineup)
    for seat in range(count):
        point, agent = uniform(draw(key, seat)), 1
        while agent < len(odds) and odds[agent - 1] <= point:
            agent += 1
        lineup[seat] = agent
    own = below(draw(key, count), count) if fixed_seat < 0 else fixed_seat
    lineup[own] = LEARNER
    for place in range(len(rivals)):  # a Fisher-Yates shuffle, round the table from the learner
        last, swapped = (own + 1 + place) % count, (own + 1 + below(draw(key, place), place + 1)) % count
        lineup[last] = lineup[swapped]
        lineup[swapped] = rivals[place]
    return own


@kernel
def draw_lineups(seeds: Array, rule: Draw, seats: Array, lineups: Array) -> None:
    for row in range(len(seeds)):
        seats[row] = draw_lineup(seeds[row], rule, lineups[row])
