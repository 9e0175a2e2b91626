"""The algorithm that Wild Guess adds, and the settings with which it is learned unless others are named."""

from guesszoo_training.algorithm import Algorithm
from guesszoo_training.wild_guess.branching.settings import BranchingSettings

ALGORITHMS = {"branching": Algorithm(BranchingSettings, "guesszoo_training.wild_guess.branching.learning:learn")}

# Branching learns more in the same time, but takes no scenarios and not every opponent.
STARTER = {
    "algorithm": "selfplay",
    "steps": 4_000_000,
    "checkpoint_every": 2_000_000,
    "env": {"view": "recall", "reward": "margin"},
    "selfplay": {
        "current": 0.0,
        "past": 0.0,
        "n_envs": 2048,
        "n_steps": 8,
        "batch_size": 1024,
        "learning_rate": 0.003,
        "gamma": 0.85,
        "gae_lambda": 0.6,
        "ent_coef": 0.02,
        "final_ent_coef": 0.0,
        "vf_coef": 0.1,
    },
}
