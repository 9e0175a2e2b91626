"""Self-play PPO in one file, in the manner of CleanRL, on the batch interface. One network plays every seat.

Run: python examples/cleanrl_ppo.py --game wild_guess
"""

from typing import Literal

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.distributions import Categorical

from guesszoo import records_v1, wild_guess_v0

NUM_GAMES, NUM_STEPS, EPOCHS, MINIBATCH = 256, 32, 2, 1024
GAMMA, LAMBDA, CLIP, ENTROPY, LEARNING_RATE = 0.9, 0.8, 0.2, 0.01, 3e-3


class Agent(nn.Module):
    def __init__(self, high: Tensor, actions: int) -> None:
        super().__init__()
        self.high = high
        self.body = nn.Sequential(nn.Linear(len(high), 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())
        self.actor, self.critic = nn.Linear(64, actions), nn.Linear(64, 1)

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Categorical, Tensor]:
        hidden = self.body(observation / self.high)
        return Categorical(logits=self.actor(hidden).masked_fill(mask == 0, -1e9)), self.critic(hidden).squeeze(-1)


def estimate_advantages(seats: Tensor, values: Tensor, rewards: Tensor, dones: Tensor) -> Tensor:
    """GAE in which a transition runs to the same seat's next decision, and earns all of its rewards until then.

    `seats` and `values` are (steps, games, movers), `rewards` (steps, games, players), `dones` (steps, games).
    """
    advantages = torch.zeros_like(values)
    # What a seat's present decision leads to. Unknown for its last one in the rollout, which gets no advantage.
    target = torch.full_like(rewards[0], torch.nan)
    for t in reversed(range(len(values))):
        target[dones[t]] = 0
        target += rewards[t]
        advantages[t] = (target.gather(1, seats[t]) - values[t]).nan_to_num()
        target.scatter_(1, seats[t], GAMMA * (values[t] + LAMBDA * advantages[t]))
    return advantages


def train(game: Literal["records", "wild_guess"] = "wild_guess", iterations: int = 50, seed: int = 0) -> Agent:
    torch.manual_seed(seed)
    options = {"seed": seed, "reward": "margin", "illegal_action": "raise"}
    if game == "records":
        games = records_v1.batch(NUM_GAMES, action_mode="relative_discrete", **options)
    else:
        games = wild_guess_v0.batch(NUM_GAMES, **options)
    agent = Agent(torch.tensor(games.observation_space["observation"].high).float(), games.action_space.n)
    optimizer = torch.optim.Adam(agent.parameters(), lr=LEARNING_RATE)
    every_seat = np.tile(np.arange(games.num_players), (NUM_GAMES, 1))

    step = games.reset()
    for iteration in range(iterations):
        rollout = []
        for _ in range(NUM_STEPS):
            # In Records all seats act at once; in Wild Guess only `to_move` does.
            seat = torch.from_numpy(every_seat if game == "records" else step.to_move)
            observation, mask = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
            with torch.no_grad():
                policy, value = agent(observation, mask)
                action = policy.sample()
            step = games.step(action.numpy())  # finished games restart at once
            reward, done = torch.from_numpy(step.rewards).float(), torch.from_numpy(step.terminated | step.truncated)
            rollout.append((observation, mask, action, policy.log_prob(action), seat, value, reward, done))

        observations, masks, actions, log_probs, seats, values, rewards, dones = map(
            torch.stack, zip(*rollout, strict=True)
        )
        by_mover = (NUM_STEPS, NUM_GAMES, -1)
        advantages = estimate_advantages(seats.view(by_mover), values.view(by_mover), rewards, dones).flatten()
        observations, masks = observations.flatten(0, -2), masks.flatten(0, -2)
        actions, log_probs, returns = actions.flatten(), log_probs.flatten(), values.flatten() + advantages
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        for _ in range(EPOCHS):
            for rows in torch.randperm(len(actions)).split(MINIBATCH):
                policy, value = agent(observations[rows], masks[rows])
                ratio = (policy.log_prob(actions[rows]) - log_probs[rows]).exp()
                gain = torch.min(ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows])
                entropy = policy.entropy().mean()
                loss = -gain.mean() - ENTROPY * entropy + 0.5 * nn.functional.huber_loss(value, returns[rows])
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()
        print(f"iteration {iteration + 1}: entropy {entropy.item():.3f}")
    return agent


if __name__ == "__main__":
    typer.run(train)
