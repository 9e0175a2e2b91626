"""Whether a match spends its games well: on replays of each deal, or on fresh deals."""

import sys

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_evaluation.games import BEHAVIOURS

_ENOUGH_DEALS = 30  # to measure their spread
_MUCH_WORSE = 0.5


def replay_worth(fresh: Array, replayed: Array, deals: int) -> float | None:
    """How many games on fresh deals give a win rate as sharply as one replayed game did; the median over agents.

    `fresh` is each agent's variance of total wins if its games were independent, and `replayed` what it was.
    """
    if deals < _ENOUGH_DEALS or not (varies := replayed > 1e-9).any():
        return None
    return float(f"{np.median(fresh[varies] / replayed[varies]):.2g}")


def design_notes(game: str, num_players: int, games_a_deal: int, worth: float | None = None) -> list[str]:
    """A line if the other design is much the sharper: by what was measured, or else by what is usual in this game."""
    if worth is None:
        return [advice] if (advice := BEHAVIOURS[game].design_advice(num_players, games_a_deal)) else []
    if worth >= _MUCH_WORSE:
        return []
    return [
        f"A replayed game was worth {worth:g} of a fresh one here: with replay_deals=false, about {worth:.0%} of the "
        "games would give intervals as narrow."
    ]


def advise(game: str, num_players: int, games_a_deal: int) -> None:
    """Say it before the games are spent."""
    for note in design_notes(game, num_players, games_a_deal):
        print(note, file=sys.stderr)
