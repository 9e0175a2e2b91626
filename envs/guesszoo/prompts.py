"""What a game declares so that it can be played in words."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from guesszoo.errors import InputError
from guesszoo.final_answer import AnswerReader
from guesszoo.game import Game
from guesszoo.markup import plain_text


class Prompts(ABC):
    """A game's wording. It follows an array of games, since a prompt tells of more than a game's record keeps.

    A style is a value of `option`, and says what a text seat is shown.
    """

    version: ClassVar[int] = 0  # any change of wording is a new version, as a change of an observation is
    option: ClassVar[str]
    styles: ClassVar[Mapping[str, str]]  # the default first; each with the view that the table must be able to serve
    acting_view: ClassVar[str]  # `read` and `forfeit` give actions of this view
    symbols: ClassVar[Mapping[str, str]] = {}  # signs that a reply may use, and the words that they stand for

    def __init__(self, game: Game) -> None:
        if game.strict:
            raise InputError('illegal_action="raise" cannot be set with a text seat, since no reply may stop a game')
        self.game = game
        self.name = f"{game.name}_text_v{self.version + game.version}"

    @abstractmethod
    def begin(self, row: int) -> None:
        """A new game has been dealt in this row."""

    @abstractmethod
    def follow(self, row: int) -> None:
        """Take in the game as it stands. It is called after every step, and may be called when nothing has changed."""

    @abstractmethod
    def prompt(self, row: int, seat: int, style: str) -> str:
        """The rules, all that the seat has seen, and what it has to do now."""

    @abstractmethod
    def read(self, row: int, seat: int, style: str, answer: str) -> float:
        """The action that a final answer stands for, or an `InputError` with the reason why it cannot be used."""

    def forfeit(self, row: int, seat: int) -> float:
        """The seat loses this move. Returns the action that stands in for it."""
        return self.game.forfeit(row, seat, self.acting_view)

    @abstractmethod
    def typical_moves(self) -> float:
        """About how many decisions one seat makes in a game."""

    def changes_answer(self, row: int, style: str, following: str) -> bool:
        """Whether the text after an answer gives it another meaning, as "million" does after a number."""
        return False

    def resampled(self, row: int, seat: int) -> None:  # noqa: B027
        """All that this seat cannot know has been drawn afresh, so drop any of it that is kept here."""

    def read_reply(self, row: int, seat: int, style: str, reply: object) -> tuple[float | None, str]:
        """The action that a whole reply stands for, or else the reason why it cannot be used."""
        if getattr(reply, "late", False):
            return None, "It came too late"
        try:
            if not isinstance(reply, str):
                raise InputError(f"It must be text, not {type(reply).__name__}")
            if getattr(reply, "cut_off", False):  # "Answer: 1" may be the start of "Answer: 1,200"
                raise InputError("It was cut off before its end, so be briefer")
            reader = AnswerReader(partial(self.read, row, seat, style), partial(self.changes_answer, row, style))
            return reader.final_answer(plain_text(reply, self.symbols)), ""
        except InputError as error:
            return None, str(error)

    def second_try(self, prompt: str, reason: str) -> str:
        return (
            f"{prompt}\n\nYour last reply could not be used. {reason.rstrip('.')}. "
            "Reply once more. If that reply cannot be used either, you forfeit this move."
        )
