"""The record of a game, and what follows a game in order to make one."""

from typing import Any, ClassVar

from pydantic import Field

from guesszoo.files.config import Settings
from guesszoo.files.text import read_text


class Asked(Settings):
    row: int  # in the bank, from 0
    question: str
    answer: float
    unit: str
    category: str
    spread: float | None = None


class Note(Settings):
    """What is known about one move, beside its action."""

    step: int = Field(ge=0)  # its place among the record's actions
    seconds: float | None = None  # how long a person took
    forfeited: bool = False
    stand_in: str | None = None  # the agent that moved in place of the seat's own player
    chances: dict[str, float] = Field(default_factory=dict)  # a network's likeliest moves, in words
    replies: list[str] = Field(default_factory=list)  # a language model's, one for each try


class GameRecord(Settings):
    game: str
    seed: int
    options: dict[str, Any]
    reset_options: dict[str, Any] = Field(default_factory=dict)
    players: list[str] | None = None  # names by seat
    people: list[str | None] | None = None  # by seat: a person's id, or None for an agent
    conditions: dict[str, Any] = Field(default_factory=dict)  # under which people played, such as the clock
    deck: str | None = None  # the text of a deck file
    bank_size: int = Field(0, ge=0, le=1_000_000)
    questions: list[Asked] = Field(default_factory=list)
    files: dict[str, str] = Field(default_factory=dict)  # by option: the text of any other file
    actions: list[int | float]  # in the order of the AEC env's turns
    result: dict[str, Any]  # what the actions must lead to
    notes: list[Note] = Field(default_factory=list)


class Recorder:
    """Follows a game while its record is made. A game may declare a subclass, to keep less than whole files."""

    result: ClassVar[tuple[str, ...]] = ()  # the keys of the last snapshot that a replay must match; by default all

    def __init__(self, game: Any) -> None:
        self.game = game

    def note(self) -> None:
        """Called after the deal and after every action."""

    def options(self) -> dict[str, Any]:
        """Options to spell out, because their defaults lie in data files."""
        return {}

    def contents(self) -> dict[str, Any]:
        """The fields of the record that stand in for files."""
        return {"files": {key: read_text(path) for key, path in self.game.named_files(self.game.options).items()}}

    @staticmethod
    def files(record: GameRecord) -> dict[str, tuple[str, str]]:
        """The reverse of `contents`: by option, a file's ending and text."""
        return {key: ("", text) for key, text in record.files.items()}
