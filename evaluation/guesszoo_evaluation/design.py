"""The description of a match: its table, its rivals, and which games are dealt."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Carried, Game
from guesszoo.messages import plain
from guesszoo.options import flag, whole
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, read_seed, spread
from guesszoo_baselines.factory import AgentLike
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.llm.names import short_name
from guesszoo_baselines.text_seats import served_view
from guesszoo_evaluation.behaviour import GROUPS
from guesszoo_evaluation.games import BEHAVIOURS

MAX_GAMES = 10**8
MAX_RIVALS = 200
_ROUNDS_AT_ONCE = 2**18


def replays_deals(game: str, asked: bool | None = None) -> bool:
    """Whether each deal is played from every seat: as asked, or else if that gives the sharper results in this game."""
    return BEHAVIOURS[game].replay_deals if asked is None else flag("replay_deals", asked)


def default_options(game: str) -> dict[str, Any]:
    """The env's, but for the view, since each agent asks for its own."""
    setting = game_class(game)()
    return {key: value for key, value in setting.options.items() if key != setting.view_option}


def require_asked_view(name: str, needs: Mapping[str, Any], game: str, options: Mapping[str, Any]) -> None:
    """Each agent gets the view that it needs, so one among the options must not be passed over in silence."""
    kind = game_class(game)
    asked = options.get(kind.view_option)
    own = served_view(needs, game) or needs.get(kind.view_option, kind.unnamed_view())
    spelled_out_defaults = (kind.defaults[kind.view_option], kind.unnamed_view())
    if asked not in (None, own, *spelled_out_defaults):
        raise InputError(
            f"{plain(short_name(name))} plays with {kind.view_option}={own!r}, not {plain(repr(asked))}. Leave that "
            "option out, since each agent gets what its needs ask for"
        )


@dataclass(frozen=True, kw_only=True)
class Match:
    """Everything but the agent under test, so that several agents can meet the same rivals on the same deals."""

    game: str
    options: Mapping[str, Any]  # the env's, with `num_players`
    rivals: Sequence[AgentLike]  # each of them once
    order: Sequence[int]  # in which the rivals fill the seats after the agent's, by their numbers from 1
    games: int | None  # None leaves it to who plays
    seed: int
    replay_deals: bool
    shuffle_rivals: bool
    carried: Carried | None  # replaces what the agent's name carries
    agent_options: Mapping[str, Any]  # the env options that the agent is built for
    changes_seats: bool = True  # or else the agent keeps the first seat

    @classmethod
    def of(
        cls,
        game: str,
        against: AgentLike | Sequence[AgentLike] | None = None,
        games: int | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
        *,
        replay_deals: bool | None = None,
        shuffle_rivals: bool = False,
        carried: Carried | None = None,
        agent_options: Mapping[str, Any] | None = None,
    ) -> Self:
        """Checks these arguments, which are those of `evaluate`, and fills in the game's defaults."""
        options = options or {}
        setting = game_class(game)(**options)
        setting.refuse_endless()
        setting.refuse_uneven_seats()
        seats = {"num_players": setting.num_players}
        rivals, order = _number_rivals(ROSTERS[game].default_opponent if against is None else against)
        return cls(
            game=game,
            options={**options, **seats},
            rivals=rivals,
            order=order,
            games=None if games is None else whole("games", games, 1, MAX_GAMES),
            seed=read_seed(seed),
            replay_deals=replays_deals(game, replay_deals),
            shuffle_rivals=flag("shuffle_rivals", shuffle_rivals),
            carried=carried,
            agent_options={**(options if agent_options is None else agent_options), **seats},
        )

    @property
    def seats(self) -> int:
        return int(self.options["num_players"])

    def setting(self) -> Game:
        return game_class(self.game)(**self.options)


def _number_rivals(against: Any) -> tuple[list[AgentLike], list[int]]:
    given = list(against) if isinstance(against, list | tuple) else [against]
    if not 1 <= len(given) <= MAX_RIVALS:
        raise InputError(f"against must name 1 to {MAX_RIVALS} agents; got {len(given)}")
    keys = [os.fspath(each) if isinstance(each, str | os.PathLike) else id(each) for each in given]
    rivals = dict(zip(keys, given, strict=True))
    return list(rivals.values()), [1 + list(rivals).index(key) for key in keys]


class Schedule:
    """Each game's deal and line-up. The agent under test is agent 0, and the whole table moves on a seat each game."""

    def __init__(self, match: Match) -> None:
        assert match.games
        self._match = match
        self.games_a_round = (
            match.seats if match.changes_seats else 1
        )  # in a round the agent has each of its seats once
        self.games = -(-match.games // self.games_a_round) * self.games_a_round
        self.games_a_deal = self.games_a_round if match.replay_deals else 1

    def parts(self) -> Iterator[range]:
        """The games, in pieces that fit in memory."""
        size = _ROUNDS_AT_ONCE * self.games_a_round
        return (range(first, min(first + size, self.games)) for first in range(0, self.games, size))

    def seeds(self, games: range) -> Array:
        each = self.games_a_deal
        return np.repeat(spread(self._match.seed, len(games) // each, games.start // each), each)

    def lineups(self, games: range) -> Array:
        seats, each = self._match.seats, self.games_a_round
        first, count = games.start // each * (seats - 1), len(games) // each * (seats - 1)
        order = np.array(self._match.order)
        others = order[np.arange(first, first + count) % len(order)].reshape(-1, seats - 1)
        if self._match.shuffle_rivals:
            keys = spread(hashed("guesszoo rivals", self._match.seed), count, first).reshape(others.shape)
            others = np.take_along_axis(others, keys.argsort(), axis=1)
        places = (np.arange(seats) - np.arange(each)[:, None]) % seats
        return np.pad(others, ((0, 0), (1, 0)))[:, places].reshape(-1, seats)

    def groups(self, games: range) -> Array:
        """For the intervals of behaviour. A group must not be tied to one seat or rival, so it is a run of deals."""
        deals = self.games // self.games_a_deal
        return np.arange(games.start, games.stop) // self.games_a_deal * min(GROUPS, deals) // deals

    def seats_taken(self) -> Array:
        """By agent, about how many seats it has in all games together."""
        shares = np.bincount(self._match.order)[1:] / len(self._match.order)
        return np.array([self.games, *self.games * shares * (self._match.seats - 1)])
