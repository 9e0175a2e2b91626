"""Trains the networks that ship in the wheel, each from its config and that config's seed."""

import argparse
import shutil
from pathlib import Path

from guesszoo import game_class
from guesszoo_baselines.factory import PRETRAINED
from guesszoo_baselines.networks.checkpoint import FILE_NAME
from guesszoo_training import train
from recipes.general.generations import general
from recipes.league.generations import league

_HERE = Path(__file__).parent
_RECORDS, _WILD_GUESS = game_class("records").player_counts, game_class("wild_guess").player_counts
# By the name of the network's file: its config and the number of players.
CONFIGS: dict[str, tuple[str | Path, int]] = {
    **{f"records_{n}_v0": (_HERE / "selfplay/records_v0.toml", n) for n in _RECORDS},
    **{f"records_{n}_people": (_HERE / "people/records_people.toml", n) for n in _RECORDS},
    **{f"records_{n}_people_v1": (_HERE / "people/records_people_v1.toml", n) for n in _RECORDS},
    **{f"wild_guess_{n}_v0": (_HERE / f"distill/wild_guess_pretrained_{n}.toml", n) for n in _WILD_GUESS},
    **{f"wild_guess_{n}_v1": (_HERE / f"branching/wild_guess_v1_{n}.toml", n) for n in _WILD_GUESS},
    "wild_guess_2_memory": (_HERE / "memory/wild_guess_memory.toml", 2),
}
LEAGUES = {f"records_{n}_v1": n for n in _RECORDS}
GENERAL = "records_any_v2"


def pretrain(name: str, runs: Path) -> Path:
    """The run folder of one network. An unfinished run in `runs` goes on."""
    if name == GENERAL:
        return general(runs)
    if name in LEAGUES:
        return league(runs, LEAGUES[name])
    (config, players), folder = CONFIGS[name], runs / name
    overrides = [f"env.num_players={players}", "evaluation.games=0"]
    return train(config, folder, overrides=overrides, resume=folder.exists()).folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m recipes.pretrain", description=__doc__)
    parser.add_argument(
        "names", nargs="+", choices=[GENERAL, *CONFIGS, *LEAGUES], metavar="NAME", help="such as records_4_v1"
    )
    parser.add_argument("--runs", type=Path, default=Path("runs/pretrain"), help="where the run folders go")
    parser.add_argument("--replace", action="store_true", help="copy each result over the shipped file")
    arguments = parser.parse_args()
    for name in arguments.names:
        print(folder := pretrain(name, arguments.runs))
        if arguments.replace:
            shutil.copyfile(folder / FILE_NAME, PRETRAINED / f"{name}.safetensors")
