"""Scripted hands of Wild Guess, rule by rule."""

import json

import numpy as np
import pytest

from envs.playing import SMALL_DECK
from envs.wild_guess_oracle import CALLS
from guesszoo import wild_guess_v0
from guesszoo.interfaces.base import IllegalActionWarning

# Nothing blocks spades or clubs, unless a test says so.
RED_BLOCK = ["hearts", "diamonds"]
FILLER = "diamonds-1-color diamonds-2-color diamonds-3-color"


def deal(*piles, blocks=None, **options):
    env = wild_guess_v0.env(num_players=len(piles), **options)
    fixed = {"deal": [pile.split() for pile in piles], "blocks": blocks or [RED_BLOCK] * len(piles)}
    env.reset(seed=0, options=fixed)
    return env


def call(env, *calls):
    for name in calls:
        env.step(CALLS.index(name))
    return env.snapshot()


def allowed(env):
    return np.flatnonzero(env.last()[0]["action_mask"]).tolist()


@pytest.mark.parametrize(("players", "in_box"), [(2, 34), (3, 19), (4, 4)])
def test_each_player_gets_fifteen_cards_and_a_block_card(players, in_box):
    env = wild_guess_v0.env(num_players=players)
    env.reset(seed=0)
    table = json.loads(json.dumps(env.snapshot()))
    assert [len(pile) for pile in table["guess"]] == [15] * players
    assert table["pass"] == [[]] * players
    assert len({tuple(block) for block in table["blocks"]}) == players
    assert (len(table["box"]), table["to_move"], table["winner"]) == (in_box, 0, None)


def test_play_goes_round_from_the_first_seat():
    env, order = deal(FILLER, FILLER, FILLER), []
    for _ in range(4):
        order.append(env.agent_selection)
        call(env, "black")
    assert order == ["player_0", "player_1", "player_2", "player_0"]


def test_the_top_of_the_pass_pile_says_what_to_call():
    env = deal("spades-1-suit clubs-1-color spades-2-suit", FILLER)
    assert allowed(env) == [0, 1]  # an empty pass pile asks the color
    call(env, "red", "black")
    assert allowed(env) == [2, 3, 4, 5]
    call(env, "hearts", "black")
    assert allowed(env) == [0, 1]


def test_cards_that_were_passed_on_set_the_ask():
    env = deal("spades-1-suit clubs-1-color", FILLER)
    call(env, "black")
    assert allowed(env) == [2, 3, 4, 5]


def test_a_missed_card_stays_on_the_pass_pile():
    table = call(deal("spades-3-color clubs-1-color", FILLER), "red")
    assert table["guess"][0] == ["clubs-1-color"]
    assert table["pass"] == [["spades-3-color"], []]


def test_a_right_call_lifts_the_cards_number_in_unchanged_order():
    env = deal("clubs-1-color clubs-3-color spades-2-color clubs-1-suit", FILLER)
    table = call(env, "red", "black", "red", "black", "black")
    assert table["pass"][0] == ["clubs-1-color"]
    assert table["pass"][1] == ["spades-2-color", "clubs-3-color", "diamonds-2-color", "diamonds-1-color"]


def test_a_pile_that_holds_too_few_is_lifted_whole():
    assert call(deal("spades-3-color clubs-1-color", FILLER), "black")["pass"] == [[], ["spades-3-color"]]


def test_a_block_card_discards_all_that_is_lifted():
    table = call(deal("clubs-1-color hearts-2-color clubs-1-suit", FILLER), "red", "black", "red")
    assert (table["pass"], table["discarded"]) == ([[], ["diamonds-1-color"]], 2)


def test_only_the_called_cards_suit_is_blocked():
    table = call(deal("hearts-1-color clubs-2-color clubs-1-suit", FILLER), "black", "black", "black")
    assert table["pass"][1] == ["clubs-2-color", "hearts-1-color", "diamonds-1-color"]


def test_only_the_next_players_block_card_counts():
    blocks = [["spades", "hearts"], ["clubs", "hearts"], ["spades", "diamonds"]]
    table = call(deal("spades-1-color clubs-1-color", FILLER, FILLER, blocks=blocks), "black")
    assert table["pass"] == [[], ["spades-1-color"], []]


