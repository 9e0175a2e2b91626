"""Each game's agents against its usual opponent, and the pretrained agents against each bot."""

import functools
from collections.abc import Collection, Sequence
from pathlib import Path

from tools.results import runs as measured
from tools.results.runs import percent, print_row, tuned_median, wins

from guesszoo.registry import game_class
from guesszoo_baselines.factory import BOTS
from guesszoo_evaluation import paired_difference
from guesszoo_training import load_config

tested = functools.cache(measured.tested)


def _header(game: str, *titles: str) -> range:
    counts = game_class(game).player_counts
    print()
    print_row(*titles, *(f"{players} players" for players in counts), header=True)
    print_row("An even share", *[""] * (len(titles) - 1), *(f"{100 / players:.1f}" for players in counts))
    return counts


def _ladder(game: str, names: Sequence[str], against: str) -> None:
    counts = _header(game, f"Against `{against}`")
    for name in names:
        print_row(f"`{name}`", *(wins(tested(name, game, players, against)) for players in counts))


def _pretrained(game: str, rivals: Sequence[str], met: Collection[str]) -> None:
    counts = _header(game, "`pretrained` against", "In training")
    for name in sorted(rivals, key=lambda name: name not in met):
        rates = (wins(tested("pretrained", game, players, name)) for players in counts)
        print_row(f"`{name}`", "yes" if name in met else "**no**", *rates)


def records(runs: Path, only: list[str]) -> None:
    bots = list(BOTS["records"])
    _ladder("records", [*(name for name in bots if name != "human"), "pretrained:people", "pretrained"], "human")
    names = {players: tuned_median(players) for players in game_class("records").player_counts}
    marks = {players: tested(name, "records", players, "human") for players, name in names.items()}
    gaps = [paired_difference(tested("pretrained", "records", n, "human"), mark) for n, mark in marks.items()]
    print_row("Tuned `median`", *map(wins, marks.values()))
    print_row("Its factor", *(name.partition("=")[2] for name in names.values()))
    print_row("`pretrained` minus it", *(percent(gap.mean, gap.ci95, "+") for gap in gaps))
    variants = ["median:factor=1.3", "bluffer:factor=0.3"]  # settings that training never met
    _pretrained("records", bots + variants, load_config("records_selfplay").opponents)


def wild_guess(runs: Path, only: list[str]) -> None:
    _ladder("wild_guess", ["random", "forgetful", "counter", "pretrained", "planner"], "counter")
    _pretrained("wild_guess", list(BOTS["wild_guess"]), ["counter"])  # the teacher expects rivals like it
