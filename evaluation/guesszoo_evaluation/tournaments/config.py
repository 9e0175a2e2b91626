"""What a tournament's config may say."""

import collections
import contextlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator

from guesszoo.files.config import Config, ConfigSource, Settings, apply_override, config_name, read_config, validate
from guesszoo.messages import quoted
from guesszoo.registry import known_game
from guesszoo_baselines.factory import split_name, versioned_name
from guesszoo_evaluation.design import default_options, replays_deals

MAX_ENTRANTS = 200
OBJECT = "object:"  # begins the name of an agent, class or function that was passed as itself
Agents = Any  # a name, path, class, function or agent, or a list of them for the training seeds of one config
_BEFORE_ARGUMENT = re.compile(r"[,:]\s*(?=[A-Za-z_]\w*(?:\.\w+)?=)")


class Outside(Settings):
    """How `python:module:factory` agents are held to account."""

    guard: bool = True  # false: they run unchecked in the worker's own process, at batch speed
    move_seconds: float | None = Field(default=None, gt=0, le=1e6)  # by default the game's
    startup_seconds: float = Field(default=120, gt=0, le=1e6)


class TournamentConfig(Config):
    game: Annotated[str, AfterValidator(known_game)]
    entrants: dict[str, list[str]]  # by name: one agent, or several training seeds of one config
    seed: int = Field(0, ge=0, lt=2**63)
    deals: int | None = Field(default=None, ge=2, le=10**8)  # see `make_plan` for the default
    games: int | None = Field(default=None, ge=1, le=10**9)  # if given, as many deals as make this many games
    replay_deals: bool | None = None  # false: as many games, each on a deal of its own. By default the game decides
    max_lineups: int = Field(default=120, ge=1, le=10_000)
    games_per_job: int | None = Field(default=None, ge=1, le=2**18)
    env: dict[str, Any] = Field(default_factory=dict)
    outside: Outside = Outside()

    @field_validator("entrants", mode="before")
    @classmethod
    def _read_entrants(cls, given: Any) -> dict[str, list[str]]:
        entrants = {}
        for name, value in _by_name(given).items():
            if value is False:  # so that `--set entrants.random=false` takes one out of a preset
                continue
            agents = list(value) if isinstance(value, list | tuple) else [value]
            if not agents or not all(isinstance(agent, str | os.PathLike) for agent in agents):
                raise ValueError(
                    f"{quoted(name)} must name an agent, or be a list of one config's run folders "
                    "(a name with a dot in it needs quotes)"
                )
            if not str(name).strip() or len(str(name)) > 200:
                raise ValueError(f"a name needs 1 to 200 characters; got {quoted(name)}")
            entrants[name] = [os.fspath(agent) for agent in agents]
            if len(set(entrants[name])) < len(agents):
                raise ValueError(f"{quoted(name)} lists the same agent twice, which is not two training seeds")
        if not 2 <= len(entrants) <= MAX_ENTRANTS:
            raise ValueError(f"a tournament needs 2 to {MAX_ENTRANTS} entrants; got {len(entrants)}")
        return entrants

    @field_validator("env")
    @classmethod
    def _no_raising(cls, env: dict[str, Any]) -> dict[str, Any]:
        if env.get("illegal_action", "miss") != "miss":
            raise ValueError("illegal_action cannot be set: a tournament counts illegal moves as misses")
        return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in env.items()}

    def pinned(self) -> Self:
        """With today's defaults and versions spelled out, so that a later release plays the same games."""
        env = default_options(self.game) | self.env
        entrants = {name: [versioned_name(agent, self.game) for agent in own] for name, own in self.entrants.items()}
        replay_deals = replays_deals(self.game, self.replay_deals)
        return self.model_copy(update={"env": env, "entrants": entrants, "replay_deals": replay_deals})


def load_config(
    config: ConfigSource,
    overrides: Sequence[str] = (),
    entrants: Mapping[str, Agents] | None = None,
    name_of: Callable[[Any], Any] = lambda agent: agent,
    stored: TournamentConfig | None = None,
) -> TournamentConfig:
    """A file, preset or dict, with more entrants and then the overrides. `name_of` turns objects into names.

    To resume, give the `stored` config: it supplies whatever the others leave unsaid.
    """
    data = read_config(config)
    data["entrants"] = _named(data.get("entrants", {}), name_of)
    more = _named(entrants or {}, name_of)
    with contextlib.suppress(ValueError):  # `validate` says it again, with the file's name
        data["entrants"] = _by_name(data["entrants"]) | more
    for override in overrides:
        if not _set_argument(data["entrants"], override):
            apply_override(data, override)
    checked = validate(TournamentConfig, data, config_name(config))
    return checked if stored is None or stored.game != checked.game else _as_begun(checked, stored)


def _as_begun(config: TournamentConfig, stored: TournamentConfig) -> TournamentConfig:
    said, before = config.model_dump(exclude_unset=True), stored.model_dump()
    sections = {key: before[key] | said.get(key, {}) for key in ("env", "outside")}
    for name, agents in said["entrants"].items():
        for place, (agent, old) in enumerate(zip(agents, stored.entrants.get(name, ()), strict=False)):
            if split_name(agent)[0] == "pretrained" and (version := re.match(r"pretrained:v\d+", old)):
                agents[place] = version[0] + agent.removeprefix("pretrained")
    return TournamentConfig.model_validate(before | said | sections)


def last_arguments_win(agent: str) -> str:
    """An agent's name with only the last value of an argument that it has twice."""
    head, *arguments = _BEFORE_ARGUMENT.split(agent)
    by_key = {argument.partition("=")[0]: argument for argument in arguments}
    return agent if len(by_key) == len(arguments) else f"{head}:{','.join(by_key.values())}"


def _set_argument(entrants: Any, override: str) -> bool:
    """Take `entrants.NAME.ARGUMENT=VALUE` into that entrant's agents, and say whether the override was of that kind."""
    key, equals, value = (part.strip() for part in override.partition("="))
    section, name, argument = [*key.split(".", 2), "", ""][:3]
    if not (equals and section == "entrants" and argument[:1].isidentifier() and isinstance(entrants, dict)):
        return False
    agents = entrants.get(name)
    agents = agents if isinstance(agents, list) else [agents]
    if not all(isinstance(agent, str | os.PathLike) for agent in agents):
        return False
    longer = (f"{agent}{',' if split_name(agent)[1] else ':'}{argument}={value}" for agent in agents)
    entrants[name] = [last_arguments_win(agent) for agent in longer]
    return True


def _by_name(entrants: Any) -> dict[str, Any]:
    if isinstance(entrants, Mapping):
        return dict(entrants)
    if not isinstance(entrants, list | tuple) or not all(isinstance(each, str | os.PathLike) for each in entrants):
        raise ValueError('must be a list of agents, or a section of lines such as name = "agent"')
    names = [os.fspath(each) for each in entrants]
    if twice := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ValueError(f"{quoted(twice[0])} enters twice; give each a name in an [entrants] section")
    return {name.removeprefix(OBJECT): name for name in names}


def _named(value: Any, name_of: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _named(item, name_of) for key, item in value.items()}
    return [_named(item, name_of) for item in value] if isinstance(value, list | tuple) else name_of(value)
