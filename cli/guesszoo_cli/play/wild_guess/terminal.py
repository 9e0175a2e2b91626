"""Wild Guess at the terminal. The screen holds the table and the latest round; the rest is for people to remember."""

from collections import deque
from typing import Any

from rich.table import Table
from rich.text import Text

from guesszoo.wild_guess.deck import CALLS, read_card
from guesszoo.wild_guess.text import count_cards
from guesszoo_cli.play.session import Seat, Session
from guesszoo_cli.play.terminal import Terminal, is_shared, label

_KEYS = {call[0]: call for call in CALLS}
_SIGNS = {"hearts": "\u2665", "diamonds": "\u2666", "spades": "\u2660", "clubs": "\u2663", "wild": "\u2605"}
_STYLES = {"hearts": "bold red", "diamonds": "bold red", "red": "bold red", "wild": "bold magenta"}
_RULES = (
    "Call the top card of your guess pile; the top of your pass pile says whether\n"
    "by color or by suit. A right call passes cards on. The first with none wins.\n"
    "Keys: r red, b black; h hearts, d diamonds, s spades, c clubs. Ctrl-C leaves."
)


class WildGuessGame:
    def __init__(self, terminal: Terminal, session: Session, seconds: float) -> None:
        self._terminal, self._session, self._seats = terminal, session, session.seats
        self._seconds = seconds if terminal.keyboard else 0
        self._table: dict[str, Any] = session.snapshot
        self._events: deque[Text] = deque(maxlen=len(self._seats))
        self._may_peek = terminal.can_erase or not is_shared(session)

    def play(self) -> None:
        terminal = self._terminal
        clock = f"You have {self._seconds:g} seconds for each call." if self._seconds else "Calls are not timed."
        welcome = [*terminal.notes, _RULES, clock, ""]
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
            terminal.say(Text.assemble(label(self._seats[self._table["winner"]]), " has no cards left, and wins."))

    def _turn(self, seat: Seat) -> None:
        session, late = self._session, False
        if seat.agent is not None:
            session.play(session.think())
        else:
            typed = self._choose_target(seat) if self._table["choosing"] else self._call(seat)
            session.play({seat.number: session.read(seat.number, typed)})
            late = typed is None and self._seconds > 0
        self._table = session.snapshot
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

    def _call(self, seat: Seat) -> str | None:
        calls = CALLS[:2] if self._table["ask"] == "color" else CALLS[2:]
        keys = Text("  ").join(Text(f"[{call[0]}]{call[1:]}", _STYLES.get(call, "bold")) for call in calls)
        if self._seconds:
            self._terminal.forget_keys()  # a call that came too late must not count for this turn
        self._show(Text.assemble(label(seat), ", call the ", (self._table["ask"].upper(), "bold reverse"), ":  ", keys))
        key = self._terminal.choose(_KEYS, self._seconds)
        return key and _KEYS[key]

    def _choose_target(self, seat: Seat) -> str | None:
        others = {str(other.number + 1): other for other in self._seats if other is not seat}
        keys = Text("  ").join(Text.assemble(f"[{key}] ", label(other)) for key, other in others.items())
        wild = self._card(self._table["last_turn"]["card"])
        self._show(Text.assemble(label(seat), " turned up ", wild, ". Who gets the cards?\n", keys))
        return self._terminal.choose(others)

    def _peek(self, seats: list[Seat], which: str, above: list[str]) -> None:
        """Show each person among these seats their card, once."""
        people, shared = [seat for seat in seats if seat.agent is None and self._may_peek], is_shared(self._session)
        for seat in people:
            if shared:
                self._wait(*above, Text.assemble("Look away, all but ", label(seat), ", who presses any key to look."))
            card = Text.assemble(label(seat), f": {which} is ", self._card(self._table["peek"][seat.number]))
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
            piles.add_row(mark, label(seat), str(len(guess)), str(len(passed)), top, blocks)
        return piles

    def _tell(self, turn: dict[str, Any], late: bool) -> Text:
        text = Text.assemble(label(self._seats[turn["seat"]]))
        if turn["call"]:
            text += Text.assemble(" calls ", self._suit(turn["call"]))
        else:
            text += " is too late" if late else " makes no valid call"
        verdict = ("right", "bold green") if turn["hit"] else ("a miss", "bold yellow")
        text += Text.assemble(" and turns up ", self._card(turn["card"]), ": ", verdict, ".\n   ")
        if turn["lifted"]:
            fate = "discarded, blocked by" if turn["blocked"] else "to"
            text += Text.assemble(f" {count_cards(turn['lifted'])} {fate} ", label(self._seats[turn["target"]]), ".")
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