@pytest.mark.parametrize("color", ["red", "black"])
def test_any_call_is_right_on_a_wild_and_two_players_have_no_choice(color):
    table = call(deal("wild-2-suit clubs-1-color", FILLER), color)
    assert (table["pass"], table["to_move"]) == ([[], ["wild-2-suit"]], 1)


@pytest.mark.parametrize("seats_on", [1, 2, 3])
def test_a_wilds_caller_sees_it_and_then_chooses_among_the_others(seats_on):
    env = deal("clubs-1-color clubs-1-suit", "wild-2-color clubs-2-suit", FILLER, FILLER)
    table = call(env, "red", "red")
    assert (env.agent_selection, allowed(env), table["pass"][1]) == ("player_1", [6, 7, 8], ["wild-2-color"])
    env.step(5 + seats_on)
    table = env.snapshot()
    assert table["pass"][(1 + seats_on) % 4][0] == "wild-2-color"
    assert (table["to_move"], table["turns"]) == (2, 2)


def test_a_wild_with_a_suit_must_be_called_but_is_not_blocked():
    piles = ("wild-hearts-2-color clubs-2-color", "hearts-1-color")
    assert call(deal(*piles, deck=SMALL_DECK, hand_size=5), "black")["pass"] == [["wild-hearts-2-color"], []]
    assert call(deal(*piles, deck=SMALL_DECK, hand_size=5), "red")["pass"] == [[], ["wild-hearts-2-color"]]


@pytest.mark.parametrize("card", ["wild-2-color", "spades-1-color"])
@pytest.mark.parametrize("action", [CALLS.index("spades"), 6])
def test_a_call_of_the_wrong_kind_is_a_miss_even_on_a_wild(card, action):
    env = deal(f"{card} clubs-1-color", FILLER, FILLER)
    with pytest.warns(IllegalActionWarning):
        env.step(action)
    assert (env.snapshot()["pass"], env.agent_selection) == ([[card], [], []], "player_1")


def test_a_bad_target_means_the_next_player():
    env = deal("wild-2-color clubs-1-color", FILLER, FILLER)
    with pytest.warns(IllegalActionWarning):
        assert call(env, "red", "clubs")["pass"] == [[], ["wild-2-color"], []]


def test_the_pass_pile_is_turned_over_before_anyone_else_moves():
    env = deal("spades-1-color clubs-2-color", "clubs-1-color clubs-1-suit spades-2-suit")
    table = call(env, "red", "red", "red")
    assert (table["guess"][0], table["pass"][0]) == (["spades-1-color", "clubs-2-color"], [])
    assert table["peek"][0] == "spades-1-color"
    table = call(env, "black")
    assert (table["guess"][0], table["pass"][0]) == (["spades-1-color", "clubs-2-color"], ["clubs-1-suit"])


def test_the_last_guess_card_does_not_win_while_the_pass_pile_holds_any():
    table = call(deal("spades-2-color clubs-1-color", FILLER), "red", "black", "black")
    assert (table["guess"][0], table["winner"]) == (["spades-2-color"], None)


def test_the_first_with_both_piles_empty_wins():
    env = deal("clubs-2-color clubs-1-color", "spades-1-color", FILLER)
    assert call(env, "red", "black")["winner"] == 1
    assert env.rewards == {"player_0": -0.5, "player_1": 1, "player_2": -0.5}
    assert all(env.terminations.values())
    assert not any(env.truncations.values())


def test_a_game_that_goes_on_too_long_is_truncated_with_no_winner():
    env = deal("spades-1-color", "clubs-1-color", max_turns=5)
    assert not call(env, *["red"] * 4)["truncated"]
    assert call(env, "red")["winner"] is None
    assert all(env.truncations.values())
    assert not any(env.terminations.values())
    assert not any(env.rewards.values())


def test_choosing_a_target_is_part_of_the_turn_and_the_last_turn_can_win():
    env = deal("wild-2-color", FILLER, FILLER, max_turns=1)
    assert not call(env, "red")["truncated"]
    env.step(7)
    assert (env.snapshot()["winner"], any(env.truncations.values())) == (0, False)


def test_margin_counts_cards_shed_less_the_others_mean():
    env = deal("spades-1-color hearts-1-color clubs-1-suit", FILLER, FILLER, reward="margin")
    call(env, "black")
    assert list(env.rewards.values()) == [1.5, -1.5, 0]
    call(env, "black", "black", "red")  # blocked, so nobody gains a card
    assert list(env.rewards.values()) == [1, -0.5, -0.5]
