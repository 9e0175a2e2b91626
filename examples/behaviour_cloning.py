"""Behaviour cloning: record `counter` in Wild Guess, make a Minari dataset of it, and train a network to imitate it.

Needs the `minari` and `train` extras. Run it as `python examples/behaviour_cloning.py`.
"""

import os
import tempfile

import numpy as np
import torch
from torch import nn

from guesszoo_evaluation import evaluate, to_minari

with tempfile.TemporaryDirectory() as folder:
    os.environ["MINARI_DATASETS_PATH"] = folder  # without this line, the dataset stays in ~/.minari
    file = f"{folder}/counter.parquet"
    evaluate("counter", "wild_guess", games=300, seed=1, replay_deals=False, decisions=file, observations=True)
    episodes = list(to_minari(file, "wild_guess/counter-v0").iterate_episodes())

# An episode has one more observation than it has actions.
seen = torch.tensor(np.concatenate([each.observations["observation"][:-1] for each in episodes])).float()
legal = torch.tensor(np.concatenate([each.observations["action_mask"][:-1] for each in episodes])).bool()
actions = torch.tensor(np.concatenate([each.actions for each in episodes]))

torch.manual_seed(0)
network = nn.Sequential(nn.Linear(seen.shape[1], 64), nn.ReLU(), nn.Linear(64, legal.shape[1]))
optimizer = torch.optim.Adam(network.parameters(), 0.003)
for rows in torch.randint(len(seen), (1000, 256)):
    loss = nn.functional.cross_entropy(network(seen[rows]).masked_fill(~legal[rows], -1e8), actions[rows])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


class Clone:
    def __init__(self):
        self.needs = {"view": "recall"}

    def reset_batch(self, ids, seeds):
        pass

    @torch.no_grad()
    def act_batch(self, observations, ids):
        logits = network(torch.tensor(observations["observation"]).float()).numpy()
        return np.where(observations["action_mask"], logits, -np.inf).argmax(axis=1)


result = evaluate(Clone(), "wild_guess", against="counter", games=4000, seed=2)
low, high = result.ci95
print(
    f"From {len(actions):,} decisions, the clone wins {result.win_rate:.1%} ({low:.1%} to {high:.1%}) against counter"
)
