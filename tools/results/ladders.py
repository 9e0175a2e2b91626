"""Each game's agents against its usual opponent, and the pretrained agents against each bot."""

import functools
from collections.abc import Collection, Sequence
from pathlib import Path

from tools.results import runs as measured
from tools.results.runs import print_row, tuned_median, wins

from guesszoo.registry import game_class

_TRICK = "constant:announce=100,follow=0,factor=1.3"  # it ignores every rival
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
    bots = ["random", "stubborn", "mean", "median", "bayes", "skeptic", "tactician", "bluffer"]
    _ladder("records", [*bots, "pretrained:people", "pretrained", _TRICK], "human")
    names = {players: tuned_median(players) for players in game_class("records").player_counts}
    print_row("Tuned `median`", *(wins(tested(name, "records", players, "human")) for players, name in names.items()))
    print_row("Its factor", *(name.partition("=")[2] for name in names.values()))
    _ladder("records", [_TRICK, "median", "pretrained", "pretrained:v1"], "wary")
    _ladder("records", ["pretrained:v1"], "pretrained")


def wild_guess(runs: Path, only: list[str]) -> None:
    _ladder("wild_guess", ["random", "forgetful", "counter", "pretrained", "planner"], "counter")
    bots = ["random", "forgetful", "counter", "planner"]
    _pretrained("wild_guess", bots, ["counter"])  # the teacher expects rivals like it
