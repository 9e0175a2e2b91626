"""A console on which users' text stays text."""

import io
import os
import sys

from rich.console import Console, RenderableType


def plain_console() -> Console:
    """It reads no markup or emoji codes, and prints what the encoding lacks as `?`. Escapes still need `plain`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if sys.platform == "win32":
        os.system("")  # as a side effect, older consoles start to obey cursor and colour codes
    return Console(markup=False, emoji=False, highlight=False)


def print_table(table: RenderableType) -> None:
    """In a pipe or a file no row is wrapped, so that a win rate and its marks stay on one line."""
    console = plain_console()
    if not console.is_terminal:
        console.width = 10_000
    console.print(table)
