"""All the mistakes in a file at once, so that one more run is enough to find none."""

import re

from guesszoo.errors import InputError

_SHOWN = 5
_ADVICE = re.compile(r"[;:.] (?:[Ww]rite|put|fill|open|ask|name|thousands) .*")


class Mistakes:
    """Counts them all, and keeps the first few. `name` starts their messages, and is said only once."""

    def __init__(self, name: str = "") -> None:
        self._name, self._count = name, 0
        self._first: list[tuple[int, int, str]] = []

    def add(self, place: int, message: str) -> None:
        self._count += 1
        self._first = sorted([*self._first, (place, self._count, message)])[:_SHOWN]

    def refuse(self) -> None:
        """Raise if there are any."""
        if not self._count:
            return
        first, *others = (message for _, _, message in self._first)
        if not others:
            raise InputError(first)
        said = first
        for message in others:
            advice = _ADVICE.search(message)
            short = message[: advice.start()] if advice and advice[0] in said else message
            said += f" | {short.removeprefix(self._name).lstrip(', ')}"
        more = f", of which these are the first {_SHOWN}" if self._count > _SHOWN else ""
        raise InputError(f"{said} | {self._count:,} mistakes in all{more}")
