"""Learns Wild Guess from wins and the simulator alone, by Q-learning on two branches of every decision.

The simulator plays the learner's choice, and in a copy of the game a choice with another outcome: a miss for a hit, or
another target for a wild. The opponents reply in both. Each outcome's chance of winning is then moved toward the
network's own estimate at its next decision, or toward the result. The two branches share their cards, so their
difference, which is all that a choice rests on, has little noise in it.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import quoted
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import make_agent
from guesszoo_baselines.wild_guess.layers.outcomes import OUTPUTS
from guesszoo_training.nn.optimising import descend, seeded
from guesszoo_training.nn.saved_state import pack
from guesszoo_training.run import Run, State
from guesszoo_training.wild_guess.branching.branches import Branches
from guesszoo_training.wild_guess.branching.network import OutcomeNetwork
from guesszoo_training.wild_guess.branching.settings import BranchingSettings

_PATIENCE = 0.998  # a discount for each decision, so that a win is not put off for ever
_DIFFERENCE = 16.0  # the weight of the error in the difference between two branches
_ROUTINE = 0.2  # a decision without error is drawn as if it had this share of the mean one
_WARM_UP, _COOL_DOWN = 30, 0.7  # the learning rate rises for so many updates, and falls for this share of the run
_SETTLED = 0.03  # a game counts as settled when the learner's chance is this close to 0 or 1
_WEIGHT_DECAY = 0.01
_LOG_EVERY = 20  # updates


class _Decisions(NamedTuple):
    rows: Array
    features: Array  # of all positions that were weighed
    places: Array  # of the two branches' outcomes, among the outputs for those
    expected: Array  # their chances of winning, as estimated beforehand


def rehearse(run: Run, settings: BranchingSettings) -> None:
    """Before a run folder is made, refuse an opponent or a start that this algorithm cannot use."""
    (table,) = run.config.tables
    for name in table.opponents:
        if make_agent(name, run.config.game, seed=0, **table.options).needs.get("view") == "table":
            raise InputError(f"branching copies games, but not the memory that the opponent {quoted(name)} plays from")
    _build_network(run, settings)


def _build_network(run: Run, settings: BranchingSettings) -> OutcomeNetwork:
    with seeded(run.stream("network")):
        if (start := run.starting_checkpoint()) is None:
            return OutcomeNetwork(run.setting, settings.net_arch)
        network = OutcomeNetwork.like(run.setting, start)
    if settings.net_arch not in (BranchingSettings.model_fields["net_arch"].default, network.widths):
        raise InputError(f"init does not fit this run: its net_arch is {list(network.widths)}")
    return network


def _loss(network: OutcomeNetwork, made: _Decisions, found: Array, size: int, random: np.random.Generator) -> Tensor:
    """Most decisions hold no surprise. So they are drawn by their error, and weighted to make up for that."""
    errors = np.abs(found - made.expected) @ np.ones(2) + 1e-9
    shares = (errors + _ROUTINE * errors.mean()) / ((1 + _ROUTINE) * errors.sum())
    drawn = np.searchsorted(shares.cumsum()[:-1], (random.random() + np.arange(size)) / size)
    positions, outputs = np.divmod(made.places[drawn].reshape(-1, 1), OUTPUTS)
    logits = network(made.features[positions[:, 0]]).gather(1, torch.from_numpy(outputs)).view(-1, 2)
    targets = torch.from_numpy(found[drawn])
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(1)
    both: Tensor = losses + _DIFFERENCE * (logits.sigmoid() - targets).diff().squeeze(1).square()
    return (both / torch.from_numpy(shares[drawn] * len(shares)).float()).mean()


def learn(run: Run, settings: BranchingSettings) -> None:
    config, network = run.config, _build_network(run, settings)
    matrices = [parameter for parameter in network.body.parameters() if parameter.ndim == 2]
    others = [parameter for parameter in network.parameters() if not any(parameter is each for each in matrices)]
    muon = torch.optim.Muon(matrices, momentum=0.9, weight_decay=_WEIGHT_DECAY, ns_steps=4)
    adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)
    run.resume(network, muon, adam)
    for slots in muon.state.values():
        if "mean" in slots:  # its name in release 0.2.0
            slots["momentum_buffer"] = slots.pop("mean")

    steps, updates, (table,) = run.steps, 0, config.tables
    seed = run.stream("rivals") % 2**31
    rivals = [make_batch_agent(name, config.game, seed, **table.options) for name in table.opponents]
    branches = Branches(settings, rivals, list(table.opponents.values()), network.first.cards, table.options)
    made = None
    while steps < config.steps:
        if made is None:  # also after each save, so that a run goes on from there as a resumed one would
            random = np.random.default_rng(run.stream("games", steps))
            fresh = branches.deal(np.arange(settings.n_envs), random)
        arrived = branches.arrive()
        positions = network.first.describe(arrived.observations)
        chances = network.first.estimates(positions, network.chances(positions.features))
        worths = np.where(arrived.masks, network.first.weigh(arrived.observations, chances), -1)
        best, values = worths.argmax(axis=1), arrived.won.astype(np.float32)
        values[arrived.running] = _PATIENCE * worths[np.arange(len(best)), best]

        rows = fresh
        if made is not None and len(made.rows):
            found = values[made.rows[:, None] ^ np.arange(2)]
            rate = settings.learning_rate * min((1 + steps / settings.n_envs) / _WARM_UP, 1)
            rate *= min((1 - steps / config.steps) / _COOL_DOWN, 1)
            adam.zero_grad()
            descend(muon, _loss(network, made, found, settings.batch_size, random), rate)
            adam.param_groups[0]["lr"] = rate / 10
            adam.step()
            steps, updates = steps + len(made.rows), updates + 1
            if updates % _LOG_EVERY == 0 or run.due(steps):
                run.log(steps, {"train/error": float(np.abs(found - made.expected).mean())})
            if run.due(steps):
                run.save(State(steps, pack(network, muon, adam), {}), *network.export())
                made = None
                continue
            rows = np.concatenate([made.rows ^ (random.random(len(made.rows)) < settings.explore), fresh])

        settled = np.abs(values[rows] - 0.5) > 0.5 - _SETTLED
        going = branches.goes_on(rows) & ~(settled & (random.random(len(rows)) < settings.resign))
        at = np.searchsorted(arrived.running, rows[going])
        outcomes = at[:, None], branches.branch(rows[going], best[at], random)
        made = _Decisions(rows[going], positions.features, positions.places[outcomes], chances[outcomes])
        fresh = branches.deal(rows[~going] // 2, random)
