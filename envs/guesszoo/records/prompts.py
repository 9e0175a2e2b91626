"""Records in words, for language models. Changing any wording makes a new `version`."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.messages import plain
from guesszoo.prompts import Prompts
from guesszoo.records.bank import ORDINARY_SPREAD
from guesszoo.records.game import Records
from guesszoo.records.state import FIRST, FIRST_ERROR, HUNCH, HUNCH_ERROR, SECOND_ROUND
from guesszoo.records.text import show_amount, show_estimate, show_unit
from guesszoo.records.typed import changes_number, parse_estimate

_RULES = """\
You are playing Records, a race along a track, with {count} players. Each card asks for a number.
{first_round} Then everyone secretly writes a second estimate, which may repeat the first. Only the second one scores.
The closest second estimate, by plain distance and not by ratio, moves 3 spaces. The next closest moves 2, and all \
others move 1. Equally close estimates share a place. An exactly right estimate moves 2 more.
The game ends when a piece reaches space {finish}, and the furthest piece wins."""
_FIRST_ROUND = "Everyone secretly writes a first estimate, and these are read out."
_HONEST_ROUND = "Every player's hunch about it is read out as that player's first estimate."
_RIVALS_ROUND = "Every other player's hunch about it is read out as that player's first estimate. You write none."
_BY_HUNCH = "You are not told the questions. For each card you get a hunch, which is a noisy guess at the true value."
_SURENESS = (" You are unsure of it.", " You are fairly sure of it.", " You are very sure of it.", "")
_SPREAD = " Guesses at this card {} typically off by a factor of {:g}."
_ON_SCALE = ", scaled to a card whose guesses are typically off by a factor of 2,"
_FORMAT = 'You may reason first. End your reply with a line that has "Answer:" and then one number.'
_LONGEST_QUESTION, _LONGEST_PAST_QUESTION, _LONGEST_UNIT = 4000, 300, 100
_SPACES_A_CARD = 2.4  # of the winner


class _Card(NamedTuple):
    """A scored card. An estimate that was forfeited is None."""

    place: int  # in the deck
    answer: float
    scale: float
    hunches: Sequence[float]
    first: Sequence[float | None]
    second: Sequence[float | None]
    points: Sequence[int]


class _Story:
    def __init__(self) -> None:
        self.cards: list[_Card] = []
        self.hunches: list[float] = []  # on the open card; the game overwrites them when it scores
        self.scale = 1.0  # likewise
        self.forfeits: set[tuple[int, int]] = set()  # round and seat, on the open card

    def unless_forfeited(self, estimates: Sequence[float], in_round: int) -> list[float | None]:
        return [None if (in_round, seat) in self.forfeits else value for seat, value in enumerate(estimates)]


class RecordsPrompts(Prompts):
    option = "show"
    styles: ClassVar = {"question": "number", "hunch": "continuous"}
    acting_view = "number"
    game: Records

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._has_spreads = self.game.bank.has_spreads
        self.name = f"{game.name}_text_v{self.version + self._has_spreads}"  # without spreads, the words are the first
        self._stories: dict[int, _Story] = {}

    def begin(self, row: int) -> None:
        self._stories[row] = _Story()
        self.follow(row)

    def follow(self, row: int) -> None:
        game, story, count = self.game.games[row], self._stories[row], self.game.num_players
        if story.hunches and game["cards_used"] > len(story.cards):
            first, second = (story.unless_forfeited(game["last_value"][r, :count].tolist(), r) for r in range(2))
            answer, points = float(game["last_answer"]), game["points"][:count].tolist()
            story.cards.append(
                _Card(int(game["last_question"]), answer, story.scale, story.hunches, first, second, points)
            )
            story.forfeits.clear()
        story.hunches, story.scale = game["value"][HUNCH, :count].tolist(), float(game["scale"])

    def resampled(self, row: int, seat: int) -> None:
        """The rivals' past hunches become their first estimates, which the seat has heard."""
        story = self._stories[row]
        for number, card in enumerate(story.cards):
            heard = [card.answer if value is None else value for value in card.first]
            heard[seat] = card.hunches[seat]
            story.cards[number] = card._replace(hunches=heard)
        self.follow(row)

    def prompt(self, row: int, seat: int, style: str) -> str:
        records, game, story = self.game, self.game.games[row], self._stories[row]
        count, by_hunch = records.num_players, style == "hunch"
        first_round = (_HONEST_ROUND if by_hunch else _RIVALS_ROUND) if records.honest else _FIRST_ROUND
        rules = _RULES.format(count=count, first_round=first_round, finish=records.finish)
        parts = [f"{rules}\n{_BY_HUNCH}" if by_hunch else rules, f"You are player_{seat}."]
        parts += [self._past(number, card, seat, by_hunch) for number, card in enumerate(story.cards, 1)]
        if by_hunch and game["cards_used"]:
            errors = [f"{10**error:.2f}" for error in game["history"][:count, FIRST_ERROR].tolist()]
            parts.append(
                f"So far{_ON_SCALE * self._has_spreads} your hunches have typically been off by a factor of "
                f"{10 ** float(game['hunch_history'][seat, HUNCH_ERROR]):.2f}, "
                f"and the first estimates by these factors: {_by_seat(errors, seat)}."
            )
        parts.append(f"The pieces are on these spaces: {_by_seat(game['position'][:count].tolist(), seat)}.")
        parts.append(self._ending(row) if game["over"] else self._now(row, seat, by_hunch))
        return "\n\n".join(parts)

    def read(self, row: int, seat: int, style: str, answer: str) -> float:
        if not answer:
            raise InputError("Its answer is blank")
        return parse_estimate(answer, self._unit(row, style), english=True)

    def changes_answer(self, row: int, style: str, following: str) -> bool:
        return changes_number(following, self._unit(row, style))

    def forfeit(self, row: int, seat: int) -> float:
        """No prompt shows the number that stands in, or a seat that reads the question could forfeit for a hunch."""
        self._stories[row].forfeits.add((int(self.game.games["round"][row]), seat))
        return super().forfeit(row, seat)

    def has_forfeited(self, row: int, seat: int) -> bool:
        """On the open card, so that one of its two numbers is not its own."""
        return any(who == seat for _, who in self._stories[row].forfeits)

    def typical_moves(self) -> float:
        return max(self.game.finish / _SPACES_A_CARD, 1) * (1 if self.game.honest else 2)

    def _spread(self, verb: str, scale: float) -> str:
        """What a seat that goes by hunch needs to know of a question in order to judge distances."""
        return _SPREAD.format(verb, round(ORDINARY_SPREAD**scale, 3)) if self._has_spreads else ""

    def _unit(self, row: int, style: str) -> str:
        return "" if style == "hunch" else self.game.question(row).unit

    def _first_estimates(self, values: Sequence[float | None], seat: int, by_hunch: bool, unit: str) -> str:
        """At an honest table the seat's hunch is read out for it, and one that reads the question must not see that."""
        unseen = seat if self.game.honest and not by_hunch else None
        return _estimates([None if other == unseen else value for other, value in enumerate(values)], seat, unit)

    def _past(self, number: int, card: _Card, seat: int, by_hunch: bool) -> str:
        if by_hunch:
            heading, unit = f"Your hunch was {show_estimate(card.hunches[seat])}.{self._spread('were', card.scale)}", ""
        else:
            question = self.game.question_at(card.place)
            heading, unit = _clipped(question.text, _LONGEST_PAST_QUESTION), _clipped(question.unit, _LONGEST_UNIT)
        return (
            f"Card {number}. {heading}\n"
            f"First estimates: {self._first_estimates(card.first, seat, by_hunch, unit)}.\n"
            f"Second estimates: {_estimates(card.second, seat, unit)}.\n"
            f"The true value was {show_amount(card.answer, unit)}. "
            f"Spaces moved: {_by_seat(card.points, seat)}."
        )

    def _now(self, row: int, seat: int, by_hunch: bool) -> str:
        game, question = self.game.games[row], self.game.question(row)
        asked = "" if by_hunch else question.unit
        if by_hunch:
            hunch = show_estimate(float(game["value"][HUNCH, seat]))
            heading, unit = f"Your hunch is {hunch}.{_SURENESS[game['sureness'][seat]]}", ""
            heading += self._spread("are", float(game["scale"]))
        else:
            heading = _clipped(question.text, _LONGEST_QUESTION)
            unit = f", in {_clipped(question.unit, _LONGEST_UNIT)}" if show_unit(question.unit) else ""
        lines = [f"Card {game['cards_used'] + 1}, the current one. {heading}"]
        second_round = game["round"] == SECOND_ROUND
        if second_round:
            first = self._stories[row].unless_forfeited(game["value"][FIRST, : self.game.num_players].tolist(), 0)
            lines.append(f"First estimates: {self._first_estimates(first, seat, by_hunch, asked)}.")
        lines.append(f"Write your {'second' if second_round else 'first'} estimate{unit}. {_FORMAT}")
        return "\n".join(lines)

    def _ending(self, row: int) -> str:
        positions = self.game.games["position"][row, : self.game.num_players].tolist()
        winners = [f"player_{seat}" for seat, position in enumerate(positions) if position == max(positions)]
        return f"The game is over. It was won by {' and '.join(winners)}."


def _by_seat(values: Sequence[object], own: int) -> str:
    return "; ".join(f"player_{seat}{' (you)' * (seat == own)}: {value}" for seat, value in enumerate(values))


def _estimates(values: Sequence[float | None], own: int, unit: str) -> str:
    return _by_seat(["none" if value is None else show_estimate(value, unit) for value in values], own)


def _clipped(text: str, longest: int) -> str:
    line = plain(" ".join(text.split()))
    return line if len(line) <= longest else f"{line[: longest - 3]}..."


PROMPTS = RecordsPrompts
