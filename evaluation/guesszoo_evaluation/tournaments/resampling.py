"""A tournament's figures, and their 95% intervals from resampling whole deals and training seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from guesszoo.compiled.jit import Array
from guesszoo_evaluation.intervals import Z95
from guesszoo_evaluation.tournaments.ratings import fit_ratings

RESAMPLES = 1000
_SHARES = ("win_rate", "head_to_head", "seat_win_rate")


class Wins(NamedTuple):
    """All that the figures rest on, by group of deals."""

    lineups: Array  # (lineups, seats): entrants
    deals: Array  # (groups,): each is played by every line-up from every rotation
    by_place: Array  # (groups, lineups, seats): the wins of each place in a line-up, over its rotations
    by_seat: Array  # (groups, seats)
    fresh_games: Array | None = None  # (groups, lineups): in place of `deals`, where each game has a deal of its own


class Figure(NamedTuple):
    value: Array
    low: Array
    high: Array


def estimate(wins: Wins, seed: int, training_seeds: Sequence[Array] = ()) -> dict[str, Figure]:
    """Each of `training_seeds` says, for an entrant with several, which of them played each group."""
    rng, groups = np.random.default_rng(seed), len(wins.deals)
    values = figures(wins, np.ones((1, groups)))
    weights = rng.multinomial(groups, np.full(groups, 1 / groups), RESAMPLES).astype(np.float64)
    # Resampling alone takes what never happened for impossible. So each resample also has, in random amounts, a made-up
    # win and loss for each entrant and seat (Jeffreys' prior), and about one deal that some entrant sweeps (Perks').
    entrants = int(wins.lineups.max()) + 1
    prior = np.maximum(rng.gamma(0.5, size=(RESAMPLES, max(entrants, wins.lineups.shape[1]), 2)), 1e-4)
    if replayed := wins.fresh_games is None:  # otherwise a deal is one game, and the first prior is enough
        weights = np.hstack([weights, rng.gamma(1 / entrants, size=(RESAMPLES, entrants))])
    # Plain percentiles are too narrow for few deals, by as much as the normal interval is narrower than Student's.
    widening = np.sqrt(groups / (groups - 1)) * stdtrit(groups - 1, 0.975) / Z95
    errors = figures(_with_sweeps(wins, entrants) if replayed else wins, weights, prior)
    for key, draws in errors.items():
        draws -= values[key]
        draws *= widening
    from_deals = {key: draws.var(axis=0) for key, draws in errors.items()}
    for played in training_seeds:
        _add_seed_errors(errors, from_deals, figures(wins, by_training_seed(played)), rng)
    found = {}
    for key, [value] in values.items():
        low, high = value + np.quantile(errors[key], [0.025, 0.975], axis=0)
        limits = (0, 1) if key in _SHARES else (-np.inf, np.inf)
        found[key] = Figure(value, np.clip(low, limits[0], value), np.clip(high, value, limits[1]))
    return found


def _with_sweeps(wins: Wins, entrants: int) -> Wins:
    """One more deal for each entrant, in which it wins all of its games and the other tables are even."""
    lineups, seats = wins.lineups.shape
    own = wins.lineups == np.arange(entrants)[:, None, None]
    winning = own | ~own.any(axis=2, keepdims=True)
    sweeps = (
        np.ones(entrants),
        seats * winning / winning.sum(axis=2, keepdims=True),
        np.full((entrants, seats), lineups),
    )
    return Wins(wins.lineups, *(np.concatenate(parts) for parts in zip(wins[1:4], sweeps, strict=True)))


def by_training_seed(played: Array) -> Array:
    """Weights that pick out each training seed's groups."""
    weights: Array = (np.unique(played)[:, None] == played).astype(np.float64)
    return weights


def _add_seed_errors(
    errors: dict[str, Array], from_deals: dict[str, Array], by_seed: dict[str, Array], rng: np.random.Generator
) -> None:
    """Student-t errors from the spread between one entrant's seeds, less the part of it that the deals explain."""
    count = len(by_seed["rating"])
    draws = rng.standard_t(count - 1, RESAMPLES)
    draws[draws.argsort()] = stdtrit(count - 1, (np.arange(RESAMPLES) + 0.5) / RESAMPLES)  # true tails, in random order
    for key, values in by_seed.items():
        spread = np.sqrt(np.maximum(values.var(axis=0, ddof=1) / count - from_deals[key], 0))
        errors[key] += np.multiply.outer(draws, spread)


def figures(wins: Wins, weights: Array, prior: Array | None = None) -> dict[str, Array]:
    """Every figure, with a row for each row of `weights`, which say how often each group counts."""
    (lineups, seats), entrants = wins.lineups.shape, int(wins.lineups.max()) + 1
    places = np.eye(entrants)[wins.lineups]  # (lineups, seats, entrants)
    seated, present = places.sum(axis=1), places.max(axis=1)
    if wins.fresh_games is None:
        games = np.outer(weights @ wins.deals, np.full(lineups, seats))  # (rows, lineups)
    else:
        games = weights @ wins.fresh_games
    for_ratings = np.full((len(weights), entrants, 2), 0.5) if prior is None else prior[:, :entrants]
    made_up = np.full((len(weights), max(entrants, seats), 2), 1e-12) if prior is None else prior
    extra_wins, extra_games = made_up[:, :, 0], made_up.sum(axis=2)

    won, beside = np.empty((len(weights), entrants)), np.empty((len(weights), entrants, entrants))
    decided = np.empty((len(weights), lineups))
    for at in range(0, len(weights), step := max(1, 2**22 // (lineups * entrants))):
        by_place = (weights[at : at + step] @ wins.by_place.reshape(len(wins.deals), -1)).reshape(-1, lineups, seats)
        by_entrant = (by_place.transpose(1, 0, 2) @ places).transpose(1, 2, 0)  # (rows, entrants, lineups)
        won[at : at + step], decided[at : at + step] = by_entrant.sum(axis=2), by_place.sum(axis=2)
        # Each one's wins a seat at the tables that it shared with each other.
        shared = np.maximum((games[at : at + step, None] * seated.T) @ present, 1)
        beside[at : at + step] = (by_entrant @ present + extra_wins[at : at + step, :entrants, None]) / shared
    beside /= beside + beside.transpose(0, 2, 1)
    ratings, total = fit_ratings(seated, won, decided, for_ratings), games.sum(axis=1, keepdims=True)
    return {
        "win_rate": (won + extra_wins[:, :entrants]) / (games @ seated + extra_games[:, :entrants]),
        "rating": ratings,
        "rating_gap": ratings[:, :, None] - ratings[:, None, :],
        "head_to_head": beside,
        "seat_win_rate": (weights @ wins.by_seat + extra_wins[:, :seats]) / (total + extra_games[:, :seats]),
    }
