"""What follows the training: the choice of how the policy plays, and the games that measure it."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.registry import game_class
from guesszoo_baselines.networks.checkpoint import FILE_NAME, Checkpoint, load_checkpoint
from guesszoo_baselines.networks.policy import Policy
from guesszoo_evaluation import Evaluation, evaluate
from guesszoo_evaluation.marks import list_marks
from guesszoo_training.config import TrainConfig
from guesszoo_training.run import Run

_CHOICE_GAMES = 4000  # for each way of playing


class _Match(NamedTuple):
    name: str
    against: str | list[str]
    learner: Mapping[str, Any] | None
    options: Mapping[str, Any]
    weight: float = 1.0
    is_scenario: bool = False

    def play(self, agent: Policy | Path, config: TrainConfig, games: int, seed: int, reference: bool) -> Evaluation:
        return evaluate(
            agent,
            config.game,
            against=self.against,
            games=games,
            seed=seed,
            replay_deals=config.evaluation.replay_deals,
            shuffle_rivals=isinstance(self.against, list),
            carried=self.learner or None,
            reference=reference,
            **self.options,
        )


def _training_matches(config: TrainConfig) -> Iterator[_Match]:
    """One for each table of rivals, and one for each opponent of the other tables."""
    for table in config.tables:
        if table.rivals:
            yield _Match(
                table.name, list(table.rivals), table.learner, table.options, table.weight, bool(table.scenario)
            )
        for opponent, weight in table.opponents.items():
            name = f"{table.name}: {opponent}" if table.name else opponent
            share = weight / sum(table.opponents.values())
            yield _Match(name, opponent, table.learner, table.options, table.weight * share)


def _named_matches(config: TrainConfig) -> Iterator[_Match]:
    """One for each agent of `evaluation.against`, at each table size that the run trained at."""
    sizes = sorted({game_class(config.game)(**table.env).num_players for table in config.tables})
    for players, rival in itertools.product(sizes, config.evaluation.against or ()):
        name = f"{players} players: {rival}" if sizes[1:] else rival
        yield _Match(name, rival, config.learner, config.table_options | {"num_players": players})


def rivals_of(config: TrainConfig) -> Sequence[str]:
    """The opponents of the final evaluation. With scenarios, only those that the config names for it."""
    against = config.evaluation.against
    if not config.evaluation.games:
        return ()
    return list(config.opponents or ()) if against is None else against


def finish_checkpoint(run: Run) -> None:
    """Write into the checkpoint how it is to play, and that its training is over."""
    config, saved = run.config, load_checkpoint(run.folder)
    checkpoint, way = saved, config.evaluation.play
    if saved.can_sample and (way != "best" or (config.evaluation.games and run.steps)):
        greedy = _greedy_is_better(run, saved) if way == "best" else way == "greedy"
        if greedy != bool(saved.fit.get("deterministic")):
            checkpoint = checkpoint.played(greedy=greedy)
    if saved.notes.get("planned_steps", 0) > run.steps:  # the algorithm stopped early, or `steps` was lowered
        checkpoint = replace(checkpoint, notes=checkpoint.notes | {"planned_steps": run.steps})
    if checkpoint is not saved:
        run.write_checkpoint(checkpoint)


def _greedy_is_better(run: Run, checkpoint: Checkpoint) -> bool:
    """Judged at the training tables and on deals of its own, so that the final evaluation decides nothing."""
    matches, lead = list(_training_matches(run.config)), 0.0
    for match in matches:
        share = match.weight / sum(each.weight for each in matches)
        games = math.ceil(share * min(run.config.evaluation.games, _CHOICE_GAMES))
        seed, setting = run.stream("play"), game_class(run.config.game)(**match.options)
        policies = [Policy(setting, seed % 2**31, checkpoint.played(greedy=greedy)) for greedy in (True, False)]
        greedy, sampled = (match.play(policy, run.config, games, seed, reference=False) for policy in policies)
        lead += share * (greedy.win_rate - sampled.win_rate)
    return lead > 0


def evaluate_run(config: TrainConfig, folder: Path) -> dict[str, dict[str, Any]]:
    """By opponent or scenario."""
    asked = config.evaluation
    if not asked.games:
        return {}
    results = {}
    for match in _training_matches(config) if asked.against is None else _named_matches(config):
        # By its full path, since the folder may have a bot's name. The result stays true when the folder is moved.
        played = match.play(folder.absolute(), config, asked.games, asked.seed, reference=True)
        marks = [*played.marks, *list_marks(trained_on=match.is_scenario and config.steps > 0)]
        results[match.name] = played.to_dict() | {"agent": FILE_NAME, "marks": marks}
    return results
