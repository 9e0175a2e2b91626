"""What a game declares so that single decisions in it can be scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from guesszoo.compiled.jit import Array
from guesszoo.game import Game


class Topic(NamedTuple):
    """A kind of position. The positions of a set take a game's topics in turn."""

    skill: str
    scenario: str
    starts: range  # one is drawn, and the position is the first fitting decision from that time on


class Worths(NamedTuple):
    """What each answer to one position is worth."""

    of: Callable[[float], float]
    best_answer: float
    least: float  # of any answer

    def share(self, answer: float | None) -> float:
        """How much of the attainable worth an answer gets. `None` is a forfeited or illegal move."""
        if answer is None:
            return 0.0
        return min((self.of(answer) - self.least) / (self.of(self.best_answer) - self.least), 1.0)


class Examiner(ABC):
    version: ClassVar[int]  # any change of the positions or their worths is a new version
    clock: ClassVar[str]  # the field of a game's record that tells the time
    topics: ClassVar[tuple[Topic, ...]]
    references: ClassVar[tuple[str, ...]]  # the first also plays the seat up to the position

    @abstractmethod
    def appraise(self, topic: Topic, setting: Game, history: Sequence[Array], seat: int, seed: int) -> Worths | None:
        """The worths of the seat's decision, or `None` if it does not fit the topic.

        `history` has the game before each step so far and as it stands, each as an array of one record. Neither the
        worths nor the choice may rest on anything in them that the seat has not seen.
        """

    @abstractmethod
    def name_answer(self, answer: float) -> str:
        """As a reply would give it."""

    def answers(self, game: Game, rows: Array, seats: Array, actions: Array) -> Array:
        """What these checked actions come to, whatever the views of their seats."""
        return actions
