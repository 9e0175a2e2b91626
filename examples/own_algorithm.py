"""A trainer of your own: advantage actor-critic on n-step returns, for discrete actions.

It only learns. The run folder, logging, resuming, the final evaluation and sweeps come from guesszoo:

    cd examples && guesszoo train own_algorithm.toml --out ../runs/own
"""

import numpy as np
import torch
from torch import nn


def mlp(run, inputs, width, outputs):
    return nn.Sequential(run.scaling(), nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


def learn(run, settings):
    size, actions = run.setting.layouts[run.view].size, run.setting.mask_size(run.view)
    width = settings.get("width", 64)
    policy = run.starting_network() or mlp(run, size, width, actions)  # the config's `init`, if it has one
    networks = nn.ModuleDict({"policy": policy, "value": mlp(run, size, width, 1)})
    optimizer = torch.optim.Adam(networks.parameters(), settings.get("learning_rate", 0.003))
    run.resume(networks, optimizer)

    # Games in play are not saved. So new ones are dealt after every save, just as they are on resuming.
    while run.steps < run.config.steps:
        steps = learn_until_due(run, settings, networks, optimizer)
        run.save_policy(steps, policy, networks, optimizer)


def learn_until_due(run, settings, networks, optimizer):
    envs = run.vec_env(settings.get("games", 256))

    def chances(observations):
        outputs = networks["policy"](observations)
        logits = outputs[0] if isinstance(outputs, tuple) else outputs  # a starting network returns its memory too
        legal = torch.from_numpy(envs.action_masks())
        return torch.distributions.Categorical(logits=logits.masked_fill(~legal, -1e8))

    steps, observations, shares = run.steps, torch.from_numpy(envs.reset()).float(), []
    while not run.due(steps):
        rollout = []
        for _ in range(settings.get("moves", 4)):
            choice = chances(observations)
            actions, values = choice.sample(), networks["value"](observations)[:, 0]
            seen, rewards, over, infos = envs.step(actions.numpy())
            rollout.append((choice.log_prob(actions), choice.entropy(), values, rewards, over))
            shares += [infos[game]["share"] for game in np.flatnonzero(over)]
            observations, steps = torch.from_numpy(seen).float(), steps + len(seen)

        returns, loss = networks["value"](observations)[:, 0].detach(), 0
        for log_prob, entropy, values, rewards, over in reversed(rollout):
            returns = torch.from_numpy(rewards) + settings.get("gamma", 0.8) * returns * torch.from_numpy(~over)
            advantages = returns - values
            loss += (advantages**2 / 2 - log_prob * advantages.detach() - 0.01 * entropy).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

        if len(shares) >= 500 or run.due(steps):
            run.log(steps, {"train/loss": loss.item()} | ({"rollout/win_rate": np.mean(shares)} if shares else {}))
            shares.clear()
    return steps
