"""How a bot's random choices follow from a game's seed. Each function takes single values or arrays of them."""

from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw, mix
from guesszoo.compiled.jit import Array, inline

_AGENTS = np.uint64(0xA0761D6478BD642F)


@inline
def seat_seed(game_seed: Any, seat: Any) -> Any:
    """The seed that a seat's agent is given. The sum keeps the agent from working out the game's seed."""
    return draw(mix(game_seed ^ _AGENTS) + game_seed, seat)


@inline
def new_stream(seed: Any, bot_key: Any) -> Any:
    return mix(seed ^ bot_key)


@inline
def next_key(streams: Array, place: Any) -> Any:
    """Fresh random bits from one of the streams, which moves on."""
    key = draw(streams[place], 0)
    streams[place] += np.uint64(1)
    return key
