"""Runs the scripts in examples/ and measures what their policies learned."""

import runpy
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from guesszoo_evaluation import evaluate, paired_difference

EXAMPLES = Path(__file__).parents[2] / "examples"
MASKED = {"records": {"action_mode": "relative_discrete"}, "wild_guess": {"view": "recall"}}
RIVALS = {"records": "stubborn", "wild_guess": "random"}


def load(example):
    """The names that an example defines."""
    return runpy.run_path(str(EXAMPLES / f"{example}.py"))


def run_command(example, *arguments):
    """The exit status of `python examples/<example>.py <arguments>`, without importing the libraries again."""
    with patch.object(sys, "argv", [example, *arguments]), pytest.raises(SystemExit) as ending:
        runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
    return ending.value.code


def tensors(observations):
    return torch.as_tensor(observations["observation"]), torch.as_tensor(observations["action_mask"])


class Player:
    """Seats `act(policy, observations)`."""

    def __init__(self, act, policy, needs):
        self.act, self.policy, self.needs = act, policy, needs

    def reset_batch(self, ids, seeds):
        pass

    def act_batch(self, observations, ids):
        with torch.no_grad():
            return self.act(self.policy, observations)


def play(act, policy, game, needs=None, games=2000):
    """The result against simple bots, on deals that no example trains on. An illegal action raises."""
    torch.manual_seed(0)
    player = Player(act, policy, MASKED[game] if needs is None else needs)
    return evaluate(player, game, against=RIVALS[game], games=games, seed=2**40, illegal_action="raise")


def assert_learned(act, untrained, trained, game, needs=None):
    """The whole 95% interval of the gain in wins, on the same deals, lies above zero."""
    before, after = (play(act, policy, game, needs) for policy in (untrained, trained))
    gain = paired_difference(after, before)
    print(f"{game}: wins went from {before.win_rate:.1%} to {after.win_rate:.1%}; gain {gain.ci95}")
    assert gain.ci95[0] > 0
