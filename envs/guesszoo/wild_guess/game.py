"""Wild Guess behind the interface that the adapters use."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from guesszoo.actions import read_choice, read_choices
from guesszoo.compiled.jit import Array
from guesszoo.compiled.outcome import TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.options import is_list, listed, whole
from guesszoo.wild_guess import kernels, layouts
from guesszoo.wild_guess.deck import CALLS, SUITS, Card, Deck, load_deck, read_block, read_card
from guesszoo.wild_guess.observations import MOST_TURNS_LEFT, VIEWS
from guesszoo.wild_guess.state import (
    COLOR_CALLS,
    GAME,
    HEARTS,
    LANE,
    MAX_PLAYERS,
    NO_CALL,
    NOBODY,
    RED,
    RULES,
    SEND,
    SUIT_CALLS,
    WORD,
)

_MOST_UNWATCHED_TURNS = 1_000_000  # a game that cycles then holds a match up for about a minute


class WildGuess(Game):
    name = "wild_guess"
    simultaneous = False
    player_counts = range(2, MAX_PLAYERS + 1)
    view_option = "view"
    all_views = VIEWS
    defaults: ClassVar = {
        "num_players": 2,
        "view": "recall",
        "deck": None,
        "hand_size": 15,
        "max_turns": 1000,
    }
    record = GAME
    kernels: ClassVar = kernels
    file_options = ("deck",)

    def __init__(self, count: int = 1, /, **options: Any) -> None:
        super().__init__(count, **options)
        self.cards = deck = load_deck(self.options["deck"])
        players = self.num_players
        if min(len(deck.blocks), len(deck.cards)) < players:
            raise InputError(
                f"{len(deck.cards)} cards and {len(deck.blocks)} block cards are too few for {players} players"
            )
        self.deck = np.array([deck.kinds.index(card) + 1 for card in deck.cards], np.uint8)
        self.rules = _tabulate(deck)
        self.rules["num_players"], self.rules["margin"], self.rules["strict"] = (
            players,
            self.margin,
            self.strict,
        )
        self.rules["hand_size"] = whole(
            f"hand_size, with {len(deck.cards)} cards for {players} players,",
            self.options["hand_size"], 1, len(deck.cards) // players,
        )  # fmt: skip
        self.rules["max_turns"] = whole("max_turns", self.options["max_turns"], 1, 2**31 - 1)
        self.layouts = layouts.observation_layouts(deck, players)
        self.state_layout = layouts.state_layout(deck, players)
        self._actions = SEND + players

    def refuse_endless(self) -> None:
        if (turns := self.options["max_turns"]) > _MOST_UNWATCHED_TURNS:
            raise InputError(
                f"max_turns can be at most {_MOST_UNWATCHED_TURNS:,} where agents play on their own, since some of "
                f"their games cycle until then; got {turns:,}"
            )

    def mask_size(self, view: str) -> int:
        return self._actions

    def maskless_size(self, view: str) -> int:
        return len(SUITS)

    def from_maskless(self, actions: Array, masks: Array) -> Array:
        """A suit, which stands for its color when that is asked, and for a rival when a wild needs a target."""
        target = SEND + 1 + actions % (self.num_players - 1)
        return np.where(masks[:, HEARTS], HEARTS + actions, np.where(masks[:, RED], RED + actions // 2, target))

    def read_action(self, seat: int, action: Any) -> float:
        return read_choice(action, self._actions)

    def read_actions(self, actions: Any) -> Array:
        shape = self.games.shape
        if isinstance(actions, list) and len(set(self.views)) > 1 and actions and is_list(actions[0]):
            by_seat = [read_choices(a, self._actions, shape) for a in listed("actions", actions, self.num_players)]
            actions = np.choose(self.games["to_move"], by_seat)
        return read_choices(actions, self._actions, shape)

    def read_fixed(self, options: Mapping[str, Any]) -> Callable[[], None] | None:
        deal, blocks = options.get("deal"), options.get("blocks")
        if deal is None and blocks is None:
            return None
        piles = None if deal is None else self._read_deal(deal)
        shown = [] if blocks is None else [read_block(b) for b in listed("blocks", blocks, self.num_players)]

        def impose() -> None:
            games = self.games
            for seat, block in enumerate(shown):
                games["block"][:, seat] = _calls(block)
            if piles is None:
                return
            *hands, box = piles
            for seat, pile in enumerate(hands):
                _lane(games, seat)[:, -len(pile) :], games["guess_size"][:, seat] = pile, len(pile)
                games["bottom"][:, seat] = games["peek"][:, seat] = pile[-1]
            games["box"][:, : len(box)], games["in_box"] = box, len(box)

        return impose

    def _read_deal(self, deal: Any) -> list[list[int]]:
        """Each seat's pile and then the box, as kinds."""
        piles = [[read_card(c) for c in listed("a pile in deal", p)] for p in listed("deal", deal, self.num_players)]
        if not all(piles):
            raise InputError("every pile in deal needs at least one card")
        held, dealt = Counter(self.cards.cards), Counter(card for pile in piles for card in pile)
        for card in dealt - held:
            raise InputError(f"deal has {dealt[card]} of {card}, but the deck holds {held[card]}")
        return [[self.cards.kinds.index(card) + 1 for card in pile] for pile in (*piles, (held - dealt).elements())]

    def resample(self, seat: int, seed: int) -> None:
        full = self.observe(np.zeros(1, np.int64), np.array([seat]), "full")[0][0]
        kernels.resample(self.games, self.rules, seat, full, np.uint64(seed))

    def shares(self, rows: Array) -> Array:
        shares = np.zeros((len(rows), self.num_players))
        shares[np.arange(len(rows)), self.games["to_move"][rows]] = self.games["over"][rows] == TERMINATED
        return shares

    def state(self) -> Array:
        games, kinds = self.games, len(self.cards.kinds)
        turns_left = np.minimum(self.rules["max_turns"] - games["turns"], MOST_TURNS_LEFT)
        rows, places = np.nonzero(np.arange(len(self.deck)) < games["in_box"][:, None])
        box = np.bincount(rows * kinds + games["box"][rows, places] - 1, minlength=len(games) * kinds)
        parts = [games["choosing"], games["over"] != 0, turns_left, games["discarded"], games["in_box"], box]
        for seat in range(self.num_players):
            guess, passed = games["guess_size"][:, seat], games["pass_size"][:, seat]
            block = games["block"][:, seat, None] >> (HEARTS + np.arange(4)) & 1
            parts += [guess, passed, guess + passed, games["to_move"] == seat, block]
            parts += [games["bottom"][:, seat] != 0, *self._piles(games, seat)]
        return np.concatenate([part.reshape(len(games), -1).astype(np.int8) for part in parts], axis=1)

    def _piles(self, games: Array, seat: int) -> list[Array]:
        """A seat's guess and pass piles in each game, top first and padded with 0."""
        guess, passed = (games[name][:, seat, None] for name in ("guess_size", "pass_size"))
        depth = np.arange(len(self.deck))
        return [
            np.take_along_axis(_lane(games, seat), place, 1) * (depth < size)
            for place, size in ((depth - guess, guess), (passed - depth - 1, passed))
        ]

    def snapshot(self, row: int) -> dict[str, Any]:
        game, seats = self.games[row], range(self.num_players)
        piles = [[self._names(pile[0]) for pile in self._piles(self.games[row : row + 1], s)] for s in seats]
        latest = max(seats, key=lambda seat: game["turn"][seat])
        mover = np.array([game["to_move"]], np.int64)
        _, asks_suit = self.observe(np.array([row]), mover, "table")[0][0, self.layouts["table"].slices["ask"]]
        return {
            "guess": [guess for guess, _ in piles],
            "pass": [passed for _, passed in piles],
            "blocks": [[s for s in SUITS if _calls([s]) & game["block"][seat]] for seat in seats],
            "to_move": int(game["to_move"]),
            "winner": int(game["to_move"]) if game["over"] == TERMINATED else None,
            "truncated": bool(game["over"] == TRUNCATED),
            "choosing": bool(game["choosing"]),
            "ask": "suit" if asks_suit else "color",
            "turns": int(game["turns"]),
            "discarded": int(game["discarded"]),
            "box": self._names(np.sort(game["box"][: game["in_box"]])),
            "dealt": [bool(game["bottom"][seat]) for seat in seats],
            "peek": [next(iter(self._names([game["peek"][seat]])), None) for seat in seats],
            "last_turn": self._describe_turn(game, latest) if game["turn"][latest] >= 0 else None,
        }

    def _describe_turn(self, game: Any, seat: int) -> dict[str, Any]:
        return {
            "seat": seat,
            "call": None if game["call"][seat] == NO_CALL else CALLS[game["call"][seat]],
            "card": self._names([game["card"][seat]])[0],
            "target": None if game["target"][seat] == NOBODY else int(game["target"][seat]),
            "lifted": int(game["lifted"][seat]),
            **{name: bool(game[name][seat]) for name in ("hit", "blocked", "turned_over")},
        }

    def _names(self, kinds: Iterable[int]) -> list[str]:
        return [str(self.cards.kinds[kind - 1]) for kind in kinds if kind]


