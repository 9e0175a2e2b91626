"""Each game's current agents against its default opponent, at every table size."""

from collections.abc import Sequence
from pathlib import Path

from tools.results.figures import print_row, tested, wins

from guesszoo.registry import game_class
from guesszoo_baselines.games import ROSTERS


def _ladder(game: str, names: Sequence[str]) -> None:
    counts, against = game_class(game).player_counts, ROSTERS[game].default_opponent
    print_row(f"Against `{against}`", *(f"{players} players" for players in counts), header=True)
    print_row("An even share", *(f"{100 / players:.1f}" for players in counts))
    for name in names:
        print_row(f"`{name}`", *(wins(tested(name, game, players, against)) for players in counts))


def records(runs: Path, only: list[str]) -> None:
    _ladder("records", only or ["stubborn", "median", "bayes", "pretrained:v1", "pretrained:v2"])


def wild_guess(runs: Path, only: list[str]) -> None:
    _ladder("wild_guess", only or ["random", "forgetful", "pretrained:v1", "planner"])
