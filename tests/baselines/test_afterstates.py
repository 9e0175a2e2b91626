"""What the `outcomes` layer shows its network, held against the game itself."""

import numba
import numpy as np
import pytest

from guesszoo import wild_guess_v0
from guesszoo.wild_guess.state import SEND
from guesszoo_baselines import make_agent
from guesszoo_baselines.wild_guess.afterstates import HIT, MISS, TARGETS, look_ahead, rules_for
from guesszoo_baselines.wild_guess.layers.outcomes import OUTPUTS, TARGETS_AT, Layer, card_table
from guesszoo_baselines.wild_guess.pile_features import describe_piles
from guesszoo_baselines.wild_guess.pile_tally import TALLY, lookups, tally_piles

GAMES = 60
ROWS = np.arange(GAMES)


@numba.njit
def tally(full, lookup, tallies):
    tally_piles(full, lookup, tallies)


def table(players):
    games = wild_guess_v0.batch(GAMES, seed=1, num_players=players, hand_size=4, view="full", autoreset=False)
    return games, games.reset()


def decisions(players):
    """Random play: the game, the running rows, what their movers saw and did, and what these see afterwards."""
    (games, step), random = table(players), np.random.default_rng(0)
    for _ in range(12 * players):
        rows = np.flatnonzero(games.game.games["over"] == 0)
        seats, seen = games.game.games["to_move"][rows].astype(np.int64), step.observation[rows]
        actions = (random.random(step.action_mask.shape) * step.action_mask).argmax(axis=1)
        step = games.step(actions)
        yield games.game, rows, seats, seen, actions[rows], games.game.observe(rows, seats, "full")[0]


def first_layer(game):
    return Layer({"cards": card_table(game), "players": np.array([game.num_players])})


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_afterstate_is_what_the_seat_sees_after_that_choice(players):
    met = set()
    for game, rows, seats, seen, actions, seen_after in decisions(players):
        cards = card_table(game).astype(np.int64)
        positions, where = look_ahead(seen, rules_for(cards, players, seen.shape[1]))
        choices = np.where(actions > SEND, TARGETS + actions - SEND - 1, game.games["hit"][rows, seats])
        chosen = where[np.arange(len(rows)), choices]
        sure = (chosen >= 0) & (positions[chosen] != seen).any(axis=1)
        shown, real = (
            describe_piles(each.view(np.uint8), lookups(cards, players), players)
            for each in (positions[chosen[sure]], seen_after[sure])
        )
        goes_on = game.games["over"][rows[sure]] == 0
        np.testing.assert_array_equal(shown[goes_on], real[goes_on])
        assert game.games["choosing"][rows[chosen < 0]].all()
        met |= set(choices[sure])
    assert met == {MISS, HIT, *(range(TARGETS, TARGETS + players - 1) if players > 2 else ())}


@pytest.mark.parametrize("players", [2, 4])
def test_an_unknown_card_has_no_afterstate(players):
    games, step = table(players)
    seen = step.observation
    positions, where = look_ahead(seen, rules_for(card_table(games.game), players, seen.shape[1]))
    np.testing.assert_array_equal(positions, seen)
    assert (where == ROWS[:, None]).all()


def test_a_win_counts_as_sure_and_a_wild_as_its_best_target():
    random, wins, wilds = np.random.default_rng(0), 0, 0
    for game, rows, _, seen, actions, _ in decisions(4):
        layer = first_layer(game)
        positions = layer.describe(seen)
        wild = positions.places[:, HIT] < 0
        estimates = layer.estimates(positions, random.random((len(positions.features), OUTPUTS), np.float32) / 2)
        np.testing.assert_array_equal(estimates[wild, HIT], estimates[wild, TARGETS_AT:].max(axis=1))
        won = game.games["over"][rows] != 0
        assert (layer.weigh(seen, estimates)[won, actions[won]] == 1).all()
        wins, wilds = wins + won.sum(), wilds + wild.sum()
    assert min(wins, wilds) > 5


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_tally_foretells_the_pass_piles_among_counters_until_a_guess_pile_runs_out(players):
    games = wild_guess_v0.batch(GAMES, seed=1, num_players=players, view="full", autoreset=False)
    counter, step, state = make_agent("counter", "wild_guess", players, view="full"), games.reset(), games.game.games
    counter.reset_batch(ROWS)
    lookup, foretold, checked = lookups(card_table(games.game).astype(np.int64), players), {}, 0
    while (state["turns"][state["over"] == 0] < 20 * players).any():
        for row in np.flatnonzero((state["turns"] == 15 * players) & ~state["choosing"] & (state["over"] == 0)):
            foretold[row] = np.zeros(players, TALLY)
            tally(step.observation[row].view(np.uint8), lookup, foretold[row])
        turns, seen = state["turns"].copy(), {"observation": step.observation, "action_mask": step.action_mask}
        step = games.step(counter.act_batch(seen, ROWS))
        for row, tallies in foretold.items():
            turn, seat = divmod(turns[row] - 15 * players, players)
            if state["turns"][row] > turns[row] and turn < tallies["guess"].min() - 1:
                assert state["pass_size"][row, seat] == tallies["held"][seat, turn]
                checked += 1
    assert checked > 100
