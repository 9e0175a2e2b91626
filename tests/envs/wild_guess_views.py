"""What each seat of the plain-Python Wild Guess may know, by segment name, as the manual's tables describe it."""

from collections import Counter

from envs.wild_guess_oracle import COLORS, WildGuess, read

SUITS = list(COLORS)


def face(card):
    if card is None:
        return [0] * 8
    suit, number, ask, wild = read(card)
    return [*(suit == other for other in SUITS), wild, number, ask == "suit", 1]


def faces(pile, count):
    return [value for card in (pile + [None] * count)[:count] for value in face(card)]


def one_hot(place, count):
    return [place == other for other in range(count)]


class Watched(WildGuess):
    """The game, with a note of who has seen what. `kinds` lists the deck's different cards in order."""

    def __init__(self, deal, blocks, max_turns, deck, kinds):
        super().__init__(deal, blocks, max_turns)
        self.kinds = kinds
        self.never_turned = Counter(deck)
        self.in_box = deck.total() - sum(map(len, deal))
        self.face_down = [len(pile) for pile in deal]  # how many dealt cards each seat has yet to turn up
        self.peek = [pile[-1] for pile in deal]
        self.news = [{} for _ in deal]  # by observer and mover: the turns since the observer's last call

    def step(self, action):
        me, held, discarded = self.to_move, self.held(), len(self.discarded)
        valid, chosen = action in self.legal(), self.choosing
        self.peek[me] = None
        if not chosen:
            self.turn = {"card": self.guess[me][0], "call": action if valid else None}
            self.news[me] = {}
            for news in self.news:
                news[me] = self.turn
            if self.face_down[me]:
                self.face_down[me] -= 1
                self.never_turned[self.turn["card"]] -= 1
        last_card = len(self.guess[me]) == (not chosen)
        super().step(action)
        lifted = held[me] - self.held()[me]
        turned_over = last_card and not self.choosing and self.winner is None
        self.turn.update(
            hit=lifted > 0 or self.choosing,
            lifted=lifted,
            blocked=len(self.discarded) > discarded,
            turned_over=turned_over,
            target=(me + (action - 5 if chosen and valid else 1)) % self.players if lifted else None,
        )
        if turned_over:
            self.peek[me] = self.guess[me][0]

    def known_guess(self, observer, seat):
        if not self.face_down[seat]:
            return self.guess[seat]
        return [None] * (self.face_down[seat] - 1) + [self.guess[seat][-1] if seat == observer else None]

    def segments(self, me):
        """Every segment of every view."""
        bottom = self.guess[me][-1] if self.face_down[me] else None
        unseen = self.never_turned - Counter([bottom])
        by_suit = Counter(read(card).suit for card in unseen.elements())
        asks_suit = bool(self.passed[me]) and read(self.passed[me][0]).ask == "suit"
        seen = {
            "ask": [not asks_suit, asks_suit],
            "choosing": [self.choosing],
            "over": [self.over],
            "turns_left": [min(self.max_turns - self.turns, 127)],
            "discarded": [len(self.discarded)],
            "in_box": [self.in_box],
            "peek": face(self.peek[me]),
            "unseen_suits": [by_suit[suit] for suit in (*SUITS, None)],
            "unseen_colors": [by_suit["hearts"] + by_suit["diamonds"], by_suit["spades"] + by_suit["clubs"]],
            "unseen": [unseen.total()],
            "unseen_kinds": [unseen[kind] for kind in self.kinds],
            "bottom": face(bottom),
        }
        for place in range(self.players):
            seen |= {f"seat{place}_{name}": v for name, v in self._seat(me, (me + place) % self.players).items()}
        return seen

    def _seat(self, me, seat):
        guess, passed, turn = self.known_guess(me, seat), self.passed[seat], self.news[me].get(seat, {})
        target = turn.get("target")
        return {
            "guess_size": [len(guess)],
            "pass_size": [len(passed)],
            "cards": [len(guess) + len(passed)],
            "to_move": [seat == self.to_move],
            "block": [suit in self.blocks[seat] for suit in SUITS],
            "pass_top": faces(passed, 1),
            "turned": face(turn.get("card")),
            "call": one_hot(turn.get("call"), 6),
            **{name: [turn.get(name, 0)] for name in ("hit", "lifted", "blocked", "turned_over")},
            "miss": [bool(turn) and not turn["hit"]],
            "played": [bool(turn)],
            "target": one_hot(None if target is None else (target - me) % self.players, 4),
            "next": faces(guess, 4),
            "top": faces(passed, 3),
            "dealt": [self.face_down[seat] > 0],
            "guess": [0 if card is None else self.kinds.index(card) + 1 for card in guess],
            "pass": [self.kinds.index(card) + 1 for card in passed],
        }


def flatten(segments, layout):
    """Segments in a layout's order, each filled up with zeros."""
    values = []
    for name, place in layout.items():
        values += segments[name] + [0] * (place.stop - place.start - len(segments[name]))
    return values
