"""The exact solver, the agent that plays by it, and other agents' grades."""

import time
from pathlib import Path

import numpy as np
from tools.results.figures import TEST_SEED, percent, print_row, wins

from guesszoo import wild_guess_v0
from guesszoo_baselines import make_agent
from guesszoo_baselines.wild_guess.endgame import BUDGET, Prover, in_endgame
from guesszoo_baselines.wild_guess.proof import UNSOLVED
from guesszoo_evaluation import evaluate
from guesszoo_evaluation.grading import grade

_DEALS, _GAMES, _GRADED_GAMES = 5000, 10_000, 3000
_GRADED = ("counter", "pretrained:v1", "planner")


def _proofs() -> None:
    games, counter = wild_guess_v0.batch(_DEALS, seed=TEST_SEED, autoreset=False), make_agent("counter", "wild_guess")
    step, ids = games.reset(), np.arange(_DEALS)
    counter.reset_batch(ids)
    for _ in range(30):
        step = games.step(counter.act_batch({"observation": step.observation, "action_mask": step.action_mask}, ids))
    positions = games.game.games[in_endgame(games.game.games)]
    print_row("Budget", "Positions", "Solved", "A second", "Visited in the median", header=True)
    for budget in (BUDGET // 10, BUDGET):
        prove = Prover(games.game, budget)
        prove(positions[:1], 0)  # compiles
        start = time.process_time()
        proofs = prove(positions, 0)
        speed, solved = len(positions) / (time.process_time() - start), (proofs["verdict"] != UNSOLVED).mean()
        visited = np.median(proofs["positions"])
        print_row(f"{budget:,}", f"{len(positions):,}", f"{solved:.1%}", f"{speed:,.0f}", f"{visited:,.0f}")


def _matches() -> None:
    print_row("Against", "`solver`", "`planner`", "Processor time of a game of `solver`", header=True)
    for against in ("counter", "planner"):
        start = time.process_time()
        solver = evaluate("solver", "wild_guess", 2, against, _GAMES, TEST_SEED, reference=False)
        seconds = (time.process_time() - start) / _GAMES
        planner = evaluate("planner", "wild_guess", 2, against, _GAMES, TEST_SEED, reference=False)
        print_row(f"`{against}`", wins(solver), wins(planner), f"{1000 * seconds:.0f} ms")


def _grades(names: list[str]) -> None:
    print_row("Agent", "Won side", "Thrown away", "Win rate", "Unsolved", header=True)
    for name in names:
        result = grade(name, "wild_guess", games=_GRADED_GAMES, seed=TEST_SEED)
        shares = (
            (result.won_side, result.won_side_ci95),
            (result.thrown_away, result.ci95),
            (result.win_rate, result.win_rate_ci95),
        )
        cells = (percent(share or 0.0, interval) for share, interval in shares)
        print_row(f"`{name}`", *cells, f"{result.unsolved} of {result.endgames:,}")


def endgames(runs: Path, only: list[str]) -> None:
    """With `only`, just the grades of those agents."""
    for table in () if only else (_proofs, _matches):
        table()
        print()
    _grades(only or list(_GRADED))
