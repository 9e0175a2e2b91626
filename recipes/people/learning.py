"""Trains a Records reviser across simulated populations of people.

A revision is a single decision, so a simulated table can score every action. The gradient of the policy's expected
margin is then exact: it needs no critic, no sampled actions and no clipping.
"""

from itertools import pairwise

import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo_baselines.records.layers import candidates, spread_candidates
from guesszoo_training import Run
from guesszoo_training.nn.export import after_first, export
from guesszoo_training.nn.optimising import descend, seeded
from recipes.people.crowds import SimulatedCrowds
from recipes.people.populations import SimulatedTables
from recipes.people.settings import PeopleSettings

_LOG_EVERY = 50  # updates


def _network(sizes: list[int], seed: int) -> nn.Sequential:
    with seeded(seed):
        hidden = [module for shape in pairwise(sizes) for module in (nn.Linear(*shape), nn.ReLU(inplace=True))]
        return nn.Sequential(*hidden, nn.Linear(sizes[-1], 1))


def _exported(first_layer: str, network: nn.Sequential, temperature: float) -> tuple[list[str], dict[str, Array]]:
    layers, weights = export(network)
    for name in ("weight", "bias"):
        weights[f"{len(layers) - 1}.{name}"] /= temperature
    return after_first(first_layer, {}, layers, weights)


def learn(run: Run, settings: PeopleSettings) -> None:
    config = run.config
    tables: SimulatedCrowds | SimulatedTables
    if run.setting.views[0] == "spread":
        tables, first_layer = SimulatedCrowds(run.setting, config.tables[0].opponents, settings), "spread_candidates"
    else:
        tables = SimulatedTables(run.setting, config.tables[0].opponents, settings, run.stream("populations"))
        first_layer = "candidates"
    layer = {"candidates": candidates, "spread_candidates": spread_candidates}[first_layer]
    network = _network([layer.feature_count(run.setting.num_players), *settings.net_arch], run.stream("weights"))
    optimizer = torch.optim.Adam(network.parameters())
    run.resume(network, optimizer)
    steps, recent = run.steps, []
    while steps < config.steps:
        done = steps / config.steps
        entropy = settings.entropy[0] ** (1 - done) * settings.entropy[1] ** done
        observations, scored = tables.draw(settings.batch_size, run.stream("tables", steps))
        margins = torch.from_numpy(scored)
        # The network's outputs are in points, so they need not grow as the entropy weight falls.
        logits = network(torch.from_numpy(layer.describe_candidates(observations))).view_as(margins) / entropy
        log_policy = logits.log_softmax(dim=1).clamp(min=-30)  # smaller chances are denormal, and slow
        loss = (log_policy.exp() * (entropy * log_policy - margins)).sum(dim=1).mean()
        descend(optimizer, loss, settings.learning_rate * (1 - done), max_grad_norm=1.0)

        steps += settings.batch_size
        recent.append((log_policy.detach().exp() * margins).sum(dim=1).mean().item())
        if len(recent) == _LOG_EVERY or steps >= config.steps:
            run.log(steps, {"rollout/margin": sum(recent) / len(recent), "train/entropy_weight": entropy})
            recent.clear()
        if run.due(steps):
            exported = _exported(first_layer, network, settings.temperature or entropy)
            run.save(run.state(steps, network, optimizer), *exported)
