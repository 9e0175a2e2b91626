"""What a training config may hold. Reading one needs no torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from guesszoo.files.config import Config, Settings, find_config, read_config, validate
from guesszoo.options import choice
from guesszoo.registry import game_class, game_names, known_game
from guesszoo.seeds import MAX_SEED
from guesszoo_training.algorithms.sb3.settings import SB3Settings
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.recipes.distill.settings import DistillSettings
from guesszoo_training.recipes.memory.settings import MemorySettings
from guesszoo_training.recipes.people.settings import PeopleSettings

# By algorithm, the module whose `learn(run)` trains it. Its settings are the config's section of the same name.
TRAINERS = {
    "sb3": "guesszoo_training.algorithms.sb3.learning",
    "selfplay": "guesszoo_training.algorithms.selfplay.learning",
    "people": "guesszoo_training.recipes.people.learning",
    "distill": "guesszoo_training.recipes.distill.learning",
    "memory": "guesszoo_training.recipes.memory.learning",
}

Seed = Annotated[int, Field(ge=0, le=MAX_SEED // 2)]  # TOML's whole numbers are signed


class Evaluation(Settings):
    """The games that the finished policy plays, on deals that training never draws."""

    against: tuple[str, ...] | None = None  # a table of each in turn; by default, of each opponent
    games: int = Field(default=20_000, ge=0)  # against each; 0 skips the evaluation
    seed: Seed = 0

    @field_validator("against", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class TrainConfig(Config):
    game: str
    algorithm: str = "sb3"
    seed: Seed = 0
    steps: int = Field(1_000_000, ge=1)  # the learner's decisions
    checkpoint_every: int = Field(500_000, ge=1)  # steps
    threads: int = Field(1, ge=1, le=256)  # torch's; a result repeats only with the same number
    opponents: dict[str, Annotated[float, Field(gt=0)]] = Field({"random": 1.0}, min_length=1)  # names and weights
    env: dict[str, Any] = Field(default_factory=dict)
    evaluation: Evaluation = Evaluation()
    sb3: SB3Settings | None = None
    selfplay: SelfPlaySettings | None = None
    people: PeopleSettings | None = None
    distill: DistillSettings | None = None
    memory: MemorySettings | None = None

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
        return choice("algorithm", algorithm, list(TRAINERS))

    @field_validator("opponents", mode="before")
    @classmethod
    def _weighted(cls, names: Any) -> Any:
        names = [names] if isinstance(names, str) else names
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            return {name: float(names.count(name)) for name in names}
        return names

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for other in TRAINERS:
            if other != self.algorithm and getattr(self, other) is not None:
                raise ValueError(f"the section [{other}] has no effect, since algorithm is {self.algorithm!r}")
        kind = game_class(self.game)
        if not isinstance(self.env.get(kind.view_option, ""), str):
            raise ValueError(f"env.{kind.view_option} is the learner's alone, so it takes one value")
        if self.env.get(kind.view_option) in kind.question_views:
            others = " or ".join(repr(view) for view in kind.all_views if view not in kind.question_views)
            raise ValueError(f"env.{kind.view_option}: a network cannot read questions, so use {others}")
        try:
            setting = kind(**self.env)
        except ValueError as error:
            raise ValueError(f"env: {error}") from None
        if self.sb3:
            self.sb3.scales(setting.layouts[setting.views[0]])
        for section in (self.selfplay, self.memory, self.people):
            if section:
                section.check_table(setting)
        return self

    @property
    def table_options(self) -> dict[str, Any]:
        """The env options that all seats share: `env` without the learner's view or action mode."""
        return {key: value for key, value in self.env.items() if key != game_class(self.game).view_option}


def load_config(name_or_path: str | Path, overrides: Sequence[str] = (), seed: int | None = None) -> TrainConfig:
    """A config file or preset, changed by `KEY=VALUE` overrides, and checked."""
    path = find_config(name_or_path)
    data = read_config(path, overrides)
    if seed is not None:
        data["seed"] = seed
    env = data.get("env")
    for key in game_class(data["game"]).file_options if data.get("game") in game_names() else ():
        # Absolute, so that the run can be resumed from any folder.
        if isinstance(env, dict) and isinstance(env.get(key), str):
            beside = path.parent / env[key]
            typed = any(override.partition("=")[0].strip() == f"env.{key}" for override in overrides)
            env[key] = str((beside if beside.exists() and not typed else Path(env[key]).expanduser()).resolve())
    return validate(TrainConfig, data, name_or_path)
