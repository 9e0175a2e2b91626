"""What a training config may hold. Reading one needs no torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from guesszoo.files.config import Config, Settings, find_config, read_config, validate
from guesszoo.options import choice
from guesszoo.registry import game_class, game_names, known_game
from guesszoo.seeds import MAX_SEED
from guesszoo_baselines.networks.checkpoint import describe_fit
from guesszoo_evaluation.evaluation import MAX_GAMES
from guesszoo_training.algorithms.sb3.settings import SB3Settings
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.limits import MAX_STEPS, check_layers
from guesszoo_training.own_code import split_own
from guesszoo_training.recipes.distill.settings import DistillSettings
from guesszoo_training.recipes.memory.settings import MemorySettings
from guesszoo_training.recipes.people.settings import PeopleSettings
from guesszoo_training.recipes.stacks.settings import StacksSettings
from guesszoo_training.tables import Matchup, Opponents, ScenarioEntry, own_table, scenario_tables
from guesszoo_training.wild_guess.branching.settings import BranchingSettings

# By algorithm, the module whose `learn(run)` trains it. Its settings are the config's section of the same name.
TRAINERS = {
    "sb3": "guesszoo_training.algorithms.sb3.learning",
    "selfplay": "guesszoo_training.algorithms.selfplay.learning",
    "people": "guesszoo_training.recipes.people.learning",
    "distill": "guesszoo_training.recipes.distill.learning",
    "memory": "guesszoo_training.recipes.memory.learning",
    "branching": "guesszoo_training.wild_guess.branching.learning",
    "stacks": "guesszoo_training.recipes.stacks.learning",
}
_OPEN = ("sb3", "selfplay")  # the others each make one shipped agent, from a network and tables of their own

Seed = Annotated[int, Field(ge=0, le=MAX_SEED // 2)]  # TOML's whole numbers are signed


class Evaluation(Settings):
    """The games that the finished policy plays, on deals that training never draws."""

    against: tuple[str, ...] | None = None  # a table of each in turn; by default, each opponent or scenario
    games: int = Field(default=20_000, ge=0, le=MAX_GAMES)  # against each; 0 skips the evaluation
    seed: Seed = 0
    replay_deals: bool = True

    @field_validator("against", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class TrainConfig(Config):
    game: str
    algorithm: str = "sb3"  # one of TRAINERS, or python:module:function
    seed: Seed = 0
    steps: int = Field(1_000_000, ge=0, le=MAX_STEPS)  # the learner's decisions
    checkpoint_every: int = Field(500_000, ge=1)  # steps
    threads: int = Field(1, ge=1, le=256)  # torch's; a result repeats only with the same number
    opponents: Opponents = Field({"random": 1.0})
    env: dict[str, Any] = Field(default_factory=dict)
    learner: dict[str, Any] | None = None  # the options that follow it from seat to seat
    scenarios: tuple[ScenarioEntry, ...] | None = Field(default=None, min_length=1, max_length=200)
    network: str | None = None  # python:module:Class
    network_options: dict[str, Any] | None = None
    init: str | None = None  # the agent to start from
    evaluation: Evaluation = Evaluation()
    settings: dict[str, Any] | None = None  # of the user's own algorithm
    sb3: SB3Settings | None = None
    selfplay: SelfPlaySettings | None = None
    people: PeopleSettings | None = None
    distill: DistillSettings | None = None
    memory: MemorySettings | None = None
    branching: BranchingSettings | None = None
    stacks: StacksSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_own_section(cls, data: Any) -> Any:
        algorithm = data.get("algorithm", "sb3") if isinstance(data, Mapping) else None
        return {algorithm: {}, **data} if isinstance(algorithm, str) and algorithm in TRAINERS else data

    @field_validator("game")
    @classmethod
    def _known_game(cls, game: str) -> str:
        return known_game(game)

    @field_validator("algorithm")
    @classmethod
    def _known_algorithm(cls, algorithm: str) -> str:
        if not algorithm.startswith("python:"):
            return choice("algorithm", algorithm, [*TRAINERS, "python:module:function"])
        split_own(algorithm, "algorithm")
        return algorithm

    @field_validator("scenarios", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        own = self.algorithm not in TRAINERS
        for other in TRAINERS if own else (*TRAINERS, "settings"):
            if other != self.algorithm and getattr(self, other) is not None:
                raise ValueError(f"the section [{other}] has no effect, since algorithm is {self.algorithm!r}")
        for key in () if own or self.algorithm in _OPEN else ("network", "scenarios", "learner"):
            if getattr(self, key) is not None:
                raise ValueError(f"the algorithm {self.algorithm!r} takes no {key}; {' and '.join(_OPEN)} do")
        if self.network is not None:
            split_own(self.network, "network")
        elif self.network_options is not None:
            raise ValueError("network_options has no effect without network")
        if not (self.steps or self.init):
            raise ValueError("steps must be at least 1, unless init names a network to start from")
        for key in ("net_arch", "shared_arch", "value_arch"):
            check_layers(f"{self.algorithm}.{key}", getattr(self.section, key, None) or ())
        self._check_tables()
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
            if hasattr(self.section, "check_table"):
                self.section.check_table(setting)
            if self.selfplay:
                self.selfplay.shares(table)
            elif (table.current, table.past) != (None, None):
                raise ValueError(f"{table.name}: current and past are for the algorithm 'selfplay'")
            fits[table.name] = describe_fit(setting, setting.views[0])
        (first, fit), *rest = fits.items()
        for name, other in rest:
            if key := next((key for key in fit if fit[key] != other[key]), None):
                raise ValueError(
                    f"one network cannot play both {first} and {name}: their {key} is {fit[key]} and {other[key]}. "
                    "env.num_players puts all scenarios at one table size"
                )

    @property
    def section(self) -> Any:
        """The algorithm's own settings."""
        return getattr(self, self.algorithm) if self.algorithm in TRAINERS else self.settings or {}

    @property
    def tables(self) -> list[Matchup]:
        """Where the learner trains."""
        if self.scenarios is None:
            return [own_table(self.game, self.env, self.opponents, self.learner or {})]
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


def load_config(name_or_path: str | Path, overrides: Sequence[str] = (), seed: int | None = None) -> TrainConfig:
    """A config file or preset, changed by `KEY=VALUE` overrides, and checked."""
    path = find_config(name_or_path)
    data = read_config(path, overrides)
    if seed is not None:
        data["seed"] = seed
    entries = data.get("scenarios") if isinstance(data.get("scenarios"), list) else ()
    envs = [data.get("env"), *(entry.get("env") for entry in entries or () if isinstance(entry, dict))]
    for key in game_class(data["game"]).file_options if data.get("game") in game_names() else ():
        typed = any(override.partition("=")[0].strip() == f"env.{key}" for override in overrides)
        for env in envs:
            # Absolute, so that the run can be resumed from any folder.
            if isinstance(env, dict) and isinstance(env.get(key), str):
                beside = path.parent / env[key]
                env[key] = str((beside if beside.exists() and not typed else Path(env[key]).expanduser()).resolve())
    return validate(TrainConfig, data, name_or_path)
