"""Trains a Records reviser across simulated populations of people.

A revision is a single decision, so a simulated table can score every action. The gradient of the policy's expected
margin is then exact: it needs no critic, no sampled actions and no clipping.
"""

from itertools import pairwise

import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.layers.candidates import describe_candidates, feature_count
from guesszoo_training.nn.export import export
from guesszoo_training.nn.saved_state import pack, unpack
from guesszoo_training.recipes.people.populations import SimulatedTables
from guesszoo_training.run import Run, State

_LOG_EVERY = 50  # updates


def _network(sizes: list[int], seed: int) -> nn.Sequential:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden = [module for shape in pairwise(sizes) for module in (nn.Linear(*shape), nn.ReLU(inplace=True))]
        return nn.Sequential(*hidden, nn.Linear(sizes[-1], 1))


def _exported(network: nn.Sequential, entropy: float) -> tuple[list[str], dict[str, Array]]:
    layers, weights = export(network)
    moved = {}
    for key, array in weights.items():
        index, name = key.split(".")
        moved[f"{int(index) + 1}.{name}"] = array / entropy if int(index) == len(layers) - 1 else array
    return ["candidates", *layers], moved


def learn(run: Run) -> None:
    config, settings = run.config, run.config.people
    assert settings is not None
    tables = SimulatedTables(run.setting, config.opponents, settings, run.stream("populations"))
    network = _network([feature_count(run.setting.num_players), *settings.net_arch], run.stream("weights"))
    optimizer = torch.optim.Adam(network.parameters())
    steps, recent = 0, []
    if state := run.restore():
        unpack(state.arrays, network, optimizer)
        steps = state.steps
    while steps < config.steps:
        done = steps / config.steps
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - done)
        entropy = settings.entropy[0] ** (1 - done) * settings.entropy[1] ** done
        observations, scored = tables.draw(settings.batch_size, run.stream("tables", steps))
        margins = torch.from_numpy(scored)
        # The network's outputs are in points, so they need not grow as the entropy weight falls.
        logits = network(torch.from_numpy(describe_candidates(observations))).view_as(margins) / entropy
        log_policy = logits.log_softmax(dim=1).clamp(min=-30)  # smaller chances are denormal, and slow
        loss = (log_policy.exp() * (entropy * log_policy - margins)).sum(dim=1).mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()

        steps += settings.batch_size
        recent.append((log_policy.detach().exp() * margins).sum(dim=1).mean().item())
        if len(recent) == _LOG_EVERY or steps >= config.steps:
            run.log(steps, {"rollout/margin": sum(recent) / len(recent), "train/entropy_weight": entropy})
            recent.clear()
        if steps >= min(run.steps + config.checkpoint_every, config.steps):
            run.save(State(steps, pack(network, optimizer), {}), *_exported(network, entropy))
