"""Multi-agent PPO with RLlib: Records on the Parallel environment, Wild Guess on AEC. One policy plays every seat.

Run: python examples/rllib_ppo.py --game wild_guess
"""

from typing import Any, Literal

import torch
import typer
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.tune import register_env
from torch import Tensor, nn

from guesszoo import records_v1, wild_guess_v0
from guesszoo_evaluation.workers.loopback import loopback_ray


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module takes no action mask."""

    def setup(self) -> None:
        high = torch.tensor(self.observation_space["observation"].high).float()
        self.register_buffer("high", high)
        self.actor = nn.Sequential(nn.Linear(len(high), 64), nn.ReLU(), nn.Linear(64, self.action_space.n))
        self.critic = nn.Sequential(nn.Linear(len(high), 64), nn.ReLU(), nn.Linear(64, 1))

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        logits = self.actor(batch[Columns.OBS]["observation"] / self.high)
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(batch[Columns.OBS]["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.critic(batch[Columns.OBS]["observation"] / self.high).squeeze(-1)


def make_env(game: str) -> ParallelPettingZooEnv | PettingZooEnv:
    options = {"reward": "margin", "illegal_action": "raise"}
    if game == "records":
        return ParallelPettingZooEnv(records_v1.parallel_env(action_mode="relative_discrete", **options))
    return PettingZooEnv(wild_guess_v0.env(**options))


def train(game: Literal["records", "wild_guess"] = "wild_guess", iterations: int = 15, seed: int = 0) -> MaskedModule:
    config = (
        PPOConfig()
        .environment(game, disable_env_checking=True)  # that check ignores masks, and these envs are set to raise
        .env_runners(num_env_runners=1, num_envs_per_env_runner=16, sample_timeout_s=300)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda agent, episode, **kwargs: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=4, lr=3e-3, gamma=0.9, lambda_=0.7)
        .fault_tolerance(restart_failed_env_runners=False)  # so that an env's error stops the run
        .debugging(seed=seed)
    )
    with loopback_ray(num_cpus=2):  # on a cluster of your own, call ray.init(address) instead
        register_env(game, lambda config: make_env(game))
        algorithm = config.build_algo()
        for iteration in range(iterations):
            result = algorithm.train()
            print(f"iteration {iteration + 1}: entropy {result['learners']['shared']['entropy']:.3f}")
        module = algorithm.get_module("shared")
        algorithm.stop()
    return module


if __name__ == "__main__":
    typer.run(train)
