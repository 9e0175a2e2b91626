"""Keys as they are pressed, without echo, on POSIX and Windows terminals."""

import codecs
import contextlib
import importlib
import os
import re
import select
import signal
import sys
import time
from collections.abc import Iterator
from typing import Any

# Arrow and function keys end in letters, which must not pass for calls.
_ESCAPES = re.compile(r"\x1b(?:\[\[?[0-?]*[ -/]*[@-~]|O.|[^\x1b])?")
_CTRL_C, _CTRL_D, _CTRL_Z = "\x03", "\x04", "\x1a"


class PosixKeyboard:
    def __init__(self) -> None:
        self._termios: Any = importlib.import_module("termios")
        self._input = sys.stdin.fileno()
        self._decoder = codecs.getincrementaldecoder(sys.stdin.encoding)("replace")
        self._typed = ""

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Take the terminal over, and hand it back as it was however the game ends."""
        termios, modes = self._termios, self._termios.tcgetattr(self._input)

        def take(*_: object) -> None:
            importlib.import_module("tty").setcbreak(self._input, termios.TCSANOW)

        def leave(number: int, _: object) -> None:
            raise SystemExit(128 + number)

        # After Ctrl-Z the shell turns the echo back on.
        handlers: dict[str, Any] = {"SIGCONT": take, "SIGTERM": leave, "SIGHUP": leave, "SIGQUIT": leave}
        with contextlib.ExitStack() as undo:
            undo.enter_context(contextlib.suppress(termios.error))  # the terminal may be gone
            # Flushing keeps a half-typed secret from turning up at the shell's prompt.
            undo.callback(termios.tcsetattr, self._input, termios.TCSAFLUSH, modes)
            for name, handler in handlers.items():
                number = getattr(signal, name)
                undo.callback(signal.signal, number, signal.signal(number, handler))
            take()
            yield

    def key(self, seconds: float) -> str | None:
        """The next character, or None if none comes in time."""
        if not self._typed and select.select([self._input], [], [], seconds)[0]:
            if not (data := os.read(self._input, 4096)):
                raise EOFError
            self._typed = _ESCAPES.sub("", self._decoder.decode(data))
        key, self._typed = self._typed[:1], self._typed[1:]
        if key == _CTRL_D:
            raise EOFError
        return key or None

    def forget(self) -> None:
        """Drop what was typed ahead."""
        self._typed = ""
        self._termios.tcflush(self._input, self._termios.TCIFLUSH)


class WindowsKeyboard:
    def __init__(self) -> None:
        self._console: Any = importlib.import_module("msvcrt")

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.forget()

    def key(self, seconds: float) -> str | None:
        until = time.monotonic() + seconds
        while not self._console.kbhit():
            if time.monotonic() >= until:
                return None
            time.sleep(0.01)
        key: str = self._console.getwch()
        if key == _CTRL_C:
            raise KeyboardInterrupt
        if key in (_CTRL_D, _CTRL_Z):
            raise EOFError
        if key in "\x00\xe0":  # the first half of an arrow or function key
            self._console.getwch()
            return None
        return key

    def forget(self) -> None:
        while self._console.kbhit():
            self._console.getwch()


def find_keyboard() -> PosixKeyboard | WindowsKeyboard | None:
    """None if the input is a pipe or a file."""
    if sys.stdin is None or not sys.stdin.isatty():
        return None
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # Windows calls NUL a terminal too, but only a console has a mode.
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdin.fileno())), ctypes.c_ulong()
        return WindowsKeyboard() if ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)) else None
    return PosixKeyboard()
