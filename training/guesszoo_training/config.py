"""What a training config may hold. Reading one needs no torch, and runs none of the user's code."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Union

from pydantic import (
    Field,
    PrivateAttr,
    SerializeAsAny,
    ValidationInfo,
    WrapValidator,
    create_model,
    field_validator,
    model_validator,
)

from guesszoo.errors import InputError
from guesszoo.files.config import Config, Settings, validate
from guesszoo.game import Game
from guesszoo.options import choice
from guesszoo.registry import game_class, known_game
from guesszoo.seeds import MAX_SEED
from guesszoo_baselines.factory import versioned_name
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.llm.seating import with_style
from guesszoo_baselines.networks.checkpoint import describe_fit
from guesszoo_evaluation.design import MAX_GAMES, replays_deals
from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.catalogue import PLAIN, SECTIONS, algorithms_of
from guesszoo_training.games import NETWORKS
from guesszoo_training.limits import MAX_STEPS
from guesszoo_training.own_code import split_own
from guesszoo_training.raw_config import Data, section, with_agents_renamed, with_env_defaults
from guesszoo_training.request import Request
from guesszoo_training.tables import Matchup, Opponents, ScenarioEntry, own_tables, scenario_tables

Seed = Annotated[int, Field(ge=0, le=MAX_SEED // 2)]  # TOML's whole numbers are signed


class _ForGame(Config):
    game: str  # before the sections, whose form depends on it

    @field_validator("game")
    @classmethod
    def _known_game(cls, game: str) -> str:
        return known_game(game)


def _read_section(given: Any, _: Any, info: ValidationInfo) -> Any:
    """The game's form of the algorithm checks it. A wrong game or algorithm is reported under its own key."""
    algorithm = algorithms_of(info.data["game"]).get(str(info.field_name)) if "game" in info.data else None
    return algorithm.settings.model_validate(given) if algorithm and given is not None else given


if TYPE_CHECKING:

    class _WithSections(_ForGame):
        def __getattr__(self, algorithm: str) -> Any: ...

else:
    _FIELDS = {
        name: (Annotated[Union[*forms, None], WrapValidator(_read_section), SerializeAsAny()], None)
        for name, forms in SECTIONS.items()
    }
    _WithSections = create_model("_WithSections", __base__=_ForGame, **_FIELDS)