def _lane(games: Array, seat: int) -> Array:
    return games["piles"][:, WORD + seat * LANE :][:, :LANE]


def _calls(names: Iterable[str]) -> int:
    return sum(1 << CALLS.index(name) for name in names)


def _right_calls(card: Card) -> int:
    if card.suit is None:
        return COLOR_CALLS | SUIT_CALLS
    return _calls([card.suit, "red" if card.suit in SUITS[:2] else "black"])


def _tabulate(deck: Deck) -> Array:
    """What the kernels look up about each kind of card."""
    tables = np.zeros(1, RULES)
    rules = tables[0]
    rules["kinds"], rules["cards"], rules["block_count"] = len(deck.kinds), len(deck.cards), len(deck.blocks)
    rules["blocks"][: len(deck.blocks)] = [_calls(block) for block in deck.blocks]
    rules["asked_calls"][0] = COLOR_CALLS  # an empty pass pile
    for kind, (card, count) in enumerate(zip(deck.kinds, deck.counts(), strict=True), 1):
        suits = [card.suit == suit for suit in SUITS]
        face = bytes([*suits, card.wild, card.number, card.ask == "suit", 1])
        tally = bytes([*suits, card.suit is None, any(suits[:2]), any(suits[2:]), 1])
        rules["number"][kind], rules["wild"][kind] = card.number, card.wild
        rules["right_calls"][kind] = _right_calls(card)
        rules["asked_calls"][kind] = SUIT_CALLS if card.ask == "suit" else COLOR_CALLS
        rules["face"][kind], rules["tally"][kind] = (
            int.from_bytes(face, "little"),
            int.from_bytes(tally, "little"),
        )
        rules["whole_tally"] += count * rules["tally"][kind]
    return tables
