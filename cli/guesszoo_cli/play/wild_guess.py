"""Wild Guess at the terminal. The screen holds the table and the latest round; the rest is for people to remember."""

from collections import deque
from typing import Any

from rich.table import Table
from rich.text import Text

from guesszoo.wild_guess.deck import CALLS, load_deck, read_card
from guesszoo.wild_guess.game import WildGuess
from guesszoo.wild_guess.state import SEND
from guesszoo.wild_guess.text import count_cards
from guesszoo_cli.play.seating import Screen, Seat, Seating
from guesszoo_cli.play.terminal import Terminal

_KEYS = {call[0]: action for action, call in enumerate(CALLS)}
_NO_CALL = SEND  # sending cards to oneself is never legal, so the env plays it as a miss
_SIGNS = {"hearts": "\u2665", "diamonds": "\u2666", "spades": "\u2660", "clubs": "\u2663", "wild": "\u2605"}
_STYLES = {"hearts": "bold red", "diamonds": "bold red", "red": "bold red", "wild": "bold magenta"}
_RULES = (
    "Call the top card of your guess pile; the top of your pass pile says whether\n"
    "by color or by suit. A right call passes cards on. The first with none wins.\n"
    "Keys: r red, b black; h hearts, d diamonds, s spades, c clubs. Ctrl-C leaves."
)