class Evaluation(Settings):
    """The games that the finished policy plays, on deals that training never draws."""

    against: tuple[str, ...] | None = None  # a table of each in turn; by default, each opponent or scenario
    games: int = Field(default=20_000, ge=0, le=MAX_GAMES)  # against each; 0 skips the evaluation
    seed: Seed = 0
    replay_deals: bool | None = None  # by default, the game's own design
    play: Literal["best", "sampled", "greedy"] = "best"  # how the policy picks its actions, here and wherever it sits

    @field_validator("against", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class TrainConfig(_WithSections):
    """A checked config. A shipped algorithm's settings are the attribute of its name, such as `sb3`."""

    algorithm: str = PLAIN  # one that ships, or python:module:function
    seed: Seed = 0
    steps: int = Field(1_000_000, ge=0, le=MAX_STEPS)  # the learner's decisions
    checkpoint_every: int = Field(500_000, ge=1)  # steps
    threads: int = Field(1, ge=1, le=256)  # torch's; a result repeats only with the same number
    opponents: Opponents | None = None  # the game's default opponent, unless there are scenarios
    env: dict[str, Any] = Field(default_factory=dict)
    learner: dict[str, Any] | None = None  # the options that follow it from seat to seat
    scenarios: tuple[ScenarioEntry, ...] | None = Field(default=None, min_length=1, max_length=200)
    network: str | None = None  # one that ships, or python:module:Class
    network_options: dict[str, Any] | None = None
    init: str | None = None  # the agent to start from
    evaluation: Evaluation = Evaluation()
    settings: dict[str, Any] | None = None  # of the user's own algorithm
    began_with: str | None = None  # set by the migration: the run is of that release or an earlier one

    _request: Request | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _with_section_and_opponent(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        data = dict(given)
        if isinstance(algorithm := data.get("algorithm", PLAIN), str) and algorithm in SECTIONS:
            data.setdefault(algorithm, {})
        game, unsaid = data.get("game"), data.get("scenarios") is None and data.get("opponents") is None
        if unsaid and isinstance(game, str) and game in ROSTERS:
            data["opponents"] = ROSTERS[game].default_opponent
        return data

    @field_validator("algorithm")
    @classmethod
    def _known_algorithm(cls, algorithm: str, info: ValidationInfo) -> str:
        if not algorithm.startswith("python:"):
            shipped = algorithms_of(info.data["game"]) if "game" in info.data else SECTIONS
            return choice("algorithm", algorithm, [*shipped, "python:module:function"])
        split_own(algorithm, "algorithm")
        return algorithm

    @field_validator("scenarios", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for other in (*SECTIONS, "settings"):
            if other != self.section_name and getattr(self, other) is not None:
                raise ValueError(f"the section [{other}] has no effect, since algorithm is {self.algorithm!r}")
        if self.opponents and self.scenarios:
            raise ValueError("opponents has no effect beside scenarios; give it to an entry of scenarios")
        if self.network is not None and self.network not in NETWORKS[self.game]:
            split_own(self.network, "network", shipped=NETWORKS[self.game])
        if self.network is None and self.network_options is not None:
            raise ValueError("network_options has no effect without network")
        if not (self.steps or self.init):
            raise ValueError("steps must be at least 1, unless init names a network to start from")
        self._check_tables()
        if self.algorithm in SECTIONS:
            self.check_against(self.section)
        return self

    def _check_tables(self) -> None:
        kind, fits = game_class(self.game), {}
        for table in self.tables:
            view = table.env.get(kind.view_option, "")
            if not isinstance(view, str):
                raise ValueError(f"env.{kind.view_option} is the learner's alone, so it takes one value")
            if view in kind.question_views:
                others = " or ".join(repr(view) for view in kind.all_views if view not in kind.question_views)
                raise ValueError(f"env.{kind.view_option}: a network cannot read questions, so use {others}")
            try:
                setting = kind(**table.env)
                setting.admit([table.learner])
            except ValueError as error:
                raise ValueError(f"{table.name or 'env'}: {error}") from None
            if table.scenario and table.scenario.views and setting.views[0] not in table.scenario.views:
                raise ValueError(f"{table.name} needs env.{kind.view_option} to be {' or '.join(table.scenario.views)}")
            fits[table.name] = describe_fit(setting, setting.views[0])
        (first, fit), *rest = fits.items()
        for name, other in rest:
            if key := next((key for key in fit if fit[key] != other[key]), None):
                raise ValueError(
                    f"one network cannot play both {first} and {name}: their {key} is {fit[key]} and {other[key]}. "
                    f"Give env.num_players one value{_any_size_advice(kind)}"
                )

    def check_against(self, settings: AlgorithmSettings) -> None:
        """Raise a `ValueError` if the algorithm with these settings would ignore a key, or cannot train at a table."""
        for key, words in self.optional_keys().items():
            if key not in settings.takes:
                raise ValueError(f"the algorithm {self.algorithm!r} takes no {words}")
        games = [game_class(self.game)(**table.env) for table in self.tables]
        for game, table in zip(games, self.tables, strict=True):
            settings.check_table(game, table)
        settings.check_sizes({game.num_players for game in games})

    def optional_keys(self) -> dict[str, str]:
        """Those that it gives and that not every algorithm takes, each with its name for a message."""
        given = {key: key for key in ("init", "network", "scenarios", "learner") if getattr(self, key)}
        if any((table.current, table.past) != (None, None) for table in self.tables):
            given["shares"] = "current or past in a scenario"
        return given

    @property
    def network_class(self) -> str | None:
        """`network` as python:module:Class, whether it ships or not."""
        return self.network and NETWORKS[self.game].get(self.network, self.network)

    @property
    def section_name(self) -> str:
        return self.algorithm if self.algorithm in SECTIONS else "settings"

    @property
    def section(self) -> Any:
        """The algorithm's own settings: its model if it ships, and else a dict."""
        return getattr(self, self.section_name) or {}

    @property
    def tables(self) -> list[Matchup]:
        """Where the learner trains."""
        if self.scenarios is None:
            return own_tables(self.game, self.env, self.opponents or {}, self.learner or {})
        return scenario_tables(self.game, self.scenarios, self.env, self.learner or {})

    @property
    def shared_env(self) -> dict[str, Any]:
        """The env options on which all its tables agree."""
        first, *others = (table.env for table in self.tables)
        return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}

    @property
    def table_options(self) -> dict[str, Any]:
        """The env options that all seats share: those without the learner's view or action mode."""
        return {key: value for key, value in self.shared_env.items() if key != game_class(self.game).view_option}

    def as_data(self) -> Data:
        """As a config file would hold it."""
        return self.model_dump(mode="json", exclude_none=True)

    def pinned(self) -> "TrainConfig":
        """The config to store: it leaves nothing to a default or a bare name that a later release could change."""

        def pin(name: str) -> str:
            return with_style(versioned_name(name, self.game), self.game, against_bots=True)

        data = with_env_defaults(with_agents_renamed(self.as_data(), pin), game_class(self.game)().options)
        data["evaluation"]["replay_deals"] = replays_deals(self.game, self.evaluation.replay_deals)
        return validate(TrainConfig, data, self.request.where).asked_for_by(self.request)

    @property
    def request(self) -> Request:
        """What the user said. A resumed run takes the rest from its folder, and not from today's defaults."""
        return self._request or Request(self.model_dump(mode="json", exclude_unset=True, exclude_none=True))

    def asked_for_by(self, request: Request) -> Self:
        self._request = request
        return self

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        changes = copy.model_dump(mode="json", include=set(update or ()), exclude_none=True)
        said = {key: value for key, value in self.request.said.items() if key not in (update or ())}
        return copy.asked_for_by(replace(self.request, said=said | changes))

    def __eq__(self, other: object) -> bool:
        """Two configs are equal if they train the same run."""
        return isinstance(other, TrainConfig) and self.pinned().as_data() == other.pinned().as_data()


def _any_size_advice(kind: type[Game]) -> str:
    return f", or let env.{kind.view_option} be {' or '.join(kind.any_size_views)}" if kind.any_size_views else ""


ConfigLike = TrainConfig | str | os.PathLike[str] | Mapping[str, Any]


def load_config(
    name_or_path: ConfigLike,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    *,
    stored: Mapping[str, Any] | None = None,
) -> TrainConfig:
    """A preset, file, dict or `TrainConfig`, changed by `KEY=VALUE` overrides, filled in and checked.

    To resume, give the config that the run has `stored`. What is left unsaid then comes from there.
    """
    if isinstance(name_or_path, TrainConfig):
        if not overrides and seed is None and stored is None:
            return name_or_path
        request = name_or_path.request.changed(overrides, seed)
    else:
        request = Request.read(name_or_path, resuming=stored is not None).changed(overrides, seed)
    if stored is not None:
        return validate(TrainConfig, request.resuming(stored), request.where).asked_for_by(request)
    refusals = []
    for data in request.starting():
        try:
            return _new_config(data, request)
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _new_config(data: Data, request: Request) -> TrainConfig:
    """A resumed run is spared the check of idle keys, which earlier releases let through."""
    config = validate(TrainConfig, data, request.where).asked_for_by(request)
    if config.algorithm in SECTIONS:
        refuse_idle_keys(config, config.section)
    return config


def refuse_idle_keys(config: TrainConfig, settings: AlgorithmSettings) -> None:
    """Only those that the user wrote: a preset's keys may fall idle when the user changes another."""
    written = section(config.request.own_words, config.section_name)
    setting = game_class(config.game)(**config.tables[0].env)
    idle = settings.idle_keys(setting, config.optional_keys())
    if idle := [f"{config.section_name}.{key}" for key in idle if key in written]:
        raise InputError(f"{config.request.where}: the other settings leave no use for {', '.join(idle)}")
