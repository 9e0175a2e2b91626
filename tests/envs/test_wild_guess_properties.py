"""Seeded games of Wild Guess, played side by side with the plain-Python oracle."""

import random
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from envs import payoffs
from envs.wild_guess_oracle import CALLS, COLORS, DEFAULT_BLOCKS, DEFAULT_DECK, WildGuess, read
from envs.wild_guess_views import Watched, flatten
from guesszoo import wild_guess_v0

pytestmark = pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")

SMALL = Path(__file__).parents[1] / "stored" / "deck_v1.toml"
SMALL_DECK = Counter(tomllib.loads(SMALL.read_text())["cards"])
VIEWS = ("table", "recall", "full")


def choose(oracle, rng):
    """Right calls, blind ones and masked-out ones, so that games reach every corner of the rules."""
    luck, legal = rng.random(), oracle.legal()
    if luck < 0.05:
        return rng.randrange(5 + oracle.players)
    if luck < 0.5 and not oracle.choosing and not oracle.over and (suit := read(oracle.guess[oracle.to_move][0]).suit):
        return CALLS.index(COLORS[suit] if 0 in legal else suit)
    return rng.choice(legal)


def kinds_of(games):
    return [str(card) for card in games.game.cards.kinds]


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(
    ("deck", "count", "options"),
    [
        (DEFAULT_DECK, 300, {"reward": "win", "max_turns": 75}),
        (SMALL_DECK, 600, {"reward": "margin", "max_turns": 30, "deck": SMALL, "hand_size": 4}),
    ],
    ids=["default", "small"],
)
def test_every_move_follows_the_rulebook_and_keeps_every_card(players, deck, count, options):
    rng = random.Random(players)
    games = wild_guess_v0.batch(count, num_players=players, seed=players, autoreset=False, **options)
    step = games.reset()
    kinds, layout = [None, *kinds_of(games)], games.state_layout()
    deals = [games.snapshot(row) for row in range(count)]
    oracles = [WildGuess(deal["guess"], deal["blocks"], options["max_turns"]) for deal in deals]
    running = list(range(count))
    while running:
        masks, actions, expected = step.action_mask.tolist(), np.zeros(count, int), []
        for row in running:
            oracle = oracles[row]
            legal, held, mover = oracle.legal(), oracle.held(), oracle.to_move
            assert masks[row] == [action in legal for action in range(5 + players)]
            actions[row] = action = choose(oracle, rng)
            oracle.step(action)
            if options["reward"] == "win":
                rewards = payoffs.win(players, [] if oracle.winner is None else [oracle.winner])
            else:
                rewards = payoffs.margin([before - after for before, after in zip(held, oracle.held(), strict=True)])
            illegal = [seat == mover and action not in legal for seat in range(players)]
            expected.append([oracle.to_move, oracle.winner is not None, oracle.truncated, *illegal, *rewards])
        step = games.step(actions)
        got = np.column_stack([step.to_move, step.terminated, step.truncated, step.illegal, step.rewards])
        np.testing.assert_allclose(got[running], expected, atol=1e-12)
        assert not np.delete(step.rewards, running, axis=0).any()

        state = games.state()[running]
        for seat in range(players):
            for name, attribute in (("guess", "guess"), ("pass", "passed")):
                piles = [pile.tobytes().rstrip(b"\0") for pile in state[:, layout[f"seat{seat}_{name}"]]]
                assert [[kinds[kind] for kind in pile] for pile in piles] == [
                    getattr(oracles[row], attribute)[seat] for row in running
                ]
        assert state[:, layout["discarded"].start].tolist() == [len(oracles[row].discarded) for row in running]
        running = [row for row in running if not oracles[row].over]

    for row, oracle in enumerate(oracles):
        end = games.snapshot(row)
        assert (end["winner"], end["turns"], end["box"]) == (oracle.winner, oracle.turns, deals[row]["box"])
        assert (
            Counter(card for pile in (*end["guess"], *end["pass"], end["box"], oracle.discarded) for card in pile)
            == deck
        )
    assert {oracle.winner for oracle in oracles} == {None, *range(players)}


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(
    ("deck", "count", "options"),
    [(DEFAULT_DECK, 3, {"max_turns": 150}), (SMALL_DECK, 16, {"max_turns": 25, "deck": SMALL, "hand_size": 3})],
    ids=["default", "small"],
)
def test_every_value_of_every_view_is_what_the_seat_has_seen(players, deck, count, options):
    rng = random.Random(players)
    batches = [wild_guess_v0.batch(count, num_players=players, seed=7, view=view, **options) for view in VIEWS]
    steps = [games.reset() for games in batches]
    layouts = [games.observation_layout() for games in batches]

    def watch(row):
        deal = batches[0].snapshot(row)
        return Watched(deal["guess"], deal["blocks"], options["max_turns"], deck, kinds_of(batches[0]))

    oracles, ended = [watch(row) for row in range(count)], 0
    while ended < count:
        seen = [[games.observe(seat) for seat in range(players)] for games in batches]
        for row, oracle in enumerate(oracles):
            for seat in range(players):
                segments = oracle.segments(seat)
                for layout, observations in zip(layouts, seen, strict=True):
                    assert observations[seat][row].tolist() == flatten(segments, layout)
            for step, observations in zip(steps, seen, strict=True):
                assert np.array_equal(step.observation[row], observations[oracle.to_move][row])
        actions = [choose(oracle, rng) for oracle in oracles]
        steps = [games.step(actions) for games in batches]
        for oracle, action in zip(oracles, actions, strict=True):
            oracle.step(action)
        finished = [row for row, oracle in enumerate(oracles) if oracle.over]
        for step, layout in zip(steps, layouts, strict=True):
            assert step.final_observation.tolist() == [
                [flatten(oracles[row].segments(seat), layout) for seat in range(players)] for row in finished
            ]
        for row in finished:
            oracles[row], ended = watch(row), ended + 1


def test_deals_are_even_and_come_from_the_default_deck():
    games = wild_guess_v0.batch(20_000, num_players=4, seed=0)
    games.reset()
    state, layout, kinds = games.state(), games.state_layout(), kinds_of(games)
    shares = np.array([DEFAULT_DECK[kind] for kind in kinds]) / 64
    for seat in range(4):
        pile = state[:, layout[f"seat{seat}_guess"]]
        assert pile[:, :15].all()
        assert not pile[:, 15:].any()
        for depth in range(15):
            counts = np.bincount(pile[:, depth] - 1, minlength=len(kinds))
            assert (np.abs(counts - len(state) * shares) < 5 * np.sqrt(len(state) * shares)).all()
    blocks = np.stack([state[:, layout[f"seat{seat}_block"]] for seat in range(4)], axis=1)
    orders, counts = np.unique(blocks, axis=0, return_counts=True)
    assert len(orders) == 24
    assert np.abs(counts - len(state) / 24).max() < 5 * np.sqrt(len(state) / 24)
    assert sorted(map(sorted, games.snapshot(0)["blocks"])) == sorted(map(sorted, DEFAULT_BLOCKS))
