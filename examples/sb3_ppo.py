"""Plain Stable-Baselines3 against the default bots: PPO on Records, MaskablePPO on Wild Guess.

Run: python examples/sb3_ppo.py --game wild_guess
"""

from typing import Any, Literal

import typer
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

NUM_ENVS, NUM_STEPS = 8, 128


def train(
    game: Literal["records", "wild_guess"] = "wild_guess", iterations: int = 50, seed: int = 0
) -> PPO | MaskablePPO:
    options = {"reward": "margin", "illegal_action": "raise"}
    settings: dict[str, Any] = {"n_steps": NUM_STEPS, "batch_size": 256, "n_epochs": 4, "gamma": 0.8, "verbose": 1}
    model: PPO | MaskablePPO
    if game == "records":
        env = make_vec_env("guesszoo_baselines:guesszoo/Records-v1", NUM_ENVS, env_kwargs=options)
        model = PPO("MlpPolicy", env, learning_rate=1e-3, seed=seed, **settings)
    else:
        env = make_vec_env("guesszoo_baselines:guesszoo/WildGuess-v0", NUM_ENVS, env_kwargs=options)
        env = VecNormalize(env, norm_reward=False)  # or the card counts drown the flags beside them
        model = MaskablePPO("MlpPolicy", env, learning_rate=3e-3, seed=seed, **settings)  # calls env.action_masks()
    return model.learn(iterations * NUM_ENVS * NUM_STEPS)


if __name__ == "__main__":
    typer.run(train)
