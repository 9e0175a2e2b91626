"""Records in plain Python, written from the rulebook, with exact arithmetic on the numbers as they are written."""

from decimal import Decimal
from fractions import Fraction

FINISH = 39
TITLES = [
    (39, "World Champion"),
    (35, "European Champion"),
    (30, "German Champion"),
    (25, "State Champion"),
    (20, "District Champion"),
    (0, "Village Champion"),
]


def on_paper(number):
    return Fraction(Decimal(repr(float(number))))


def moves(answer, estimates):
    answer = on_paper(answer)
    distances = [abs(on_paper(estimate) - answer) for estimate in estimates]
    places = sorted(set(distances))
    return [max(3 - places.index(distance), 1) + (2 if distance == 0 else 0) for distance in distances]


def title(space):
    return next(name for start, name in TITLES if space >= start)


class Records:
    def __init__(self, players):
        self.players = players
        self.positions = [0] * players
        self.cards = 0
        self.reader = 0
        self.winners = []

    def score(self, answer, second_estimates):
        moved = moves(answer, second_estimates)
        self.positions = [space + move for space, move in zip(self.positions, moved, strict=True)]
        self.cards += 1
        if max(self.positions) >= FINISH:
            self.winners = [seat for seat, space in enumerate(self.positions) if space == max(self.positions)]
        self.reader = (self.reader + 1) % self.players
        return moved
