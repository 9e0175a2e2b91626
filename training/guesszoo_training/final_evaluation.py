"""The games that a finished policy plays."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo_evaluation import evaluate
from guesszoo_training.config import TrainConfig

__all__: list[str] = []


def rivals_of(config: TrainConfig) -> Sequence[str]:
    """The opponents of the final evaluation. With scenarios, only those that the config names for it."""
    against = config.evaluation.against
    usual = [] if config.scenarios else list(config.opponents)
    return () if not config.evaluation.games else usual if against is None else against


def evaluate_run(config: TrainConfig, folder: Path) -> dict[str, dict[str, Any]]:
    """By opponent or scenario."""
    matches: dict[str, tuple[Any, Mapping[str, Any], Mapping[str, Any]]] = {
        rival: (rival, config.table_options, config.learner or {}) for rival in rivals_of(config)
    }
    for table in (
        config.tables if config.scenarios and config.evaluation.games and config.evaluation.against is None else ()
    ):
        tables = (
            {table.name: list(table.rivals)} if table.rivals else {f"{table.name}: {n}": n for n in table.opponents}
        )
        matches |= {name: (against, table.options, table.learner) for name, against in tables.items()}
    sizes: dict[str, Any] = {"games": config.evaluation.games, "seed": config.evaluation.seed}
    return {
        name: evaluate(_carrying(folder, carried), config.game, against=against, **sizes, **options).to_dict()
        for name, (against, options, carried) in matches.items()
    }


def _carrying(folder: Path, carried: Mapping[str, Any]) -> str | Path:
    arguments = [f"{option}.{key}={value}" for option, parts in carried.items() for key, value in parts.items()]
    return f"{os.fspath(folder.absolute())}:{','.join(arguments)}" if arguments else folder
