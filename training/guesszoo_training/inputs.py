"""The user's files that a training config names: their fingerprints, and their packing for other machines."""

from typing import Any

from guesszoo_evaluation.inputs import fingerprints
from guesszoo_evaluation.workers.file_bundle import FileBundle
from guesszoo_training.config import TrainConfig


def _own_code(config: TrainConfig) -> list[str]:
    return [name for name in (config.network, config.algorithm) if name and name.startswith("python:")]


def run_fingerprints(config: TrainConfig) -> dict[str, str]:
    """Of all that decides the training. The final evaluation's opponents do not."""
    names = [*_own_code(config), *filter(None, [config.init])]
    found = fingerprints(config.game, {}, names, [config.network_options, config.settings])
    for table in config.tables:
        found |= fingerprints(config.game, table.options, table.agents)
    return found


def packed_config(config: TrainConfig, bundle: FileBundle) -> dict[str, Any]:
    """The config as data, with every file that training needs in the bundle."""
    data = config.model_dump(exclude_none=True)
    for table in (data, *data.get("scenarios", ())):
        table["env"] = bundle.pack_options(table["env"], config.game)
        if "rivals" in table:
            table["rivals"] = [bundle.pack_agent(name, config.game) for name in table["rivals"]]
        if "opponents" in table:
            weights: dict[str, float] = {}
            for name, weight in table["opponents"].items():
                packed = bundle.pack_agent(name, config.game)  # two copies of one file get one name
                weights[packed] = weights.get(packed, 0) + weight
            table["opponents"] = weights
    for name in _own_code(config):
        bundle.pack_agent(name, config.game)
    if config.init:
        data["init"] = bundle.pack_agent(config.init, config.game)
    return data
