"""Somebody who has a seat at a table, whether or not their browser is connected just now."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from guesszoo_cli.play.screen import Comparison

Send = Callable[[dict[str, Any]], None]  # puts a message on its way to one browser


@dataclass(eq=False)
class Person:
    name: str
    id: str  # the same in all games from one browser
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))  # whoever has it holds the seat
    seat: int | None = None  # until the deal
    send: Send | None = None
    away: bool = False  # while it is set, nobody waits for them and a stand-in makes their moves
    late_in_a_row: int = 0
    giving_up: asyncio.TimerHandle | None = None  # sets `away` unless they reconnect first
    told: dict[str, Any] | None = None  # the latest view that they were sent
    comparison: Comparison | None = None  # once they have asked for it

    @property
    def present(self) -> bool:
        return self.send is not None and not self.away
