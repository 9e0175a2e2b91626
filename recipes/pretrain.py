"""Trains the agents that ship in the wheel, each from its preset and that preset's seed."""

import shutil
from pathlib import Path

from tools.results.league import league
from tools.results.runs import trained

from guesszoo.records.game import Records
from guesszoo.wild_guess.game import WildGuess
from guesszoo_baselines.factory import PRETRAINED
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_training import load_config

# By file: the preset and the number of players.
RECIPES = {
    **{f"records_{players}": ("records_selfplay", players) for players in Records.player_counts},
    **{f"records_{players}_people": ("records_people", players) for players in Records.player_counts},
    **{f"records_{players}_people_v1": ("records_people_v1", players) for players in Records.player_counts},
    **{f"wild_guess_{players}": (f"wild_guess_pretrained_{players}", players) for players in WildGuess.player_counts},
    **{f"wild_guess_{players}_v1": (f"wild_guess_v1_{players}", players) for players in WildGuess.player_counts},
    "wild_guess_2_memory": ("wild_guess_memory", 2),
}
LEAGUES = {f"records_{players}_v1": players for players in Records.player_counts}


def pretrain(runs: Path, only: list[str]) -> None:
    for name in only or [*RECIPES, *LEAGUES]:
        if name in LEAGUES:
            folder = league(runs, LEAGUES[name])
        else:
            preset, players = RECIPES[name]
            folder = trained(runs, preset, players, load_config(preset).seed).folder
        shutil.copyfile(folder / FILE_NAME, PRETRAINED / f"{name}.safetensors")
