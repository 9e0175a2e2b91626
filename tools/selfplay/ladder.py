"""The pretrained Records agents: making them, and how they do against each bot."""

import shutil
from pathlib import Path

from tools.selfplay.runs import GAMES, percent, print_row, tested, trained

from guesszoo.records.game import Records
from guesszoo_baselines.checkpoint import FILE_NAME
from guesszoo_baselines.factory import BOTS, PRETRAINED
from guesszoo_evaluation import evaluate, paired_difference
from guesszoo_training import load_config

FACTORS = (1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.7)
VARIANTS = ("median:factor=1.3", "bluffer:factor=0.3")  # settings that training never met


def pretrain(runs: Path, only: list[str]) -> None:
    PRETRAINED.mkdir(exist_ok=True)
    for players in map(int, only or Records.player_counts):
        shutil.copyfile(trained(runs, "records", players, 0) / FILE_NAME, PRETRAINED / f"records_{players}.safetensors")


def tuned_median(players: int) -> str:
    """The factor is chosen on other deals than those of the figures."""
    names = [f"median:factor={factor}" for factor in FACTORS]
    return max(names, key=lambda name: evaluate(name, "records", players, "human", GAMES // 4).win_rate)


def ladder(runs: Path, only: list[str]) -> None:
    counts, met = Records.player_counts, load_config("records_selfplay").opponents
    print_row("Against a table of", "In training", *(f"{players} players" for players in counts), header=True)
    print_row("(an even share)", "", *(f"{100 / players:.1f}" for players in counts))
    results = {}
    for name in sorted([*BOTS["records"], *VARIANTS], key=lambda name: name not in met):
        results[name] = [tested("pretrained", "records", players, name) for players in counts]
        rates = (percent(each.win_rate, each.ci95) for each in results[name])
        print_row(f"`{name}`", "yes" if name in met else "**no**", *rates)
    print()
    print_row("Players", "Tuned `median`", "Its wins against `human`", "`pretrained` minus that", header=True)
    for players, own in zip(counts, results["human"], strict=True):
        mark = tested(name := tuned_median(players), "records", players, "human")
        gap = paired_difference(own, mark)
        print_row(players, f"`{name}`", percent(mark.win_rate, mark.ci95), percent(gap.mean, gap.ci95, "+"))
