"""The games that a finished policy plays."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo_evaluation import evaluate
from guesszoo_training.config import TrainConfig


def rivals_of(config: TrainConfig) -> Sequence[str]:
    """The opponents of the final evaluation. With scenarios, only those that the config names for it."""
    against = config.evaluation.against
    usual = [] if config.scenarios else list(config.opponents)
    return () if not config.evaluation.games else usual if against is None else against


def evaluate_run(config: TrainConfig, folder: Path) -> dict[str, dict[str, Any]]:
    """By opponent or scenario."""
    asked, results = config.evaluation, {}

    def play(against: str | list[str], carried: Mapping[str, Any] | None, options: Mapping[str, Any]) -> dict[str, Any]:
        return evaluate(
            folder, config.game, against=against, games=asked.games, seed=asked.seed, replay_deals=asked.replay_deals,
            shuffle_rivals=isinstance(against, list), carried=carried or None, **options,
        ).to_dict()  # fmt: skip

    for rival in rivals_of(config):
        results[rival] = play(rival, config.learner, config.table_options)
    for table in config.tables if config.scenarios and asked.games and asked.against is None else ():
        if table.rivals:
            results[table.name] = play(list(table.rivals), table.learner, table.options)
        for opponent in table.opponents:
            results[f"{table.name}: {opponent}"] = play(opponent, table.learner, table.options)
    return results
