"""One game of people and agents. The terminal and the browser only show it, and bring it the people's moves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.files.config import parse_value
from guesszoo.messages import plain, quoted
from guesszoo.options import number
from guesszoo.recording import GameRecord, Note
from guesszoo.registry import game_class
from guesszoo.replay import make_record
from guesszoo.seeds import read_seed
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.factory import carried_by
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.seating import Learner, SeatedGames, Turn
from guesszoo_cli.play.screen import Screen
from guesszoo_evaluation.pages.replay import page_of

MAX_NAME = 24
_PEOPLE = 0  # the index of the one `Learner` that stands for them all


@dataclass(frozen=True)
class Seat:
    number: int
    name: str  # safe to print
    agent: str | None = None  # as `make_agent` takes it; None for a person
    person: str | None = None  # an id that stays the same from game to game; None while they have given no name


@dataclass(frozen=True)
class Move:
    action: float
    note: Mapping[str, Any]  # fields of a record's `Note`


def read_name(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= MAX_NAME:
        raise InputError(f"a name has 1 to {MAX_NAME} characters; got {quoted(name)}")
    return plain(name)


def read_clock(seconds: str) -> float:
    """The value of `--seconds`; 0 for no clock."""
    return 0 if seconds.lower() == "off" else number('--seconds, unless it is "off",', parse_value(seconds), 0, 3600)


def told_apart(seats: Sequence[Seat]) -> list[Seat]:
    """Equal names get a letter each, since a digit beside an estimate would be misread."""
    names = [seat.name for seat in seats]
    return [
        replace(seat, name=f"{name} {'ABCDEF'[names[:n].count(name)]}") if names.count(name) > 1 else seat
        for n, (seat, name) in enumerate(zip(seats, names, strict=True))
    ]


class Session:
    """`agents` holds, by name, those in the seats; and the screen's stand-in, if `stand_in` is going to be called.

    In a `blind` game, the agents' moves are put as a person would put them.
    """

    def __init__(
        self,
        game: str,
        screen: Screen,
        seats: Sequence[Seat],
        agents: Mapping[str, BatchAgent],
        options: Mapping[str, Any],
        seed: int | None = None,
        blind: bool = False,
    ) -> None:
        self.screen, self.seats, self._agents = screen, list(seats), agents
        self._options, self._seed = {**options, "num_players": len(seats)}, read_seed(seed)
        self._indices = {name: index for index, name in enumerate([None, *agents])}
        people = Learner({game_class(game).view_option: screen.view})
        self._seated = SeatedGames(game, 1, [people, *agents.values()], **self._options)
        lineup = [self._indices[seat.agent] for seat in seats]
        self._seated.deal([0], [self._seed], np.array([lineup]))
        self.game = self._seated.game
        self._as_people = blind and bool(self.game.view_field)  # without that field, all views act alike
        self.views = [screen.view if self._as_people else self._seated.views[index] for index in lineup]
        self.game.set_views(np.zeros(1, np.int64), np.array([list(map(self.game.all_views.index, self.views))]))
        self._moves: list[Move] = []
        self._look()

    def read(self, seat: int, typed: str | None, seconds: float | None = None) -> Move:
        """A person's move, which is None if the clock ran out. Nothing is played yet."""
        if typed is None:
            return Move(self.screen.too_late, {"forfeited": True})
        return Move(self.screen.read(self.snapshot, seat, typed), {"seconds": seconds})

    def think(self) -> dict[int, Move]:
        """By seat, the moves of the agents whose turn it is. Nothing is played yet."""
        moves, page = {}, page_of(self.game.name)
        for index, turn in self._turns.items():
            if index != _PEOPLE:
                agent, view, seats = self._seated.agents[index], self._seated.views[index], turn.seats.tolist()
                chances = [page.chances(agent, self.game, seat, view) for seat in seats]
                for seat, action, its in zip(seats, self._ask(index, turn), chances, strict=True):
                    move = self.screen.as_persons(self.game, seat, view, action) if self._as_people else action
                    moves[seat] = Move(move, {"chances": its, **self._replies(seat)})
        return moves

    def stand_in(self, seat: int) -> Move:
        """A move for a seat whose own player makes none."""
        index, ids = self._indices[self.screen.stand_in], np.array([seat])
        self._seated.agents[index].reset_batch(ids, np.zeros(1, np.uint64))
        (action,) = self._ask(index, Turn(np.zeros(1, np.int64), ids, ids))
        action = self.screen.as_persons(self.game, seat, self._seated.views[index], action)
        return Move(action, {"stand_in": self.screen.stand_in})

    def play(self, moves: Mapping[int, Move]) -> None:
        """Takes a move for each seat in `to_move`."""
        seats = np.array(self.to_move)
        turns = {_PEOPLE: Turn(np.zeros_like(seats), seats, seats)} if self._as_people else self._turns
        actions = {n: [moves[seat].action for seat in turn.seats.tolist()] for n, turn in turns.items()}
        self._seated.play(turns, actions)
        self._moves += [moves[seat] for seat in self.to_move]
        self._look()

    def record(self, **conditions: Any) -> GameRecord:
        name = self.game.name
        options = self._options | {self.game.view_option: self.views}
        options |= game_class(name)(**options).with_carried([carried_by(seat.agent) for seat in self.seats])
        players = [seat.name if seat.agent is None else facts_of(self._agents[seat.agent]).name for seat in self.seats]
        record = make_record(name, self._seed, [move.action for move in self._moves], options, players=players)
        notes = [Note(step=step, **move.note) for step, move in enumerate(self._moves) if any(move.note.values())]
        people = [seat.person for seat in self.seats]
        return record.model_copy(update={"people": people, "conditions": conditions, "notes": notes})

    def _look(self) -> None:
        self._turns = self._seated.turns()
        self.to_move = sorted(seat for turn in self._turns.values() for seat in turn.seats.tolist())  # none at the end
        self.snapshot = self.game.snapshot(0)  # with all that is hidden

    def _ask(self, index: int, turn: Turn) -> list[float]:
        view = self._seated.views[index]
        actions = self.game.read_view_actions(self._seated.ask(index, turn), view, len(turn.seats))
        checked: list[float] = actions.astype(int if self.game.mask_size(view) else float).tolist()
        return checked

    def _replies(self, seat: int) -> dict[str, Any]:
        tries = [each for each in self._seated.text.exchanges if each.seat == seat] if self._seated.text else []
        return {"replies": [str(each.reply) for each in tries], "forfeited": any(each.forfeited for each in tries)}
