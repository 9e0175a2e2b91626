"""The user's files that a training config names: their fingerprints, and their packing for other machines."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.files.changes import labelled_file
from guesszoo.registry import game_class
from guesszoo_baselines.factory import split_name
from guesszoo_evaluation.inputs import FilesUsed, checkpoint_of, code_used, data_fingerprints, game_code_used, merged
from guesszoo_evaluation.workers.file_bundle import FileBundle, map_texts
from guesszoo_training.config import TrainConfig

_MAY_NAME_FILES = ("env", "init", "opponents", "rivals", "against")


def _agents(config: TrainConfig) -> list[str]:
    return [*filter(None, [config.init]), *(agent for table in config.tables for agent in table.agents)]


def _code_used(config: TrainConfig, more_agents: Sequence[str] = ()) -> FilesUsed:
    """What the user's algorithm, network, agents and game rest on."""
    settings = [config.settings, config.network_options]
    own = (config.algorithm, config.network or "")
    used = [code_used(name, settings) for name in own if name.startswith("python:")]
    used += [code_used(agent) for agent in (*_agents(config), *more_agents) if agent.startswith("python:")]
    return merged(game_code_used(config.game), *used)


def run_fingerprints(config: TrainConfig) -> dict[str, str]:
    """Of all that decides the training. The final evaluation's opponents do not."""
    return packed_fingerprints(config) | _code_used(config).inputs


def packed_fingerprints(config: TrainConfig) -> dict[str, str]:
    """The part of those that has other paths on another machine: decks, banks and checkpoints."""
    found = data_fingerprints(config.game, {}, _agents(config))
    for table in config.tables:
        found |= data_fingerprints(config.game, table.options, ())
    return found


def agent_fingerprints(game: str, agents: Sequence[str]) -> dict[str, str]:
    code = merged(*(code_used(agent) for agent in agents if agent.startswith("python:")))
    return data_fingerprints(game, {}, agents) | code.inputs


def updated_fingerprints(config: TrainConfig, stored: Mapping[str, str], folder: Path) -> dict[str, str]:
    """With the files that the user's code has read since the run began, and without those that it has written."""
    inputs = merged(FilesUsed(dict(stored), []), _code_used(config)).inputs
    files = {label: labelled_file(label) for label in inputs}
    own = {label for label, file in files.items() if file and file.resolve().is_relative_to(folder.resolve())}
    return {label: digest for label, digest in inputs.items() if label not in own}


def packed_config(
    config: TrainConfig, rivals: Sequence[str], bundle: FileBundle
) -> tuple[dict[str, Any], dict[str, str]]:
    """The config as data, with its files in the bundle; and for each name in the bundle, the path that it replaces."""
    named = (game_class(config.game).named_files(table.options) for table in config.tables)
    files = {path: Path(path) for each in named for path in each.values()}
    for agent in (*_agents(config), *rivals):
        if checkpoint := checkpoint_of(agent, config.game):
            files[split_name(agent)[0]] = checkpoint
    packed = {path: bundle.add_file(file, prefix=f"{place}-") for place, (path, file) in enumerate(files.items())}
    bundle.add_code(_code_used(config, rivals).inputs)

    def pack(text: str) -> str:
        head = split_name(text)[0]
        return packed[head] + text.removeprefix(head) if head in packed else text

    data = config.as_data()
    for table in (data, data["evaluation"], *data.get("scenarios", ())):
        table |= {key: map_texts(table[key], pack) for key in _MAY_NAME_FILES if key in table}
    return data, {name: path for path, name in packed.items()}
