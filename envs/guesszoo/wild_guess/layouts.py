"""The names and bounds of Wild Guess's observations and state."""

import numpy as np

from guesszoo.layout import Layout, Segment, each_seat
from guesszoo.wild_guess.deck import Deck
from guesszoo.wild_guess.observations import MOST_TURNS_LEFT, NEXT_CARDS, TOP_CARDS


def _faces(deck: Deck, name: str, count: int, meaning: str) -> Segment:
    """Cards as eight values each: hearts, diamonds, spades, clubs, wild, number, asks suit, known."""
    highest = max(card.number for card in deck.kinds)
    return Segment(name, 8 * count, 0, [1, 1, 1, 1, 1, highest, 1, 1] * count, meaning)


def _progress(cards: int) -> list[Segment]:
    return [
        Segment("choosing", 1, 0, 1, "The mover has called a wild and must choose its target"),
        Segment("over", 1, 0, 1, "The game has ended"),
        Segment("turns_left", 1, 0, MOST_TURNS_LEFT, f"Turns until truncation, {MOST_TURNS_LEFT} if more"),
        Segment("discarded", 1, 0, cards, "Cards discarded by blocks"),
        Segment("in_box", 1, 0, cards, "Cards that were not dealt"),
    ]


def _piles(cards: int) -> list[Segment]:
    return [
        Segment("guess_size", 1, 0, cards, "Cards in the guess pile"),
        Segment("pass_size", 1, 0, cards, "Cards in the pass pile"),
        Segment("cards", 1, 0, cards, "Cards in both"),
        Segment("to_move", 1, 0, 1, "It is this seat's turn"),
        Segment("block", 4, 0, 1, "The block card: hearts, diamonds, spades, clubs"),
    ]


def _exact_piles(deck: Deck) -> list[Segment]:
    cards, kinds = len(deck.cards), len(deck.kinds)
    return [
        Segment("dealt", 1, 0, 1, "The guess pile is still the one that was dealt"),
        Segment("guess", cards, 0, kinds, "The guess pile from the top, as kinds; 0 if unknown or no card"),
        Segment("pass", cards, 0, kinds, "The pass pile from the top, as kinds"),
    ]


def observation_layouts(deck: Deck, num_players: int) -> dict[str, Layout]:
    cards = len(deck.cards)
    header = [Segment("ask", 2, 0, 1, "What the observer has to call: color, suit"), *_progress(cards)]
    table = [
        _faces(deck, "peek", 1, "The card that the observer may look at, until its next decision"),
        *each_seat(
            num_players,
            [
                *_piles(cards),
                _faces(deck, "pass_top", 1, "The top card of the pass pile"),
                _faces(deck, "turned", 1, "The card turned up in the seat's latest turn"),
                Segment("call", 6, 0, 1, "Its call, by action; all 0 if it was not valid"),
                Segment("hit", 1, 0, 1, "The call was right"),
                Segment("miss", 1, 0, 1, "The call was a miss"),
                Segment("lifted", 1, 0, max(card.number for card in deck.kinds), "Cards lifted"),
                Segment("blocked", 1, 0, 1, "They were discarded"),
                Segment("turned_over", 1, 0, 1, "The pass pile then became the guess pile"),
                Segment("played", 1, 0, 1, "That turn is news to the observer; if not, all its values are 0"),
                Segment("target", 4, 0, 1, "Whom the lifted cards were meant for, counted from the observer"),
            ],
        ),
    ]
    recall = [
        Segment("unseen_suits", 5, 0, cards, "Cards the observer has not seen: by suit, then without one"),
        Segment("unseen_colors", 2, 0, cards, "The same by color: red, black"),
        Segment("unseen", 1, 0, cards, "The same in all"),
        _faces(deck, "bottom", 1, "The bottom card of the observer's dealt pile, while it lies there"),
        *each_seat(
            num_players,
            [
                *_piles(cards),
                _faces(deck, "next", NEXT_CARDS, f"The guess pile's top {NEXT_CARDS} cards, where known"),
                _faces(deck, "top", TOP_CARDS, f"The pass pile's top {TOP_CARDS} cards"),
            ],
        ),
    ]
    full = [
        Segment("unseen_kinds", len(deck.kinds), 0, deck.counts(), "Cards the observer has not seen, by kind"),
        *each_seat(num_players, _exact_piles(deck)),
    ]
    views = {"table": table, "recall": recall, "full": recall + full}
    return {view: Layout(np.int8, header + segments) for view, segments in views.items()}


def state_layout(deck: Deck, num_players: int) -> Layout:
    cards = len(deck.cards)
    box = Segment("box", len(deck.kinds), 0, deck.counts(), "Cards that were not dealt, by kind")
    return Layout(np.int8, [*_progress(cards), box, *each_seat(num_players, _piles(cards) + _exact_piles(deck))])
