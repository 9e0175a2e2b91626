"""The SB3 trainer learns, and its checkpoint is the policy that it learned."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv
from guesszoo_evaluation import evaluate
from guesszoo_training import load_config, train
from training.tiny import RECORDS, tiny_config


@pytest.mark.parametrize(
    ("preset", "steps", "against", "to_beat"),
    [("wild_guess_ppo", 300_000, "random", "random"), ("records_revision", 500_000, "human", "median")],
)
@pytest.mark.slow
def test_a_few_seconds_of_a_preset_beat_a_baseline(preset, steps, against, to_beat, tmp_path):
    config = load_config(preset, [f"steps={steps}", f"evaluation.against={against}", "evaluation.games=2000"])
    learned = train(config, tmp_path).evaluation[against]
    baseline = evaluate(to_beat, config.game, against=against, games=2000, **config.table_options)
    assert learned["ci95"][0] > baseline.ci95[1]
    assert learned["illegal"] == 0


@pytest.mark.parametrize(
    ("algorithm", "overrides"),
    [
        (MaskablePPO, ["sb3.shared_arch=[16]", "sb3.activation=relu", "sb3.input_scales.unseen*=3"]),
        (MaskablePPO, [*RECORDS, "env.action_mode=discrete", "sb3.net_arch=[]"]),
        (PPO, [*RECORDS, "env.honest=true"]),  # a first observation then holds more than the phase
    ],
)
def test_the_checkpoint_and_sb3s_zip_are_one_policy(algorithm, overrides, tmp_path):
    config = load_config(tiny_config(tmp_path), [*overrides, "steps=512", "sb3.learning_rate=0.02"])
    folder = train(config, tmp_path / "run").folder
    model, checkpoint = algorithm.load(folder / "model.zip"), load_checkpoint(folder)
    env = OneSeatVecEnv(config.game, 64, **config.env)
    env.seed(0)
    seen = env.reset()
    outputs = Network(checkpoint.layers, checkpoint.weights)(seen, np.zeros((64, 0)))
    with torch.no_grad():
        theirs = model.policy.get_distribution(torch.from_numpy(seen)).distribution
    if algorithm is PPO:
        assert outputs == pytest.approx(theirs.mean.numpy(), abs=1e-4)
        assert np.exp(checkpoint.weights["log_std"]) == pytest.approx(theirs.stddev[0].numpy())
    else:
        assert torch.from_numpy(outputs).softmax(1).numpy() == pytest.approx(theirs.probs.numpy(), abs=1e-4)
    assert outputs.std(axis=0).max() > 0.01
    assert set(make_agent(folder, config.game, **config.table_options).needs) <= {"view", "action_mode"}
