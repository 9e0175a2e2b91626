"""What the games ask of a terminal. Piped input is read line by line, with no clock."""

import contextlib
import io
import math
import sys
import time
from collections.abc import Collection, Iterator, Sequence

from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from guesszoo.messages import plain
from guesszoo_cli.play.keyboard import find_keyboard
from guesszoo_cli.play.session import Seat, Session
from guesszoo_cli.printing import plain_console

STYLES = ("bold cyan", "bold yellow", "bold green", "bold magenta", "bold blue", "bold red")  # by seat
_TICK = 0.1
_BAR = 20
_WIPE = "\x1b[H\x1b[J"  # not "clear screen", which some terminals copy to their history
_BACKSPACES, _CTRL_U = "\x7f\x08", "\x15"


def label(seat: Seat) -> Text:
    return Text(seat.name, STYLES[seat.number])


def is_shared(session: Session) -> bool:
    """Whether several people are at the keyboard."""
    return sum(seat.agent is None for seat in session.seats) > 1


class Terminal:
    def __init__(self, pause: float, notes: Sequence[str]) -> None:
        self.notes = notes  # for a game to show with its rules
        self.console = console = plain_console()
        self.keyboard = find_keyboard()
        self.can_erase = console.is_terminal and not console.is_dumb_terminal and not console.legacy_windows
        self.unicode = not console.options.ascii_only
        self._pause = pause if self.keyboard else 0
        if not self.keyboard and isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")

    def held(self) -> contextlib.AbstractContextManager[None]:
        return self.keyboard.held() if self.keyboard else contextlib.nullcontext()

    @contextlib.contextmanager
    def full_screen(self) -> Iterator[None]:
        """Pages shown within leave nothing to scroll back to."""
        if not self.can_erase:
            yield
            return
        try:
            self.console.set_alt_screen(True)
            yield
        finally:
            self._write(_WIPE)
            self.console.set_alt_screen(False)

    def say(self, *parts: RenderableType) -> None:
        for part in parts:
            # In a transcript, a question stays on one line.
            self.console.print(part, soft_wrap=isinstance(part, str | Text) and not self.console.is_terminal)

    def page(self, *parts: RenderableType) -> None:
        """Replace what is on the screen."""
        if not self.can_erase:
            self.say("", *parts)
            return
        with self.console.capture() as page:  # written at once, so that it does not flicker
            self.say("", *parts)
        self._write(_WIPE + page.get())

    def pause(self) -> None:
        time.sleep(self._pause)

    def any_key(self) -> None:
        if self.keyboard:
            while self.keyboard.key(_TICK) is None:
                pass

    def forget_keys(self) -> None:
        """Drop what was typed ahead."""
        if self.keyboard:
            self.keyboard.forget()

    def choose(self, keys: Collection[str], seconds: float = 0) -> str | None:
        """One of `keys`, or None after a countdown of `seconds` (0 for none). Of a piped line, its first letter."""
        if not self.keyboard:
            while not (line := self._piped_line().strip()):
                pass
            return line[0].lower() if line[0].lower() in keys else None
        until = time.monotonic() + (seconds or math.inf)
        while (left := until - time.monotonic()) > 0:
            if seconds and self.can_erase:
                bar = ("\u2588" if self.unicode else "#") * math.ceil(_BAR * left / seconds)
                self._write(f"\r{left:4.1f} s {bar}\x1b[K")
            key = (self.keyboard.key(min(left, _TICK)) or "").lower()
            if key in keys and time.monotonic() <= until:
                return key
        return None

    def line(self, prompt: Text, secret: bool = False) -> str:
        """A typed line. A secret one shows no stars either, since their count would give away a number's size."""
        self.console.print(prompt, end="", soft_wrap=True)
        try:
            if self.keyboard:
                return self._edit(secret)
            line = self._piped_line()
            self._write("" if secret else plain(line[:200]))
            return line
        finally:
            self._write("\n")

    def _edit(self, secret: bool) -> str:
        assert self.keyboard
        line = ""
        while (key := self.keyboard.key(_TICK)) not in ("\r", "\n"):
            if key is None:
                continue
            if key in _BACKSPACES or key == _CTRL_U:
                kept = "" if key == _CTRL_U else line[:-1]
                line, echo = kept, "\b \b" * cell_len(line[len(kept) :])
            else:
                echo = key if plain(key) == key else ""
                line += echo
            self._write("" if secret else echo)
        return line

    def _piped_line(self) -> str:
        if sys.stdin is None or not (line := sys.stdin.readline()):
            raise EOFError
        return line.lstrip("\ufeff").rstrip("\r\n")

    def _write(self, text: str) -> None:
        self.console.file.write(text)
        self.console.file.flush()
