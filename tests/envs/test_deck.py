"""Decks of Wild Guess as TOML files."""

import random
from collections import Counter

import pytest

from envs.playing import SMALL_DECK, advance, started, trace
from envs.wild_guess_oracle import DEFAULT_DECK, WildGuess
from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo.wild_guess.deck import load_deck

BLOCKS = 'blocks = [["hearts", "spades"], ["diamonds", "clubs"]]\n'
CARDS = "[cards]\nhearts-1-suit = 20\nclubs-2-color = 20\n"


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "deck.toml").write_bytes(text.encode(encoding))
        return tmp_path / "deck.toml"

    return save


def test_the_default_deck():
    assert Counter(map(str, load_deck().cards)) == DEFAULT_DECK


def test_a_deck_stored_in_version_1_opens():
    deck = load_deck(SMALL_DECK)
    assert (len(deck.cards), len(deck.kinds), len(deck.blocks)) == (20, 10, 4)
    assert Counter(map(str, deck.cards))["wild-hearts-2-color"] == 2


def test_the_order_case_and_encoding_of_a_file_do_not_matter(save):
    expected = trace(started(wild_guess_v0, {"deck": save(BLOCKS + CARDS), "view": "full"}))
    other = 'blocks = [["Clubs", " diamonds "], ["spades", "HEARTS"]]\r\n'
    other += "[cards]\r\nClubs-2-Color = 20\r\nhearts-1-suit = 20"
    assert trace(started(wild_guess_v0, {"deck": str(save(other, "utf-16")), "view": "full"})) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"\[cards\]"),
        (CARDS, "block cards above"),
        (CARDS + BLOCKS, "block cards above"),
        (BLOCKS + "cards = [1]", r"\[cards\]"),
        (BLOCKS + CARDS + "hearts-1-suit = 3", "line 5"),
        (BLOCKS + CARDS + "Hearts-1-Suit = 3", "hearts-1-suit is listed twice"),
        (BLOCKS + CARDS + "stars-1-suit = 3", "stars-1-suit.* is not a card"),
        (BLOCKS + CARDS + "hearts-0-suit = 3", "not a card"),
        (BLOCKS + CARDS + "hearts-100-suit = 3", "not a card"),
        (BLOCKS + CARDS + "1-suit = 3", "not a card"),
        (BLOCKS + CARDS + "wild-1-suit = -1", "wild-1-suit"),
        (BLOCKS + CARDS + "wild-1-suit = 1.5", "whole number"),
        (BLOCKS + CARDS + "wild-1-suit = 1000000000000", "whole number"),
        (BLOCKS + CARDS + "wild-1-suit = 88", "2 to 127 cards; this one has 128"),
        (BLOCKS + "[cards]\nhearts-1-suit = 20", "hand_size, with 20 cards for 2 players"),
        ('blocks = [["hearts", "spades"]]\n' + CARDS, "2 to 16 block cards"),
        ("blocks = [" + '["hearts", "spades"],' * 17 + "]\n" + CARDS, "2 to 16 block cards"),
        ('blocks = [["hearts"], ["clubs"]]\n' + CARDS, "two different suits"),
        ("block = []\n" + CARDS, "did you mean 'blocks'"),
        ("version = 2\n" + BLOCKS + CARDS, "version 2"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_deck_is_refused_with_the_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        wild_guess_v0.env(deck=save(text))


def test_each_player_needs_a_block_card(save):
    with pytest.raises(InputError, match="2 block cards are too few for 3 players"):
        wild_guess_v0.env(deck=save(BLOCKS + CARDS), num_players=3, hand_size=5)


@pytest.mark.parametrize("sizes", [(126, 1), (63, 64), (1, 126)])
def test_the_largest_deck_plays_by_the_rules_when_one_seat_holds_nearly_all(save, sizes):
    counts = {"hearts-99-color": 5, "spades-1-color": 100, "clubs-40-color": 10, "wild-99-color": 12}
    path = save(BLOCKS + "[cards]\n" + "".join(f"{card} = {count}\n" for card, count in counts.items()))
    env, rng = wild_guess_v0.env(deck=path, view="full", max_turns=400), random.Random(0)
    cards = rng.sample(list(Counter(counts).elements()), 127)
    deal, blocks = [cards[: sizes[0]], cards[sizes[0] :]], [["hearts", "diamonds"]] * 2
    env.reset(options={"deal": deal, "blocks": blocks})
    oracle = WildGuess(deal, blocks, 400)
    while not oracle.over:
        black = oracle.guess[oracle.to_move][0][0] in "sc"
        # Mostly misses, so that the piles grow tall before they are lifted.
        action = int(black == (oracle.turns > 200 and rng.random() < 0.2))
        oracle.step(action)
        env.step(action)
        table = env.snapshot()
        assert (table["guess"], table["pass"]) == (oracle.guess, oracle.passed)
    assert env.observation_space("player_0").contains(env.observe("player_0"))


def test_the_smallest_deck(save):
    env = started(wild_guess_v0, {"deck": save(BLOCKS + "[cards]\nwild-1-suit = 2"), "hand_size": 1})
    assert advance(env, random.Random(0)).snapshot()["winner"] == 0
