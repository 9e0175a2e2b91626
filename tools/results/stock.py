"""Stable-Baselines3 with no arguments on Records-v1: `python -m tools.results.stock PPO 101 102 103`."""

import sys
import tempfile
from pathlib import Path

import gymnasium
import stable_baselines3
import torch

from guesszoo_evaluation import evaluate
from guesszoo_training import export_sb3

STEPS, TEST_SEED = 100_000, 2024


def main(algorithm: str, *seeds: str) -> None:
    torch.set_num_threads(1)
    for seed in seeds:
        env = gymnasium.make("guesszoo_baselines:guesszoo/Records-v1")
        model = getattr(stable_baselines3, algorithm)("MlpPolicy", env, seed=int(seed)).learn(STEPS)
        with tempfile.TemporaryDirectory() as folder:
            file = export_sb3(model, Path(folder, "model.safetensors"), "records")
            for greedy in ("true", "false")[: 1 + (algorithm != "SAC")]:  # an exported SAC model cannot sample
                result = evaluate(f"{file}:deterministic={greedy}", "records", seed=TEST_SEED)
                low, high = result.ci95
                print(f"{algorithm} seed {seed}, {result.played}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
