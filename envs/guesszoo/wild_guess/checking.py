"""A deck as `guesszoo check` shows it."""

from collections import Counter

from guesszoo.files.reading import Checker, Reading
from guesszoo.messages import plain
from guesszoo.wild_guess.deck import load_deck
from guesszoo.wild_guess.game import WildGuess


def _describe_deck(path: str) -> Reading:
    deck, hand = load_deck(path), WildGuess.defaults["hand_size"]
    counts, notes = Counter(map(str, deck.cards)), []
    for players in WildGuess.player_counts:
        if min(len(deck.blocks), len(deck.cards)) < players:
            notes.append(f"too few cards or block cards for {players} players")
        elif (each := len(deck.cards) // players) < hand:
            notes.append(f"{players} players need a hand_size of at most {each}")
    shown = [f"{plain(path)}: a deck of {len(deck.cards)} cards and {len(deck.blocks)} block cards."]
    shown += [f"  {count:3} x {card}" for card, count in counts.items()]
    shown += [f"  block: {first} and {second}" for first, second in deck.blocks]
    return Reading("deck", {"cards": counts, "blocks": deck.blocks}, shown, notes)


CHECKER = Checker(_describe_deck, keys=("cards", "blocks"))
