import pytest
import torch
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

from guesszoo import records_v1, wild_guess_v0
from trainers.learning import assert_learned, load, tensors


def act(module, observations):
    observation, mask = tensors(observations)
    output = module.forward_inference({"obs": {"observation": observation, "action_mask": mask}})
    return torch.distributions.Categorical(logits=output["action_dist_inputs"]).sample().numpy()


@pytest.mark.parametrize(("game", "iterations"), [("records", 2), ("wild_guess", 3)])
def test_it_learns(game, iterations, tmp_path, monkeypatch):
    monkeypatch.setattr("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", str(tmp_path))  # not ~/ray_results
    trained = load("rllib_ppo")["train"](game, iterations)
    torch.manual_seed(0)
    untrained = type(trained)(observation_space=trained.observation_space, action_space=trained.action_space)
    assert_learned(act, untrained, trained, game)


@pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")
@pytest.mark.parametrize("game", [records_v1, wild_guess_v0], ids=["records", "wild_guess"])
@pytest.mark.parametrize(("wrapper", "interface"), [(PettingZooEnv, "env"), (ParallelPettingZooEnv, "parallel_env")])
def test_the_stock_wrappers_pass_the_start_up_check_and_play_to_the_end(game, wrapper, interface):
    env = wrapper(getattr(game, interface)())
    check_multiagent_environments(env)
    env.action_space.seed(0)
    observations, _ = env.reset(seed=0)
    returns, over = dict.fromkeys(env.possible_agents, 0.0), False
    while not over:
        actions = {agent: env.action_space[agent].sample() for agent in observations}
        observations, rewards, terminated, truncated, _ = env.step(actions)
        over = terminated["__all__"] or truncated["__all__"]
        for agent, reward in rewards.items():
            returns[agent] += reward
    assert max(returns.values()) > 0
    assert sum(returns.values()) == pytest.approx(0)
