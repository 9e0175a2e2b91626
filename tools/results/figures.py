"""How the manual's figures are evaluated and printed."""

from pathlib import Path
from typing import Any

from guesszoo_evaluation import Evaluation, evaluate

GAMES = 20_000
TEST_SEED = 2024  # of the deals behind every figure; settings were chosen on seed 0


def tested(agent: str | Path, game: str, players: int, against: str | Path, **options: Any) -> Evaluation:
    return evaluate(agent, game, players, against, GAMES, TEST_SEED, reference=False, **options)


def wins(result: Evaluation) -> str:
    return percent(result.win_rate, result.ci95)


def percent(value: float, interval: tuple[float, float], sign: str = "") -> str:
    return f"{100 * value:{sign}.1f} ± {50 * (interval[1] - interval[0]):.1f}"


def print_row(*cells: object, header: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")
