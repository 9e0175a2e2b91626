import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import minimize

from guesszoo_evaluation.tournaments.lineups import choose_lineups
from guesszoo_evaluation.tournaments.resampling import Wins, estimate, figures


@pytest.mark.parametrize("seats", range(2, 7))
@pytest.mark.parametrize("entrants", [2, 3, 5, 7, 12, 200])
def test_every_entrant_sits_equally_often(entrants, seats):
    lineups, possible = choose_lineups(entrants, seats, 120, 0)
    assert len(set(Counter(itertools.chain(*lineups)).values())) == 1
    assert all(len(set(lineup)) == min(entrants, seats) for lineup in lineups)
    assert set(itertools.chain(*lineups)) == set(range(entrants))
    assert len(lineups) == possible or len(lineups) <= max(120, entrants) < possible


def test_a_full_schedule_has_each_order_around_the_table_once():
    lineups, _ = choose_lineups(5, 3, 120, 0)
    rotations = sorted(tuple(np.roll(lineup, turn)) for lineup in lineups for turn in range(3))
    assert rotations == list(itertools.permutations(range(5), 3))


@pytest.mark.parametrize(("entrants", "seats"), [(10, 4), (13, 3), (9, 6), (20, 2)])
def test_a_sample_has_all_pairs_meet_about_equally_often(entrants, seats):
    present = np.eye(entrants)[choose_lineups(entrants, seats, 120, 1)[0]].sum(axis=1)
    meetings = (present.T @ present)[np.triu_indices(entrants, 1)]
    assert np.ptp(meetings) <= 2


def simulate(strengths, deals, rng, seats=3):
    """Each deal favours some entrants in all of its games, so that games are far from independent."""
    lineups = np.array(choose_lineups(len(strengths), seats, 120, 0)[0])
    chances = (strengths * rng.lognormal(0, 1, (deals, len(strengths))))[:, lineups]
    by_place = rng.multinomial(seats, chances / chances.sum(axis=2, keepdims=True)).astype(float)
    return Wins(lineups, np.ones(deals), by_place, np.full((deals, seats), len(lineups)))


def test_ratings_maximise_the_likelihood_whatever_the_order_of_games():
    wins = simulate(np.array([1, 2, 4, 9.0]), 2000, np.random.default_rng(0))
    won = wins.by_place.sum(axis=0)

    def surprise(logs):
        return -(won * (logs[wins.lineups] - np.log(np.exp(logs[wins.lineups]).sum(1, keepdims=True)))).sum() / 1e4

    logs = minimize(surprise, np.zeros(4)).x
    ratings = figures(wins, np.ones((1, 2000)))["rating"][0]
    assert ratings - ratings[0] == pytest.approx((logs - logs[0]) * 400 / np.log(10), abs=0.2)
    assert (10 ** ((ratings - 1500) / 400)).mean() == pytest.approx(1)
    assert figures(wins._replace(by_place=wins.by_place[::-1]), np.ones((1, 2000)))["rating"][0] == pytest.approx(
        ratings
    )


def test_intervals_cover_the_truth_although_a_deals_games_are_alike():
    rng, strengths = np.random.default_rng(1), np.array([1, 1, 2, 4.0])
    truth = figures(simulate(strengths, 50_000, rng), np.ones((1, 50_000)))
    trials = [estimate(simulate(strengths, 40, rng), trial) for trial in range(120)]
    for key in ("win_rate", "rating"):
        covered = [(found[key].low <= truth[key][0]) & (truth[key][0] <= found[key].high) for found in trials]
        assert 0.92 <= np.mean(covered) <= 0.98


def test_an_entrant_that_never_wins_has_a_finite_rating_and_an_open_interval():
    found = estimate(simulate(np.array([0, 1, 1.0]), 50, np.random.default_rng(0)), 0)
    assert np.isfinite(found["rating"]).all()
    assert found["win_rate"].value[0] < 1e-9
    assert 1 / 50 < found["win_rate"].high[0] < 3 / 50  # what 50 deals without a win allow
    assert found["rating"].high[0] - found["rating"].low[0] > 500
    assert found["rating"].high[1] - found["rating"].low[1] < 150


def test_unlike_training_seeds_give_the_t_interval_across_seeds():
    played, rates = np.arange(1500) % 3, np.array([0.4, 0.5, 0.6])
    by_place = 2 * np.stack([rates[played], 1 - rates[played]], axis=1)[:, None]
    wins = Wins(np.array([[0, 1]]), np.ones(1500), by_place, np.ones((1500, 2)))
    rate = estimate(wins, 0, [played])["win_rate"]
    assert rate.high[0] - 0.5 == pytest.approx(4.303 * 0.1 / np.sqrt(3), rel=0.05)
    assert estimate(wins, 0)["win_rate"].high[0] < 0.51


def test_a_few_level_deals_do_not_prove_two_entrants_equal():
    level = Wins(np.array([[0, 1]]), np.ones(10), np.ones((10, 1, 2)), np.ones((10, 2)))
    gap = estimate(level, 0)["rating_gap"]
    assert gap.low[0, 1] < -50
    assert gap.high[0, 1] > 50
