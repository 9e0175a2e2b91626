"""What a game declares so that people can play it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict

from guesszoo.game import Game
from guesszoo.recording import GameRecord

if TYPE_CHECKING:
    from guesszoo_cli.play.session import Session
    from guesszoo_cli.play.terminal import Terminal


class Comparison(TypedDict):
    """A person's moves beside those that an agent would have made in their seat."""

    summary: str
    columns: list[str]
    rows: list[list[str]]


class Screen(ABC):
    view: ClassVar[str]  # a person's
    flags: ClassVar[tuple[str, ...]]  # the options of `play` and `serve` that are its own
    opponent: ClassVar[str] = "pretrained"  # unless the user names others
    stand_in: ClassVar[str]  # a bot that fits any table, and moves for whoever has left
    practice: ClassVar[Mapping[str, Any]]  # the options of a short game to learn by
    controls: ClassVar[Path]  # the script that teaches the rules and takes a person's moves in the browser
    has_high_scores: ClassVar[bool] = False
    too_late: ClassVar[float]  # in a game with a clock, the action that is played when it runs out

    @abstractmethod
    def adapt(self, options: dict[str, Any], notes: list[str]) -> str:
        """Fit the options to a user's files, and add notes. Returns why only agents who read questions can play."""

    @abstractmethod
    def read(self, snapshot: dict[str, Any], seat: int, typed: str) -> float:
        """The action that a person means, or an `InputError` that says what to give instead."""

    def clock(self, snapshot: dict[str, Any], seconds: float, blind: bool) -> float:
        """The time for the coming move, where the host allows `seconds`; 0 for no limit."""
        return 0

    def as_persons(self, game: Game, seat: int, view: str, action: float) -> float:
        """The action with which a person would make the move of an agent with this view."""
        return action

    @abstractmethod
    def compare(self, record: GameRecord, seat: int) -> Comparison: ...

    @abstractmethod
    def play_at_terminal(self, terminal: "Terminal", session: "Session", seconds: float) -> None: ...
