"""Distils the Wild Guess planner into a network that sees only the `recall` view and does not search.

The loss is a cross-entropy in which each action counts by its value above the worst one's. Its optimum makes the
action with the best expected value the likeliest, which copying the planner's choices would not: most of those
are ties, and many rest on cards that `recall` does not show.
"""

import itertools
from collections import deque

import numpy as np
import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo_evaluation import evaluate
from guesszoo_training import Run
from guesszoo_training.nn.export import export
from guesszoo_training.nn.optimising import descend, seeded
from guesszoo_training.nn.scaling import Scaling
from recipes.distill.features import Features
from recipes.distill.lessons import Lessons, Teacher
from recipes.distill.settings import DistillSettings
from recipes.masking import masked_by_action

_MIXED = 16  # rounds in each batch
_WARM_UP = 0.02  # of the run
_CHECK_GAMES = 2000
_PATIENCE = 100  # rounds without a lesson


def _draw(memory: deque[Lessons], size: int, random: np.random.Generator) -> list[torch.Tensor]:
    parts = []
    for index in random.integers(len(memory), size=_MIXED):
        rows = random.integers(len(memory[index].gains), size=-(-size // _MIXED))
        parts.append([array.take(rows, axis=0) for array in memory[index]])
    return [torch.from_numpy(np.concatenate(arrays)[:size]) for arrays in zip(*parts, strict=True)]


def _sharpened(network: nn.Sequential, features: Features, sharpness: float) -> tuple[list[str], dict[str, Array]]:
    layers, weights = export(network)
    for name in ("weight", "bias"):
        weights[f"{len(layers) - 1}.{name}"] *= sharpness
    return features.put_before(layers, weights)


def _next_round(teacher: Teacher, number: int) -> Lessons:
    for attempt in range(_PATIENCE):
        if len((lessons := teacher.teach(number * _PATIENCE + attempt)).gains):
            return lessons
    raise InputError("no choice made a difference in these games; raise settings.games, or check the env options")


def learn(run: Run, settings: DistillSettings) -> None:
    """A step is one lesson."""
    config = run.config
    features = Features(run.setting.layouts[run.view], run.setting.num_players)
    sizes = [features.size, *settings.net_arch]
    with seeded(run.stream("network")):
        hidden = [layer for pair in itertools.pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
        scaling = Scaling(sizes[0])
        network = nn.Sequential(scaling, *hidden, nn.Linear(sizes[-1], run.setting.mask_size(run.view)))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=settings.weight_decay, fused=True)

    state = run.resume(network, optimizer)
    steps, rounds = run.steps, int(state.extra.get("rounds", 0)) if state else 0
    teacher = Teacher(run, settings, features)
    # Lessons follow from the seed, so a resumed run plays them again instead of storing them.
    kept = range(max(rounds - settings.memory, 0), rounds)
    memory = deque((_next_round(teacher, number) for number in kept), settings.memory)

    while steps < config.steps:
        memory.append(fresh := _next_round(teacher, rounds))
        if rounds == 0 and state is None:
            scaling.fit(fresh.features)
        done = steps / config.steps
        steps, rounds = steps + len(fresh.gains), rounds + 1
        rate = settings.learning_rate * min(steps / config.steps / _WARM_UP, 1 - done)
        random, losses = np.random.default_rng(run.stream("batches", rounds)), []
        for _ in range(max(round(settings.reuse * len(fresh.gains) / settings.batch_size), 1)):
            inputs, masks, gains = _draw(memory, settings.batch_size, random)
            logits = masked_by_action(network(inputs), masks)
            loss = -(gains.T * logits.log_softmax(0)).sum() / settings.batch_size
            descend(optimizer, loss, rate)
            losses.append(loss.item())

        figures = {"train/loss": float(np.mean(losses))}
        if run.due(steps):
            layers, weights = _sharpened(network, features, settings.sharpness)
            run.save(run.state(steps, network, optimizer, extra={"rounds": rounds}), layers, weights)
            table = {"against": config.tables[0].agents[0], "reference": False, **config.table_options}
            result = evaluate(run.folder, config.game, games=_CHECK_GAMES, seed=run.stream("check"), **table)
            figures["rollout/win_rate"] = result.win_rate
        run.log(steps, figures)
