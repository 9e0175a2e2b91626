import pytest
import torch

from trainers.learning import assert_learned, load, run_command, tensors


def act(agent, observations):
    return agent(*tensors(observations))[0].sample().numpy()


@pytest.mark.parametrize(("game", "iterations"), [("records", 3), ("wild_guess", 8)])
@pytest.mark.slow
def test_it_learns(game, iterations):
    train = load("cleanrl_ppo")["train"]
    assert_learned(act, train(game, iterations=0), train(game, iterations), game)


def test_a_transition_runs_to_the_same_seats_next_decision():
    example = load("cleanrl_ppo")
    # Seat 0 wins on its second move. In the next game seat 1 has not moved again when the rollout ends.
    seats = torch.tensor([0, 1, 0, 0, 1, 0]).view(6, 1, 1)
    values = torch.tensor([0.1, 0.2, 0.3, 0.4, 0.5, 0.6]).view(6, 1, 1)
    rewards = torch.tensor([0.0, -2, 1, 0, 3, 5]).view(6, 1, 1) * torch.tensor([1, -1])
    dones = torch.tensor([False, False, True, False, False, False]).view(6, 1)
    gamma, smoothing = example["GAMMA"], example["LAMBDA"]
    expected = [-2 + gamma * (0.3 + smoothing * 0.7) - 0.1, 2 - 1 - 0.2, 1 - 0.3, 3 + gamma * 0.6 - 0.4, 0, 0]
    advantages = example["estimate_advantages"](seats, values, rewards, dones)
    assert advantages.flatten().tolist() == pytest.approx(expected, abs=1e-6)


def test_the_command_runs(capsys):
    assert run_command("cleanrl_ppo", "--iterations", "1") == 0
    assert "iteration 1" in capsys.readouterr().out
