"""The algorithms that ship, by the name that a config gives them and their section."""

from guesszoo.registry import GAMES
from guesszoo_training.algorithm import Algorithm
from guesszoo_training.algorithms.sb3.settings import SB3Settings
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.games import GAME_ALGORITHMS

PLAIN = "sb3"  # for a config that names no algorithm, and that the game's starter does not suit

_SHARED = {
    "sb3": Algorithm(SB3Settings, "guesszoo_training.algorithms.sb3.learning:learn"),
    "selfplay": Algorithm(SelfPlaySettings, "guesszoo_training.algorithms.selfplay.learning:learn"),
}


def algorithms_of(game: str) -> dict[str, Algorithm]:
    """A game may bring an algorithm of its own, or its own form of a shared one."""
    return {**_SHARED, **GAME_ALGORITHMS[game]}


def _settings_by_name() -> dict[str, list[type]]:
    found: dict[str, list[type]] = {}
    for algorithms in (_SHARED, *(GAME_ALGORITHMS[game] for game in GAMES)):
        for name, algorithm in algorithms.items():
            found.setdefault(name, []).append(algorithm.settings)
    return found


SECTIONS = _settings_by_name()  # each with the forms that it has in any game
