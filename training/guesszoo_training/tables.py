"""The tables that a run trains at: the config's own, or one for each of its scenarios."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from guesszoo.errors import InputError
from guesszoo.files.config import Settings
from guesszoo.messages import quoted
from guesszoo.registry import game_class
from guesszoo_baselines.games import find_scenario
from guesszoo_baselines.scenario import Scenario


def _weighted(names: Any) -> Any:
    names = [names] if isinstance(names, str) else names
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        weights = dict.fromkeys(names, 0.0)
        for name in names:
            weights[name] += 1
        return weights
    return names


Weight = Annotated[float, Field(gt=0, le=1e12)]
Opponents = Annotated[dict[str, Weight], Field(min_length=1, max_length=200), BeforeValidator(_weighted)]


class ScenarioEntry(Settings):
    """An item of `scenarios`: a named scenario, perhaps with changes, or a table of the user's own."""

    name: str | None = None  # of a scenario; or, with rivals or opponents, only a label
    rivals: tuple[str, ...] | None = Field(default=None, min_length=1)  # one for each other seat
    opponents: Opponents | None = None  # or else those from which each other seat draws
    env: dict[str, Any] = Field(default_factory=dict)
    learner: dict[str, Any] = Field(default_factory=dict)
    weight: Weight = 1.0  # its share of the games
    current: float | None = Field(default=None, ge=0, le=1)  # in self-play, in place of that section's
    past: float | None = Field(default=None, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _says_who_plays(self) -> Self:
        if bool(self.rivals and self.opponents) or not (self.name or self.rivals or self.opponents):
            raise ValueError("give a scenario's name, or rivals, or opponents")
        return self


class Matchup(NamedTuple):
    name: str
    env: dict[str, Any]  # with the learner's view
    options: dict[str, Any]  # without it
    opponents: Mapping[str, float]  # by weight; empty if there are rivals
    rivals: tuple[str, ...]  # shuffled over the other seats in each game
    learner: Mapping[str, Any]
    weight: float = 1.0
    current: float | None = None
    past: float | None = None
    scenario: Scenario | None = None  # of the game's suite

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys([*self.opponents, *self.rivals]))


def _sizes(env: Mapping[str, Any]) -> list[Any]:
    """`num_players` may be a list, whose sizes share the games evenly."""
    given = env.get("num_players")
    if not isinstance(given, list | tuple):
        return [given]
    if not given or any(given.count(players) > 1 for players in given):
        raise InputError(f"env.num_players must name at least one size, and each only once; got {quoted(given)}")
    return list(given)


def own_tables(
    game: str, env: Mapping[str, Any], opponents: Mapping[str, float], learner: Mapping[str, Any]
) -> list[Matchup]:
    """One for each number of players."""
    several = len(sizes := _sizes(env)) > 1
    return [
        _table(game, {**env, **_seating(players)}, opponents, learner)._replace(name=f"{players} players" * several)
        for players in sizes
    ]


def _seating(players: Any) -> dict[str, Any]:
    return {} if players is None else {"num_players": players}


def _table(game: str, env: Mapping[str, Any], opponents: Mapping[str, float], learner: Mapping[str, Any]) -> Matchup:
    options = {key: value for key, value in env.items() if key != game_class(game).view_option}
    return Matchup("", dict(env), options, opponents, (), learner)


def scenario_tables(
    game: str, entries: Sequence[ScenarioEntry], env: Mapping[str, Any], learner: Mapping[str, Any]
) -> list[Matchup]:
    """`env` fills in what a scenario leaves open. Its numbers of players, if it has any, resize them all."""
    tables: list[Matchup] = []
    sizes = [_sizes({**env, **entry.env}) for entry in entries]
    for number, entry, players in [(at, entry, n) for at, entry in enumerate(entries) for n in sizes[at]]:
        name, own = entry.name or f"table {number}", entry.rivals or entry.opponents
        scenario = Scenario(name, "", entry.rivals or ()) if own else find_scenario(game, name)
        if players is not None and (len(sizes[number]) > 1 if own else players != scenario.num_players):
            name += f" ({players} players)"
        if scenario.rivals and players is not None and players in game_class(game).player_counts:
            scenario = scenario.resized(players)
        size = _seating(scenario.num_players if scenario.rivals and players is None else players)
        carried = {**learner, **scenario.learner, **entry.learner}
        table = _table(game, {**env, **scenario.options, **entry.env, **size}, entry.opponents or {}, carried)
        if not own and (entry.learner or entry.env.keys() - {"num_players", game_class(game).view_option}):
            name += " (changed)"
        name += f" ({number})" * any(other.name == name for other in tables)
        table = table._replace(name=name, rivals=scenario.rivals, scenario=None if own else scenario)
        tables.append(table._replace(weight=entry.weight / len(sizes[number]), current=entry.current, past=entry.past))
    return tables


def share_out(games: int, tables: Sequence[Matchup]) -> list[int]:
    """How many of the games are at each table: by weight, and at least one."""
    if games < len(tables):
        raise InputError(f"{len(tables)} scenarios need at least as many games at once; got {games}")
    weights = np.cumsum([0, *(table.weight for table in tables)])
    counts: list[int] = (1 + np.diff(np.rint(weights / weights[-1] * (games - len(tables))))).astype(int).tolist()
    return counts
