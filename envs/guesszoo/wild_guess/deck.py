"""Cards, block cards, and the TOML files that list them."""

import functools
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo.files.mistakes import refuse_mistakes
from guesszoo.files.toml import read_toml
from guesszoo.messages import plain
from guesszoo.options import choice, is_list, listed, whole, with_defaults
from guesszoo.wild_guess.state import MAX_BLOCKS, MAX_CARDS

SUITS = ("hearts", "diamonds", "spades", "clubs")
CALLS = ("red", "black", *SUITS)  # by action
DEFAULT_DECK = Path(__file__).with_name("data") / "deck.toml"
DECK_VERSION = 1
_CARD = re.compile(rf"(?:(wild)-)?(?:({'|'.join(SUITS)})-)?([1-9][0-9]?)-(color|suit)")

Block = tuple[str, str]


class Card(NamedTuple):
    suit: str | None
    wild: bool
    number: int
    ask: str

    def __str__(self) -> str:
        return "-".join(filter(None, ("wild" if self.wild else None, self.suit, str(self.number), self.ask)))


def read_card(name: Any) -> Card:
    match = _CARD.fullmatch(name.strip().lower()) if isinstance(name, str) else None
    if not match or not (match[1] or match[2]):
        raise InputError(
            f"{name!r} is not a card: write a suit ({', '.join(SUITS)}) or wild, a number from 1 to 99, and "
            'color or suit, as in "hearts-2-suit", "wild-2-color" or "wild-clubs-1-color"'
        )
    return Card(match[2], bool(match[1]), int(match[3]), match[4])


def read_block(suits: Any) -> Block:
    names = [str(suit).strip().lower() for suit in suits] if is_list(suits) else []
    if len(names) != 2 or names[0] == names[1]:
        raise InputError(f'a block card shows two different suits, as in ["hearts", "spades"]; got {suits!r}')
    first, second = sorted((choice("a block card's suit", name, SUITS) for name in names), key=SUITS.index)
    return first, second


@dataclass(frozen=True)
class Deck:
    cards: tuple[Card, ...]
    blocks: tuple[Block, ...]

    @functools.cached_property
    def kinds(self) -> tuple[Card, ...]:
        """The different cards. Observations number them from 1 in this order."""
        return tuple(dict.fromkeys(self.cards))

    def counts(self) -> list[int]:
        return list(Counter(self.cards).values())


def load_deck(path: str | os.PathLike[str] | None = None) -> Deck:
    if path is None:
        return _default_deck()
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"deck must be the path of a TOML file; got {path!r}")
    document = read_toml(Path(path))
    try:
        return _read_deck(document)
    except InputError as error:
        raise InputError(f"{plain(path)}: {error}") from None


@functools.cache
def _default_deck() -> Deck:
    return load_deck(DEFAULT_DECK)


def _read_deck(document: dict[str, Any]) -> Deck:
    version = whole("version", document.get("version", DECK_VERSION), 1, 2**31)
    if version > DECK_VERSION:
        raise InputError(f"this deck has format version {version}; upgrade guesszoo, which reads {DECK_VERSION}")
    document = with_defaults("key", document, {"version": version, "blocks": None, "cards": None})
    if not isinstance(document["cards"], dict):
        raise InputError("a deck needs a [cards] table of cards and their counts, such as hearts-2-suit = 3")
    if document["blocks"] is None:
        raise InputError('a deck needs block cards above [cards], such as blocks = [["hearts", "spades"], ...]')
    counts, mistakes = [], []
    for name, count in document["cards"].items():
        try:
            counts.append((read_card(name), whole(f"the count of {name!r}", count, 0, MAX_CARDS)))
        except InputError as error:
            mistakes.append(str(error))
    for card, times in Counter(card for card, _ in counts).items():
        if times > 1:
            mistakes.append(f"{card} is listed twice under [cards]; give it one line with its whole count")
    refuse_mistakes(mistakes)
    total = sum(count for _, count in counts)
    if not 2 <= total <= MAX_CARDS:
        raise InputError(f"a deck has 2 to {MAX_CARDS} cards; this one has {total}")
    blocks = tuple(map(read_block, listed("blocks", document["blocks"])))
    if not 2 <= len(blocks) <= MAX_BLOCKS:
        raise InputError(f"a deck has 2 to {MAX_BLOCKS} block cards; this one has {len(blocks)}")
    # Sorted, so that neither deals nor observations depend on the order of a file's lines.
    cards = [card for card, count in counts for _ in range(count)]
    cards.sort(key=lambda card: (card.wild, (*SUITS, None).index(card.suit), card.number, card.ask))
    return Deck(tuple(cards), tuple(sorted(blocks, key=lambda block: [SUITS.index(suit) for suit in block])))
