"""The fixed-size records that Wild Guess is played on."""

import numpy as np

MAX_PLAYERS = 4
MAX_CARDS = 127  # so that every count fits an int8 observation
MAX_BLOCKS = 16
KINDS = MAX_CARDS + 1
WORD = 8  # bytes, and so cards, that are moved at once
LANE = KINDS + WORD  # one seat's part of `piles`

# Actions. The suits follow the order of `deck.SUITS`; SEND + k sends a wild's cards k seats on.
RED, BLACK, HEARTS, DIAMONDS, SPADES, CLUBS = range(6)
SEND = CLUBS
COLOR_CALLS, SUIT_CALLS = 0b000011, 0b111100  # sets of actions, a bit each
NO_CALL = 6
NOBODY = -1

# A card is a byte: its kind, counted from 1 in the deck's order; 0 is no card.
RULES = np.dtype(
    [
        ("num_players", "u1"),
        ("hand_size", "u1"),
        ("margin", "?"),  # the dense reward, not the win
        ("strict", "?"),  # refuse illegal actions
        ("max_turns", "i4"),
        ("kinds", "u1"),  # how many kinds of card the deck has
        ("cards", "u1"),  # how many cards
        ("block_count", "u1"),
        ("blocks", "u1", (MAX_BLOCKS,)),  # block cards, as sets of suit calls
        ("number", "u1", (KINDS,)),  # by kind, like all below
        ("wild", "u1", (KINDS,)),
        ("right_calls", "u1", (KINDS,)),  # the set of calls that are right
        ("asked_calls", "u1", (KINDS,)),  # the set of calls that are allowed while it tops the pass pile
        ("face", "i8", (KINDS,)),  # the eight bytes that show it in an observation
        ("tally", "i8", (KINDS,)),  # the eight bytes that it adds to the unseen counts
        ("whole_tally", "i8"),  # those of the whole deck
    ],
    align=True,
)

SEAT = np.dtype(
    [
        ("guess_size", "u1"),
        ("pass_size", "u1"),
        ("block", "u1"),  # a set of suit calls
        ("bottom", "u1"),  # the dealt pile's bottom card; 0 once that pile is used up and all cards are known
        ("peek", "u1"),  # the card that the seat may look at until its next decision
        # The seat's latest turn, which everybody saw:
        ("card", "u1"),
        ("call", "u1"),  # NO_CALL if it was not a valid call
        ("hit", "u1"),
        ("lifted", "u1"),
        ("target", "i1"),  # the seat that the cards were meant for, or NOBODY
        ("blocked", "u1"),
        ("turned_over", "u1"),
        ("turn", "i4"),  # its number; -1 before the first
    ],
    align=True,
)

GAME = np.dtype(
    [
        ("seed", "u8"),  # all chance is in the deal
        ("unseen", "i8"),  # the summed tallies of all cards never turned up
        ("turns", "i4"),  # finished turns
        ("to_move", "u1"),
        ("choosing", "?"),  # the mover has called a wild and must name a target
        ("over", "u1"),  # 0, TERMINATED (the mover has won) or TRUNCATED
        ("discarded", "u1"),
        ("in_box", "u1"),
        *[(name, SEAT[name], (MAX_PLAYERS,)) for name in SEAT.names or ()],
        # A lane for each seat, with a word to spare at both ends of all. The pass pile grows up from the lane's
        # start, and the guess pile ends at the lane's end, so turning a pile over is one move in memory.
        ("piles", "u1", (WORD + MAX_PLAYERS * LANE + WORD,)),
        ("box", "u1", (KINDS,)),
    ],
    align=True,
)