class WildGuessGame:
    def __init__(self, terminal: Terminal, seating: Seating, seconds: float) -> None:
        self._terminal, self._seating, self._seats = terminal, seating, seating.seats
        self._seconds = seconds if terminal.keyboard else 0
        self._table: dict[str, Any] = seating.env.snapshot()
        self._events: deque[Text] = deque(maxlen=len(self._seats))
        self._may_peek = terminal.can_erase or not seating.shared

    def play(self) -> None:
        terminal = self._terminal
        clock = f"You have {self._seconds:g} seconds for each call." if self._seconds else "Calls are not timed."
        welcome = [*self._seating.notes, _RULES, clock, ""]
        if not self._may_peek:
            terminal.say(*welcome, "This output cannot be erased, so nobody is shown a bottom card.")
        with terminal.full_screen():
            self._peek(self._seats, "the bottom card of your guess pile", welcome)
            while self._table["winner"] is None and not self._table["truncated"]:
                self._turn(self._seats[self._table["to_move"]])
        terminal.say("", self._piles(), "", *(self._events if terminal.can_erase else ()))
        if self._table["truncated"]:
            terminal.say("The turn limit is reached: nobody wins.")
        else:
            terminal.say(Text.assemble(self._seats[self._table["winner"]].label, " has no cards left, and wins."))

    def _turn(self, seat: Seat) -> None:
        late = False
        if seat.agent is not None:
            self._seating.let_move(seat)
        else:
            action = self._choose_target(seat) if self._table["choosing"] else self._call(seat)
            self._seating.env.step(action)
            late = action == _NO_CALL and self._seconds > 0
        self._table = self._seating.env.snapshot()
        if self._table["choosing"]:
            return
        self._events.append(self._tell(self._table["last_turn"], late))
        if self._terminal.can_erase:
            self._show()
        else:
            self._terminal.say(self._events[-1])
        self._terminal.pause()
        if self._table["last_turn"]["turned_over"] and not self._table["truncated"]:
            self._peek([seat], "the top card of your new guess pile", [])

    def _call(self, seat: Seat) -> int:
        calls = CALLS[:2] if self._table["ask"] == "color" else CALLS[2:]
        keys = Text("  ").join(Text(f"[{call[0]}]{call[1:]}", _STYLES.get(call, "bold")) for call in calls)
        if self._seconds:
            self._terminal.forget_keys()  # a call that came too late must not count for this turn
        self._show(Text.assemble(seat.label, ", call the ", (self._table["ask"].upper(), "bold reverse"), ":  ", keys))
        key = self._terminal.choose(_KEYS, self._seconds)
        return _NO_CALL if key is None else _KEYS[key]

    def _choose_target(self, seat: Seat) -> int:
        others = {str(other.number + 1): other for other in self._seats if other is not seat}
        keys = Text("  ").join(Text.assemble(f"[{key}] ", other.label) for key, other in others.items())
        wild = self._card(self._table["last_turn"]["card"])
        self._show(Text.assemble(seat.label, " turned up ", wild, ". Who gets the cards?\n", keys))
        key = self._terminal.choose(others)
        return SEND + (1 if key is None else (others[key].number - seat.number) % len(self._seats))

    def _peek(self, seats: list[Seat], which: str, above: list[str]) -> None:
        """Show each person among these seats their card, once."""
        people, shared = [seat for seat in seats if seat.agent is None and self._may_peek], self._seating.shared
        for seat in people:
            if shared:
                self._wait(*above, Text.assemble("Look away, all but ", seat.label, ", who presses any key to look."))
            card = Text.assemble(seat.label, f": {which} is ", self._card(self._table["peek"][seat.number]))
            self._wait(*above, card, *["Remember it, and press any key."] * bool(self._terminal.keyboard))
        if people and shared:
            self._wait("Everyone may look again. Press any key to go on.")
        elif people and self._terminal.can_erase:
            self._show()

    def _wait(self, *below: str | Text) -> None:
        self._terminal.forget_keys()
        self._show(*below)
        self._terminal.any_key()

    def _show(self, *below: str | Text) -> None:
        events = self._events if self._terminal.can_erase else ()
        # Blank lines keep the prompt in one place, where the eye can wait for it.
        blank = [""] * (len(self._seats) - len(events)) if events else []
        self._terminal.page(self._piles(), "", *events, *blank, *[""] * bool(events), *below)

    def _piles(self) -> Table:
        table = self._table
        title = f"Wild Guess: {table['turns']} turns played, {count_cards(table['discarded'])} discarded"
        piles = Table("", "", box=None, header_style="dim", pad_edge=False, title=title, title_justify="left")
        for heading in ("guess", "pass"):
            piles.add_column(heading, justify="right")
        piles.add_column("top of pass pile", min_width=21)
        piles.add_column("blocks")
        for seat in self._seats:
            guess, passed = table["guess"][seat.number], table["pass"][seat.number]
            blocks = Text(" ").join(self._suit(suit) for suit in table["blocks"][seat.number])
            top = self._card(passed[0]) if passed else Text("-", "dim")
            mark = ">" if seat.number == table["to_move"] else " "
            piles.add_row(mark, seat.label, str(len(guess)), str(len(passed)), top, blocks)
        return piles

    def _tell(self, turn: dict[str, Any], late: bool) -> Text:
        text = Text.assemble(self._seats[turn["seat"]].label)
        if turn["call"]:
            text += Text.assemble(" calls ", self._suit(turn["call"]))
        else:
            text += " is too late" if late else " makes no valid call"
        verdict = ("right", "bold green") if turn["hit"] else ("a miss", "bold yellow")
        text += Text.assemble(" and turns up ", self._card(turn["card"]), ": ", verdict, ".\n   ")
        if turn["lifted"]:
            fate = "discarded, blocked by" if turn["blocked"] else "to"
            text += Text.assemble(f" {count_cards(turn['lifted'])} {fate} ", self._seats[turn["target"]].label, ".")
        else:
            text += " It stays on the pass pile."
        return text + (" The pass pile is turned over." if turn["turned_over"] else "")

    def _suit(self, name: str) -> Text:
        sign = f"{_SIGNS[name]} " if name in _SIGNS and self._terminal.unicode else ""
        return Text(sign + name, _STYLES.get(name, "bold"))

    def _card(self, name: str) -> Text:
        card = read_card(name)
        kinds = Text(" ").join(self._suit(kind) for kind in ("wild" if card.wild else None, card.suit) if kind)
        return Text.assemble(kinds, f" {card.number} ({card.ask})")


def _adapt(options: dict[str, Any], notes: list[str]) -> str:
    each = len(load_deck(options.get("deck")).cards) // options["num_players"]
    if "hand_size" not in options and 0 < each < WildGuess.defaults["hand_size"]:
        options["hand_size"] = each
        notes.append(f"The deck is small, so each player is dealt {each}.")
    return ""


SCREEN = Screen("table", ("deck", "hand_size", "seconds"), _adapt, lambda *at: WildGuessGame(*at).play(), "counter")
