"""Self-play PPO with TorchRL: Records on the Parallel environment, Wild Guess on AEC. One network plays every seat.

Run: python examples/torchrl_ppo.py --game wild_guess
"""

from typing import Literal

import torch
import typer
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from guesszoo import records_v1, wild_guess_v0

STEPS_PER_ITERATION, EPOCHS, MINIBATCH = 512, 4, 128
OBSERVATION = ("observation", "observation")


def make_env(game: str, seed: int) -> PettingZooWrapper:
    options = {"reward": "margin", "illegal_action": "raise"}
    env = (
        records_v1.parallel_env(action_mode="relative_discrete", **options)
        if game == "records"
        else wild_guess_v0.env(**options)
    )
    # All seats are stacked under "agents", where "mask" marks those whose turn it is.
    return PettingZooWrapper(env, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, use_mask=True, seed=seed)


def train(
    game: Literal["records", "wild_guess"] = "wild_guess", iterations: int = 30, seed: int = 0
) -> ProbabilisticActor:
    torch.manual_seed(seed)
    env = make_env(game, seed)
    high = torch.tensor(env.observation_space("player_0")["observation"].high).float()

    def network(size: int, key: str) -> TensorDictSequential:
        scale = TensorDictModule(lambda observation: observation / high, [OBSERVATION], ["scaled"])
        layers = MLP(len(high), size, num_cells=[64], activation_class=nn.ReLU)
        return TensorDictSequential(scale, TensorDictModule(layers, ["scaled"], [key]))

    actor = ProbabilisticActor(
        network(int(env.action_space("player_0").n), "logits"),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = network(1, "state_value")
    # The critic follows each seat through every step, so that rewards from rivals' turns reach its own decisions.
    advantage = GAE(gamma=0.9, lmbda=0.7, value_network=critic, time_dim=0)
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_coeff=0.01, reduction="none")
    optimizer = torch.optim.Adam(loss.parameters(), lr=3e-3)

    collector = Collector(
        env,
        lambda step: step.set("agents", actor(step["agents"])),
        frames_per_batch=STEPS_PER_ITERATION,
        trust_policy=True,
    )
    for iteration, rollout in zip(range(iterations), collector, strict=False):
        steps = rollout["agents"].set("next", rollout["next", "agents"])  # (steps, seats)
        with torch.no_grad():
            advantage(steps)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(steps)).split(MINIBATCH):
                batch = steps[rows].reshape(-1)
                losses = loss(batch)
                acted = batch["mask"]  # the other seats' actions were never played
                policy_loss = (losses["loss_objective"] + losses["loss_entropy"])[acted].mean()
                optimizer.zero_grad()
                (policy_loss + losses["loss_critic"].mean()).backward()
                optimizer.step()
        print(f"iteration {iteration + 1}: policy loss {policy_loss.item():.3f}")
    collector.shutdown()
    return actor


if __name__ == "__main__":
    typer.run(train)
