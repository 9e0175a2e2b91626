"""Figures for the default deck of Wild Guess that a separate implementation gave, over 20,000 games each."""

import numpy as np
import pytest

from guesszoo import wild_guess_v0

GAMES = 12_000


def count_cards(seen, layout, players):
    """Calls a known card right, else what is most common among the unseen; sends wilds to the fewest cards."""
    top = seen[:, layout["seat0_next"]]
    suits = np.where(top[:, 7:8], top[:, :4], seen[:, layout["unseen_suits"]][:, :4])
    targets = [100 - seen[:, layout[f"seat{seat}_cards"]] for seat in range(1, players)]
    return np.hstack([suits[:, :2].sum(1, keepdims=True), suits[:, 2:].sum(1, keepdims=True), suits, *targets])


def play(players, counters):
    """Turns and winners' shares of games in which `counters[game, seat]` says who counts; the others play at random."""
    games, rng = wild_guess_v0.batch(GAMES, num_players=players, seed=0, autoreset=False), np.random.default_rng(0)
    step, layout, turns = games.reset(), games.observation_layout(), np.zeros(GAMES)
    actions = np.zeros(GAMES, int)
    while len(rows := np.flatnonzero(~(step.terminated | step.truncated))):
        seen, mask = step.observation[rows], step.action_mask[rows]
        liking = count_cards(seen, layout, players) * counters[rows, step.to_move[rows], None]
        actions[rows] = ((liking + 1 + rng.random(mask.shape)) * mask).argmax(1)
        turns[rows] += seen[:, layout["choosing"].start] == 0
        step = games.step(actions)
    return turns, games.shares(np.arange(GAMES))


@pytest.mark.parametrize(
    ("players", "random_turns", "counter_wins", "counter_turns"),
    [(2, 62, 0.92, 44), (3, 78, 0.80, 61), (4, 96, 0.72, 79)],
)
@pytest.mark.slow
def test_the_cross_check_figures_come_out(players, random_turns, counter_wins, counter_turns):
    # Each margin is the figure's rounding plus about three standard errors.
    one_counter = np.eye(players, dtype=bool)[np.arange(GAMES) % players]
    assert play(players, np.zeros_like(one_counter))[0].mean() == pytest.approx(random_turns, abs=1.2)
    assert play(players, one_counter)[1][one_counter].mean() == pytest.approx(counter_wins, abs=0.018)
    turns, shares = play(players, np.ones_like(one_counter))
    assert turns.mean() == pytest.approx(counter_turns, abs=1.4)
    if players == 2:
        assert 0.0002 < 1 - shares.sum(1).mean() < 0.0025  # about 1 game in 1,000 cycles
