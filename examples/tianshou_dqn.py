"""Self-play DQN with Tianshou, on the AEC environment. One network plays every seat.

Run: python examples/tianshou_dqn.py --game wild_guess
"""

from typing import Any, Literal

import numpy as np
import torch
import typer
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, CollectStats, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import Tensor, nn

from guesszoo import records_v1, wild_guess_v0

NUM_ENVS, STEPS_PER_ITERATION = 32, 2048


class QNetwork(nn.Module):
    def __init__(self, high: Tensor, actions: int) -> None:
        super().__init__()
        self.high = high
        self.layers = nn.Sequential(nn.Linear(len(high), 64), nn.ReLU(), nn.Linear(64, actions))

    def forward(self, obs: Any, state: Any = None, info: Any = None) -> tuple[Tensor, Any]:
        return self.layers(torch.as_tensor(obs) / self.high), state


def make_env(game: str) -> PettingZooEnv:
    options = {"reward": "margin", "illegal_action": "raise"}
    if game == "records":
        return PettingZooEnv(records_v1.env(action_mode="relative_discrete", **options))
    return PettingZooEnv(wild_guess_v0.env(num_players=2, **options))


def train(
    game: Literal["records", "wild_guess"] = "wild_guess", iterations: int = 20, seed: int = 0
) -> DiscreteQLearningPolicy[QNetwork]:
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou explores with NumPy's global generator
    env, envs = make_env(game), DummyVectorEnv([lambda: make_env(game)] * NUM_ENVS)
    envs.seed(seed)

    model = QNetwork(torch.tensor(env.observation_space["observation"].high).float(), env.action_space.n)
    policy = DiscreteQLearningPolicy(model=model, action_space=env.action_space, eps_training=0.2)  # reads the mask
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=3e-3),
        gamma=0.7,
        # Tianshou's next observation is the next seat's. One lap of the table later it is this seat's again.
        n_step_return_horizon=len(env.agents),
        target_update_freq=100,
    )
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[dqn] * len(env.agents), env=env)
    collector = Collector[CollectStats](algorithm, envs, VectorReplayBuffer(50_000, NUM_ENVS), exploration_noise=True)
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=iterations,
            epoch_num_steps=STEPS_PER_ITERATION,
            collection_step_num_env_steps=512,
            update_step_num_gradient_steps_per_sample=1 / 64,
            batch_size=512,
        )
    )
    envs.close()
    return policy


if __name__ == "__main__":
    typer.run(train)
