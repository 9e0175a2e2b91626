"""Wild Guess in words, for language models. Changing any wording makes a new `version`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.prompts import Prompts
from guesszoo.wild_guess.deck import CALLS, SUITS, read_card
from guesszoo.wild_guess.game import WildGuess
from guesszoo.wild_guess.state import SEND
from guesszoo.wild_guess.text import count_cards, describe_turn

_RULES = """\
You are playing Wild Guess, a card game, with {count} players. The first player with no cards left wins. If nobody \
has won after {max_turns:,} turns, nobody wins.
A card has a suit or is wild, and it has a number and an ask, as in hearts-2-suit. Hearts and diamonds are red; spades \
and clubs are black.
Each player has a face-down guess pile, a face-up pass pile, and a block card with two suits. Players move in the \
order of their numbers.
On your turn you call the top card of your guess pile. The ask on top of your pass pile says whether you call its \
color or its suit; with an empty pass pile you call the color. The card is then turned up onto your pass pile.
After a right call, you lift as many cards as its number off your pass pile, or all if there are fewer, and put them \
in the same order onto the next player's pass pile. If the called card's suit is on that player's block card, they \
are discarded instead.
A wild without a suit makes any call right. After a right call on a wild you choose who gets the cards, and no block \
card stops them.
When your guess pile is empty, your pass pile is turned over, unshuffled, to be your new guess pile, so its bottom \
card comes first.
The deck has {deck}. Cards that were not dealt stay unseen."""
_FORMAT = 'You may reason first. End your reply with a line that has "Answer:" and then {choices}.'
_MOST_TURNS, _DROPPED_AT_ONCE = 100, 50  # dropping many at once keeps a prompt's start the same for a server's cache
_TURNS_A_CARD = 1.8  # of one seat, for each card that it was dealt


class _Story:
    def __init__(self) -> None:
        self.opening = ""  # the table before the first of `turns`, once older ones are dropped
        self.next_opening = ""
        self.turns: list[str] = []
        self.told = 0


class WildGuessPrompts(Prompts):
    option = "view"
    styles: ClassVar = {"table": "table", "recall": "recall"}
    acting_view = "table"
    symbols: ClassVar = dict(zip("\u2665\u2666\u2660\u2663\u2661\u2662\u2664\u2667", SUITS * 2, strict=True))
    game: WildGuess

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._stories: dict[int, _Story] = {}
        self._deck = Counter(map(str, self.game.cards.cards))
        self._rules = _RULES.format(
            count=game.num_players, max_turns=int(game.options["max_turns"]), deck=_composition(self._deck)
        )

    def begin(self, row: int) -> None:
        self._stories[row] = _Story()

    def follow(self, row: int) -> None:
        story = self._stories[row]
        if self.game.games["turns"][row] == story.told:
            return
        table = self.game.snapshot(row)
        story.told = table["turns"]
        story.turns.append(f"{story.told}. {describe_turn(table['last_turn'])}")
        if story.told % _DROPPED_AT_ONCE == 0:
            if len(story.turns) == _MOST_TURNS:
                story.opening, story.turns = story.next_opening, story.turns[_DROPPED_AT_ONCE:]
            story.next_opening = f"After turn {story.told} the piles were these.\n{self._remembered(table, None)}"

    def prompt(self, row: int, seat: int, style: str) -> str:
        table, story = self.game.snapshot(row), self._stories[row]
        parts = [self._rules, f"You are player_{seat}."]
        if style == "recall":
            parts.append(f"This is all that you can know of the piles.\n{self._remembered(table, seat)}")
        else:
            if table["dealt"][seat]:
                parts[-1] += (
                    f" At the deal you looked at the bottom card of your guess pile: {table['guess'][seat][-1]}."
                )
            parts += [story.opening] * bool(story.opening)
            parts += ["\n".join(["The turns so far:", *story.turns])] * bool(story.turns)
        parts.append(_in_sight(table, seat))
        parts.append(self._task(table, seat))
        return "\n\n".join(parts)

    def read(self, row: int, seat: int, style: str, answer: str) -> float:
        table, word = self.game.snapshot(row), answer.lower().rstrip("!")
        choices = _choices(table)
        if table["choosing"]:
            word = re.sub(r"^(?:player[ _]?)?(?=\d$)", "player_", word)
        elif f"{word}s" in SUITS:
            word += "s"
        if word not in choices:
            raise InputError(f"The answer must be {_either(choices)}, and nothing else")
        return choices[word]

    def typical_moves(self) -> float:
        game = self.game
        return float(min(_TURNS_A_CARD * game.options["hand_size"], game.options["max_turns"] / game.num_players))

    def _remembered(self, table: dict[str, Any], seat: int | None) -> str:
        """The piles as a seat with a perfect memory knows them; without a seat, as everybody does."""
        lines, unseen, in_play = [], Counter(table["box"]), Counter(table["box"])
        for other, (guess, passed) in enumerate(zip(table["guess"], table["pass"], strict=True)):
            hidden = guess[: len(guess) - (other == seat)] if table["dealt"][other] else []
            unseen.update(hidden)
            in_play.update(guess + passed)
            known = [f"{len(hidden)} unseen"] * bool(hidden) + guess[len(hidden) :]
            lines.append(f"player_{other}'s guess pile, from the top: {_listed(known)}.")
            lines.append(f"player_{other}'s pass pile, from the top: {_listed(passed)}.")
        if any(table["dealt"]):
            lines.append(f"Discarded: {_listed(sorted((self._deck - in_play).elements()))}.")
            lines.append(f"Not yet seen, in the piles or not dealt: {_suit_counts(unseen)}.")
        return "\n".join(lines)

    def _task(self, table: dict[str, Any], seat: int) -> str:
        if table["winner"] is not None:
            return f"The game is over. It was won by player_{table['winner']}."
        if table["truncated"]:
            return "The game is over. It reached the limit on turns, so nobody wins."
        wild = f"{table['last_turn']['card']} with a right call" if table["choosing"] else ""
        if seat != table["to_move"]:
            return f"It is player_{table['to_move']}'s turn" + (f", who has turned up {wild}." if wild else ".")
        task = f"You turned up {wild}. Choose who gets the cards." if wild else f"Call your card's {table['ask']}."
        return f"It is your turn. {task} {_FORMAT.format(choices=_either(_choices(table)))}"


def _in_sight(table: dict[str, Any], seat: int) -> str:
    lines = [f"The table now, with {table['turns']} turns played and {count_cards(table['discarded'])} discarded:"]
    for other, (guess, passed) in enumerate(zip(table["guess"], table["pass"], strict=True)):
        top = f" with {passed[0]} on top" if passed else ""
        lines.append(
            f"player_{other}{' (you)' * (other == seat)} has a guess pile of {len(guess)} and a pass pile of "
            f"{len(passed)}{top}, and blocks {' and '.join(table['blocks'][other])}."
        )
    if table["peek"][seat] and not table["dealt"][seat]:
        lines.append(f"Turning your pass pile over, you looked at your new top card: {table['peek'][seat]}.")
    return "\n".join(lines)


def _choices(table: dict[str, Any]) -> dict[str, int]:
    """The mover's answers, with their actions."""
    count, mover = len(table["guess"]), table["to_move"]
    if table["choosing"]:
        return {f"player_{seat}": SEND + (seat - mover) % count for seat in range(count) if seat != mover}
    return {call: action for action, call in enumerate(CALLS) if (call in SUITS) == (table["ask"] == "suit")}


def _composition(deck: Mapping[str, int]) -> str:
    """Every card of the deck, in few words if the four suits are alike."""
    by_suit = [{name.partition("-")[2]: n for name, n in deck.items() if name.startswith(suit)} for suit in SUITS]
    if not by_suit[0] or any(cards != by_suit[0] for cards in by_suit):
        return f"{count_cards(sum(deck.values()))}: {_counted(deck)}"
    wilds = {name: n for name, n in deck.items() if name.startswith("wild")}
    others = f". It also has {_counted(wilds)}" if wilds else ""
    return f"{count_cards(sum(deck.values()))}. Each suit has {_counted(by_suit[0])}{others}"


def _suit_counts(cards: Counter[str]) -> str:
    suits = Counter(read_card(name).suit for name in cards.elements())
    return ", ".join(f"{suits[suit]} {suit or 'without a suit'}" for suit in (*SUITS, None))


def _counted(cards: Mapping[str, int]) -> str:
    return ", ".join(f"{count} of {name}" for name, count in cards.items())


def _listed(cards: Iterable[str]) -> str:
    return ", ".join(cards) or "none"


def _either(choices: Iterable[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}"


PROMPTS = WildGuessPrompts
