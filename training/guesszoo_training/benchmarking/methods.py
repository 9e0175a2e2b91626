"""The methods of a benchmark: their names, and the runs that each config needs. All mistakes are refused here."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.config import preset_names
from guesszoo.messages import name_key, nearest, plain, quoted
from guesszoo.registry import game_class
from guesszoo_baselines.factory import AgentLike, name_of, split_name
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.networks.checkpoint import describe_fit
from guesszoo_baselines.scenario import Suite
from guesszoo_evaluation.scenarios import seat_in_suite
from guesszoo_training.config import ConfigLike, TrainConfig, load_config
from guesszoo_training.migration import FORMER_PRESETS
from guesszoo_training.request import find_pinned
from guesszoo_training.trainer import check_config

MethodLike = ConfigLike | AgentLike
Methods = MethodLike | Sequence[MethodLike] | Mapping[str, MethodLike]

MAX_METHODS = 100


@dataclass(frozen=True)
class Agent:
    """A method that is not trained here."""

    name: str
    agent: AgentLike
    source: str  # its versioned name

    def stored(self) -> dict[str, Any]:
        return {"agent": self.source}


@dataclass(frozen=True)
class Recipe:
    """A method that is trained once for each seed."""

    name: str
    config: TrainConfig
    source: str  # its file or preset
    by_size: dict[int, TrainConfig] = field(default_factory=dict)  # empty if one run plays the whole suite

    def stored(self) -> dict[str, Any]:
        return {"config": self.config.as_data()}

    def seeds(self, count: int) -> range:
        return range(self.config.seed, self.config.seed + count)

    def folder(self, seed: int) -> str:
        """Of that seed's agent, which is a run or a folder of runs."""
        safe = re.sub(r"[^A-Za-z0-9_-]", "_", self.name)[:40]
        if safe != self.name:
            safe += "-" + hashlib.sha256(self.name.encode(errors="replace")).hexdigest()[:8]
        return f"runs/{safe}/seed{seed}"

    def runs(self, seed: int) -> dict[str, TrainConfig]:
        """By folder."""
        configs = {f"{self.folder(seed)}/players{size}": config for size, config in self.by_size.items()}
        return {
            folder: config.model_copy(update={"seed": seed})
            for folder, config in (configs or {self.folder(seed): self.config}).items()
        }


def read_methods(
    methods: Methods, game: str, suite: Suite, overrides: Sequence[str], stored: Mapping[str, Mapping[str, Any]]
) -> list[Agent | Recipe]:
    """`stored` has what the folder knows of each name, which fills in whatever a method leaves unsaid."""
    named = _named(methods, game)
    if overrides and not any(map(_is_config, named.values())):
        raise InputError("--set changes the configs among the methods, and there are none")
    found: list[Agent | Recipe] = []
    for name, given in named.items():
        if _is_config(given):
            config = load_config(given, overrides, stored=stored.get(name, {}).get("config"))
            found.append(_recipe(name, given, config, game, suite))
        else:
            found.append(_agent(name, given, stored.get(name, {}).get("agent"), game, suite))
    return found


def _is_config(method: Any) -> bool:
    if not isinstance(method, str | os.PathLike):
        return isinstance(method, Mapping | TrainConfig)
    head = split_name(method)[0]
    return head.lower().endswith(".toml") or (head in (*preset_names(), *FORMER_PRESETS) and not Path(head).exists())


def _named(methods: Any, game: str) -> dict[str, Any]:
    if isinstance(methods, Mapping) and "game" not in methods:
        pairs = list(methods.items())
    else:
        listed = methods if isinstance(methods, list | tuple) else [methods]
        pairs = [(_name(method, game, place), method) for place, method in enumerate(listed, 1)]
    if not 1 <= len(pairs) <= MAX_METHODS:
        raise InputError(f"a benchmark takes 1 to {MAX_METHODS} methods; got {len(pairs)}")
    keys = set()
    for name, _ in pairs:
        if not (isinstance(name, str) and name.strip()):
            raise InputError(f"a method's name must be some text; got {name!r}")
        if name_key(name) in keys:
            raise InputError(
                f"two methods are named {quoted(name)}. A config is named by its file's stem, so rename one; "
                "or, in Python, pass a dict of methods by name"
            )
        keys.add(name_key(name))
    return dict(pairs)


def _name(method: Any, game: str, place: int) -> str:
    if isinstance(method, str | os.PathLike):
        return Path(method).stem if _is_config(method) else os.fspath(method)
    return f"config{place}" if _is_config(method) else name_of(method, game)


def _agent(name: str, agent: Any, stored: str | None, game: str, suite: Suite) -> Agent:
    if isinstance(agent, str | os.PathLike):
        agent = name_of(find_pinned(os.fspath(agent), [stored] if stored else []), game)
    try:
        seat_in_suite(agent, game, suite, 0)
    except InputError as error:
        is_unknown = isinstance(agent, str) and agent not in ROSTERS[game].bots and not Path(agent).exists()
        close = nearest(agent, preset_names(), 0.8) if is_unknown else None
        raise InputError(
            f"{plain(name)}: {error}" + (f". Or did you mean the preset {close}?" if close else "")
        ) from None
    return Agent(name, agent, name_of(agent, game))


def _recipe(name: str, given: Any, config: TrainConfig, game: str, suite: Suite) -> Recipe:
    if config.game != game:
        raise InputError(f"{plain(name)} is a config for {config.game}, and this benchmark is of {game}")
    config, kind = config.pinned(), game_class(game)
    check_config(config)
    source = os.fspath(given) if isinstance(given, str | os.PathLike) else f"{name}.toml"
    sizes = sorted({scenario.num_players for scenario in suite.scenarios})
    own = kind(**config.tables[0].env)
    view = own.views[0]
    if all(describe_fit(kind(num_players=size), view) == describe_fit(own, view) for size in sizes):
        return Recipe(name, config, source)
    return Recipe(name, config, source, {size: _resized(name, config, size) for size in sizes})


def _resized(name: str, config: TrainConfig, size: int) -> TrainConfig:
    try:
        resized = load_config({}, [f"env.num_players={size}"], stored=config.as_data())
        if any(table.env["num_players"] != size for table in resized.tables):
            raise InputError("an entry of its scenarios fixes another number")
        check_config(resized)
    except InputError as error:
        raise InputError(
            f"{plain(name)} needs a run for each table size of the suite, but cannot train with {size} players: "
            f"{error}. For a partial score, train it yourself and name its run folder"
        ) from None
    return resized
