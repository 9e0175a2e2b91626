"""Do a tournament's 95% intervals cover the truth, and how many games do replayed deals save?

Run as `python -m benchmarks.intervals`. One long tournament is played and cut into many short ones. Its own
figures, which rest on hundreds of times more deals, stand for the truth.
"""

import argparse
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tables import print_table
from guesszoo.compiled.jit import Array
from guesszoo_evaluation.intervals import mean_interval
from guesszoo_evaluation.tournaments.config import load_config
from guesszoo_evaluation.tournaments.plan import make_plan
from guesszoo_evaluation.tournaments.playing import WHOLE_WIN, play_range
from guesszoo_evaluation.tournaments.resampling import Wins, estimate, figures

FIELDS = (
    ("wild_guess", 2, ["counter", "forgetful:recall=0.9"]),
    ("wild_guess", 2, ["counter", "forgetful:recall=0.9", "forgetful", "random"]),
    ("wild_guess", 3, ["counter", "forgetful", "random"]),
    ("records", 2, ["median:factor=1.3", "human"]),
    ("records", 4, ["median:factor=1.3", "median", "mean", "human"]),
)
FIGURES = ("win_rate", "rating", "rating_gap", "head_to_head", "seat_win_rate")


def play(game: str, seats: int, entrants: list[str], deals: int) -> tuple[Array, Array]:
    """The line-ups, and the shares by deal, line-up, rotation and seat."""
    config: dict[str, Any] = {"game": game, "entrants": entrants, "deals": deals, "env": {"num_players": seats}}
    plan = make_plan(load_config(config, ["replay_deals=true"])).plan
    shares = np.concatenate([play_range(plan, Path(), plan.job(job)).shares for job in range(plan.jobs)])
    return np.array(plan.lineups), shares.reshape(deals, -1, seats, seats) / WHOLE_WIN


def by_place(shares: Array) -> Array:
    """The last axis as places in the line-up, not seats."""
    return np.stack([np.roll(shares[:, :, turn], turn, axis=-1) for turn in range(shares.shape[2])], axis=2)


def as_wins(lineups: Array, shares: Array) -> Wins:
    return Wins(lineups, np.ones(len(shares)), by_place(shares).sum(axis=2), shares.sum(axis=(1, 2)))


def coverage(lineups: Array, shares: Array, deals: int, trials: int) -> list[str]:
    truth = figures(as_wins(lineups, shares), np.ones((1, len(shares))))
    covered: dict[str, list[float]] = {key: [] for key in FIGURES}
    for trial in range(trials):
        found = estimate(as_wins(lineups, shares[trial * deals : (trial + 1) * deals]), trial)
        for key, hits in covered.items():
            inside = (found[key].low <= truth[key][0]) & (truth[key][0] <= found[key].high)
            hits.append((inside[np.triu_indices(len(inside), 1)] if inside.ndim == 2 else inside).mean())
    scores = by_place(shares)[:, 0, :, 0].mean(axis=1)  # what `evaluate` would make of the first line-up
    ends = np.array([mean_interval(part) for part in scores[: trials * deals].reshape(trials, deals)])
    single = ((ends[:, 0] <= scores.mean()) & (scores.mean() <= ends[:, 1])).mean()
    return [f"{share:.1%}" for share in (*(np.mean(hits) for hits in covered.values()), single)]


def saving(lineups: Array, shares: Array) -> list[str]:
    """How many games on fresh deals are worth one on replayed deals: the ratio of the two variances."""
    wins = np.einsum("dlrp,lpe->dlre", by_place(shares), np.eye(lineups.max() + 1)[lineups])
    ratios = [part.var(axis=0).sum() / part.sum(axis=(1, 2)).var() for part in np.moveaxis(wins, 3, 0)]
    gap = wins[..., 0] - wins[..., 1]
    return [f"{min(ratios):.2f} to {max(ratios):.2f}", f"{gap.var(axis=0).sum() / gap.sum(axis=(1, 2)).var():.2f}"]


def seed_coverage(seeds: int, spread: float, trials: int, deals: int = 600) -> list[str]:
    """A made-up duel in which each training seed's true win rate is drawn around 60%, the truth to be covered."""
    rng, played, hits = np.random.default_rng(seeds), np.arange(deals) % seeds, np.zeros(2)
    for trial in range(trials):
        won = rng.random((deals, 2)) < rng.normal(0.6, spread, seeds)[played, None]
        shares = np.stack([won, ~won], axis=2).astype(float)[:, None]
        shares[:, :, 1] = shares[:, :, 1, ::-1]
        for way, training_seeds in enumerate(([played], [])):
            rate = estimate(as_wins(np.array([[0, 1]]), shares), trial, training_seeds)["win_rate"]
            hits[way] += rate.low[0] <= 0.6 <= rate.high[0]
    return [str(seeds), f"{spread:.0%}", *(f"{count / trials:.1%}" for count in hits)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--deals", type=int, nargs="+", default=[10, 100])
    arguments = parser.parse_args()
    covered, saved = [], []
    for game, seats, entrants in FIELDS:
        lineups, shares = play(game, seats, entrants, arguments.trials * max(arguments.deals))
        field = f"{game}, {seats} players, {len(entrants)} entrants"
        covered += [
            [field, str(deals), *coverage(lineups, shares, deals, arguments.trials)] for deals in arguments.deals
        ]
        saved.append([field, str(len(lineups)), *saving(lineups, shares)])
    print_table(["Field", "Deals", *FIGURES, "evaluate"], covered)
    print_table(["Field", "Line-ups", "For a win rate", "For the gap between the first two"], saved)
    cases = itertools.product((3, 5), (0.0, 0.02, 0.08))
    rows = [seed_coverage(seeds, spread, arguments.trials) for seeds, spread in cases]
    print_table(["Training seeds", "SD between them", "Covered", "Covered, were seeds ignored"], rows)


if __name__ == "__main__":
    main()
