"""Wild Guess in plain Python, written from the rulebook. Cards are strings; piles are lists, top card first."""

import functools
from collections import Counter
from typing import NamedTuple

CALLS = ["red", "black", "hearts", "diamonds", "spades", "clubs"]
COLORS = {"hearts": "red", "diamonds": "red", "spades": "black", "clubs": "black"}

DEFAULT_DECK = Counter(
    {f"{suit}-{n}-{ask}": copies for suit in COLORS for n in (1, 2, 3) for ask, copies in (("color", 3), ("suit", 2))}
    | {"wild-2-color": 2, "wild-2-suit": 2}
)
DEFAULT_BLOCKS = [{red, black} for red in ("hearts", "diamonds") for black in ("spades", "clubs")]


class Card(NamedTuple):
    suit: str | None
    number: int
    ask: str
    wild: bool


@functools.cache
def read(card):
    *kind, number, ask = card.split("-")
    return Card(next((word for word in kind if word in COLORS), None), int(number), ask, "wild" in kind)


class WildGuess:
    def __init__(self, deal, blocks, max_turns=1000):
        self.guess = [list(pile) for pile in deal]
        self.passed = [[] for _ in deal]
        self.blocks = [set(block) for block in blocks]
        self.discarded = []
        self.players = len(deal)
        self.max_turns = max_turns
        self.to_move = 0
        self.turns = 0
        self.choosing = False
        self.winner = None
        self.truncated = False

    @property
    def over(self):
        return self.winner is not None or self.truncated

    def held(self):
        return [len(guess) + len(passed) for guess, passed in zip(self.guess, self.passed, strict=True)]

    def legal(self):
        if self.choosing:
            return [5 + k for k in range(1, self.players)]
        pile = self.passed[self.to_move]
        return [2, 3, 4, 5] if pile and read(pile[0]).ask == "suit" else [0, 1]

    def step(self, action):
        me = self.to_move
        valid = action in self.legal()
        if self.choosing:
            self.choosing = False
            self._give((me + (action - 5 if valid else 1)) % self.players)
            return self._end_turn()

        self.passed[me].insert(0, self.guess[me].pop(0))
        card = read(self.passed[me][0])
        if valid and (card.suit is None or CALLS[action] in (card.suit, COLORS[card.suit])):
            following = (me + 1) % self.players
            if card.wild and self.players > 2:
                self.choosing = True
                return None
            if not card.wild and card.suit in self.blocks[following]:
                self.discarded += self._lift()
            else:
                self._give(following)
        return self._end_turn()

    def _lift(self):
        pile = self.passed[self.to_move]
        number = read(pile[0]).number
        lifted, pile[:] = pile[:number], pile[number:]
        return lifted

    def _give(self, seat):
        self.passed[seat] = self._lift() + self.passed[seat]

    def _end_turn(self):
        me = self.to_move
        self.turns += 1
        if not self.guess[me]:
            self.guess[me], self.passed[me] = self.passed[me][::-1], []
        if not self.guess[me]:
            self.winner = me
        else:
            self.truncated = self.turns >= self.max_turns
            self.to_move = (me + 1) % self.players
