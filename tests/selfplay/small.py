"""Self-play configs that train in a blink."""

from pathlib import Path

from guesszoo_training import load_config
from guesszoo_training.algorithms.selfplay.learning import Trainer
from guesszoo_training.run import Run

FIRST_RECIPE = Path(__file__).parents[2] / "recipes/selfplay/records_v0.toml"
SMALL = [
    "steps=1500",
    "checkpoint_every=700",
    "evaluation.games=0",
    "env.illegal_action=raise",
    "selfplay.n_envs=16",
    "selfplay.n_steps=12",
    "selfplay.batch_size=128",
]
GRU = ["selfplay.memory_size=8", "selfplay.bptt_steps=4"]
PLAIN = ["selfplay.hindsight=false", "selfplay.records_network=false"]
FEW_BOTS = ['opponents=["human", "median"]']
KINDS = {
    "wild_guess": ("wild_guess_selfplay", ["env.num_players=3", "env.hand_size=4"]),
    "masked_gru": ("wild_guess_selfplay", [*GRU, "env.view=table", "env.hand_size=4"]),
    "set": ("records_selfplay", [*FEW_BOTS, "network_options={rival_width=8, width=16}"]),
    "peak": (FIRST_RECIPE, FEW_BOTS),
    "peak_gru": (FIRST_RECIPE, [*FEW_BOTS, *GRU, "env.num_players=2"]),
    "continuous": (FIRST_RECIPE, [*FEW_BOTS, *PLAIN, "env.action_mode=continuous"]),
}


def small_config(kind, *overrides):
    preset, own = KINDS[kind]
    snapshots = ["selfplay.snapshots=4"] if "selfplay.past=0" in overrides else ["selfplay.snapshot_every=300"]
    own_network = kind == "set" or any(each.startswith("network=python:") for each in overrides)
    layers = [] if own_network else ["selfplay.net_arch=[16]"]
    return load_config(preset, [*SMALL, *layers, *snapshots, *own, *overrides])


def small_trainer(folder, kind, *overrides):
    config = small_config(kind, *overrides)
    return Trainer(Run(config, folder), config.selfplay)
