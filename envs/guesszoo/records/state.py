"""The fixed-size records that Records is played on."""

import numpy as np

MAX_PLAYERS = 6
LANES = 8  # arrays of this length fill one vector register, so that all seats are worked on at once
FINISH = 39  # the last space, unless the option `finish` moves it; observations count in this unit all the same
LONGEST_TRACK = 100
MOST_CARDS = 67  # on that track: the pieces move at least 1.5 spaces a card on average
PROFILES = 256  # different knowledges among a batch's agents; profile 0 is the table's own
LARGEST = 1e30  # of estimates and answers
FORFEIT = LARGEST  # as a second estimate's action, it writes that number in every mode, and so comes last
SMALLEST = 1e-30  # of answers, when hunches are drawn
FIRST_ROUND, SECOND_ROUND = range(2)
UNKNOWN = 3  # the sureness after low, middle and high

# A seat's numbers. It writes FIRST + round, which the others see only once all have written.
HUNCH, FIRST, SECOND = range(3)

# Places in `history` and `hunch_history`. Errors are log10(number / answer); means run over the cards so far.
FIRST_BIAS, FIRST_ERROR, SECOND_BIAS, SECOND_ERROR, MOVED, LAST_FIRST, LAST_SECOND = range(7)
HISTORY = 7
HUNCH_BIAS, HUNCH_ERROR, LAST_HUNCH = range(3)
HUNCH_HISTORY = 3

RULES = np.dtype(
    [
        ("num_players", "u1"),
        ("margin", "?"),  # the dense reward, not the win
        ("strict", "?"),  # refuse illegal actions
        ("finish", "u1"),
        ("honest", "?"),
        ("hunches", "?"),  # some seat needs them, so all answers are positive
        # What `reset` fixed for the first questions:
        ("fixed_answer_count", "u1"),
        ("fixed_hunch_count", "u1"),
        ("fixed_answers", "f8", (MOST_CARDS,)),
        ("fixed_hunches", "f8", (MOST_CARDS, MAX_PLAYERS)),
        # The knowledge model; `knowledge.PARAMETERS` explains each.
        ("bias", "f8", (PROFILES * MAX_PLAYERS,)),  # by profile and seat, like the next
        ("scale", "f8", (PROFILES * MAX_PLAYERS,)),
        *[
            (name, "f8")
            for name in (
                *("bias_range", "bias_sd", "table_sd", "question_sd", "skill_sd", "personal_sd"),
                *("sureness_noise", "unknown", "exact", "one_digit", "halves", "two_digits", "three_digits"),
            )
        ],
        ("sureness_cut", "f8"),  # splits the felt spreads into thirds
        ("noise_radius", "f4", (2048,)),  # Student-t noise is a draw from here times a cosine
    ],
    align=True,
)

GAME = np.dtype(
    [
        ("seed", "u8"),  # each card's chance is a stream of its own, keyed by this and `cards_used`
        ("answer", "f8"),
        ("answer_log", "i4"),  # logs are fixed-point; see `numbers.py`
        ("scale", "f4"),  # of the question; see `history.py`
        ("per_scale", "f4"),  # its inverse
        ("question", "i4"),  # 3 * card + die, where `card` is a place in the deck
        ("cards_used", "u1"),  # scored cards
        ("round", "u1"),
        ("to_move", "u1"),  # the seats before it have written
        ("over", "u1"),  # 0 or TERMINATED
        ("fixed", "?"),  # this game follows the fixed answers and hunches
        ("mode", "u1", (MAX_PLAYERS,)),  # each seat's action mode; it outlasts the game
        ("profile", "u1", (MAX_PLAYERS,)),  # whose knowledge each seat has; so does this
        ("position", "u1", (MAX_PLAYERS,)),
        ("sureness", "u1", (MAX_PLAYERS,)),
        ("roundness", "u1", (3, MAX_PLAYERS)),  # by HUNCH, FIRST, SECOND and seat, like the next two
        ("log", "i4", (3, MAX_PLAYERS)),
        ("value", "f8", (3, MAX_PLAYERS)),
        ("median", "f4", (LANES,)),  # private, like the next; see `relative.py`
        ("spread", "f4", (LANES,)),
        ("history", "f4", (MAX_PLAYERS, HISTORY)),  # public
        ("hunch_history", "f4", (MAX_PLAYERS, HUNCH_HISTORY)),  # private
        ("table_bias", "f4"),  # hidden: this game's part of the hunches' bias
        ("skill", "f4", (MAX_PLAYERS,)),  # hidden: the natural log of this game's factor on a seat's spread
        # The question last scored:
        ("points", "u1", (MAX_PLAYERS,)),
        ("last_question", "i4"),
        ("last_answer", "f8"),
        ("last_value", "f8", (2, MAX_PLAYERS)),  # by round and seat
        ("drawn", "i4", (MOST_CARDS,)),  # the cards so far, the current one included
    ],
    align=True,
)
