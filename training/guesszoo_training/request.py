"""What a user's config says, before any default; and where the rest comes from."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from guesszoo.errors import InputError
from guesszoo.files.config import ConfigSource, config_folder, config_name, read_config
from guesszoo.installing import checkout
from guesszoo.registry import game_class, game_names
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.llm.names import as_begun, is_llm
from guesszoo_evaluation.tournaments.config import last_arguments_win
from guesszoo_training.catalogue import PLAIN, SECTIONS, algorithms_of
from guesszoo_training.games import NETWORKS, STARTERS
from guesszoo_training.migration import FORMER_PRESETS, is_written_out, migrated, with_recipes_as_plug_ins
from guesszoo_training.raw_config import Data, difference, merged, scenario_entries, section, with_agents_renamed
from guesszoo_training.starting_point import needs_of_start


@dataclass(frozen=True)
class Request:
    said: Data
    where: str = "the config"  # for messages
    is_preset: bool = False
    ready_made: Data = field(default_factory=dict)  # what a preset, or a config that a run wrote out, says by itself

    @classmethod
    def read(cls, config: ConfigSource, resuming: bool = False) -> Self:
        name = os.fspath(config) if isinstance(config, str | os.PathLike) else ""
        is_preset = bool(name) and not os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113 (take any text)
        if is_preset and (moved := FORMER_PRESETS.get(name.removesuffix(".toml"))):
            if not resuming:
                raise InputError(f"{name} is no longer a preset: name the file {moved} in a checkout of guesszoo")
            config = root / moved if (root := checkout()) else {}
        data = _with_full_paths(migrated(read_config(config)), config_folder(config))
        return cls(data, config_name(name or config), is_preset, data if is_preset or is_written_out(data) else {})

    @property
    def own_words(self) -> Data:
        return difference(self.said, self.ready_made)

    def changed(self, overrides: Sequence[str], seed: int | None = None) -> Self:
        said = read_config(self.said, overrides)
        if seed is not None:
            said["seed"] = seed
        keys = [re.split("[.=]", override)[0].strip() for override in overrides]
        if [key for key in keys if key in ("opponents", "scenarios")][-1:] == ["scenarios"]:
            said.pop("opponents", None)  # as with any key, the later word replaces the earlier
        return replace(self, said=_with_full_paths(with_recipes_as_plug_ins(said), Path()))

    def resuming(self, stored: Mapping[str, Any]) -> Data:
        """The whole config with which a stored run goes on: what is unsaid stays as that run began."""
        stored, said = migrated(stored), self.said
        method: Data = {key: said[key] for key in ("game", "algorithm") if key in said}
        if difference(method, stored):
            return said  # another run altogether, which is refused when the two are compared
        if "began_with" in stored:
            said = self.own_words if self.is_preset else said  # today's preset is not the one that it began with
            said = with_agents_renamed(said, last_arguments_win)
            if "scenarios" in self.said:  # that release ignored opponents beside them
                said = {key: value for key, value in said.items() if key != "opponents"}
        return migrated(merged(stored, _with_stored_versions(said, stored)))

    def starting(self) -> Iterator[Data]:
        """The whole configs with which a new run could start, the best first."""
        said, game = self.said, self.said.get("game")
        if game not in game_names():
            yield said
            return
        starter, view_option = STARTERS[game], game_class(game).view_option
        views, sections = _views_in(said, view_option), said.keys() & SECTIONS.keys()
        other_network = said.get("network") not in (None, starter.get("network"))
        suits = not ("algorithm" in said or other_network or PLAIN in sections or views)
        if suits:
            yield self._with_fitting_network(merged(starter, said))
        if not (suits and sections):  # a section of the starter's algorithm asks for the starter
            yield self._with_fitting_network(said)
            if not views and section(said, PLAIN).get("input_scales"):  # they may be for the first default view
                yield merged({"env": {view_option: game_class(game).unnamed_view()}}, said)

    def _with_fitting_network(self, data: Data) -> Data:
        """The view and the network of a preset or starter give way to the user's `init`, view or layers."""
        own, game = self.own_words, data["game"]
        view_option, name = game_class(game).view_option, str(data.get("algorithm", PLAIN))
        algorithm = algorithms_of(game).get(name)
        layers = section(own, name).keys() & set(algorithm.settings.shaping if algorithm else ())
        views = _views_in(own, view_option)
        if "network" not in own and str(data.get("network")) in NETWORKS[game] and ("init" in own or views or layers):
            data = {key: value for key, value in data.items() if key != "network"}
        options = {key: value for key, value in section(data, "env").items() if key != view_option}
        needs = needs_of_start(data.get("init"), game, options)
        if views:
            needs.pop("env", None)
        return merged(data, {key: value for key, value in needs.items() if key == "env" or key not in data})


def _views_in(data: Data, view_option: str) -> list[Any]:
    return [view for table in (data, *scenario_entries(data)) if (view := section(table, "env").get(view_option))]


def _with_full_paths(data: Data, folder: Path) -> Data:
    """Files are looked for in `folder` first. Their paths are absolute, so that the run can resume from anywhere."""
    for table in (data, *scenario_entries(data)) if data.get("game") in game_names() else ():
        env = section(table, "env")
        for key, file in game_class(data["game"]).named_files(env).items():
            if isinstance(file, str):
                env[key] = str((folder / file if (folder / file).exists() else Path(file).expanduser()).resolve())
    return data


def find_pinned(name: str, pinned: Iterable[str]) -> str:
    """Of the names that a run has pinned, the one that this name stood for; or else the name itself."""
    for other in sorted(pinned):
        if is_llm(name) and split_name(as_begun(name, other)) == split_name(other):
            return other
        if name == re.sub(r"^pretrained:v\d+(?=:|$)", "pretrained", other):
            return other
    return name


def _with_stored_versions(said: Data, stored: Data) -> Data:
    """A bare `pretrained` goes on meaning the network that the run began with, and a model keeps its defaults."""
    pinned: list[str] = []

    def note(name: str) -> str:
        pinned.append(name)
        return name

    with_agents_renamed(stored, note)
    return with_agents_renamed(said, lambda name: find_pinned(name, pinned))
