"""What a game declares about its agents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo_baselines.random_choices import RandomBot

Untrained = Callable[[Array], tuple[Array, Array]]


def _trained_throughout(setting: Game, view: str, options: Mapping[str, Any]) -> Untrained | None:
    return None


@dataclass(frozen=True)
class Roster:
    """A game's bots by name, and which of them is met when no opponent is named."""

    # Each is called as `bot(setting, seed, **arguments)`. A shipped game gives "module:Class", within its own folder.
    bots: Mapping[str, Callable[..., Any] | str] = field(default_factory=lambda: {"random": RandomBot})
    # A line for `guesszoo list`, by bot or shipped network. Without one, a bot has the first line of its docstring.
    about: Mapping[str, str] = field(default_factory=dict)
    default_opponent: str = "random"
    # By version, where a one-seat env has other defaults than the game and `default_opponent` give it.
    one_seat_defaults: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    reference: str = "random"  # the plain bot whose win rate is shown beside an agent's
    pretrained: str | None = None  # the versioned name that "pretrained" stands for
    searchers: tuple[str, ...] = ()  # bots that `guesszoo exploit` tries beside a trained best response
    # For a network that was trained under these env options and so never met some kinds of decision: a function from
    # observations to which of them it never met, and the actions to take there.
    untrained_moves: Callable[[Game, str, Mapping[str, Any]], Untrained | None] = _trained_throughout
