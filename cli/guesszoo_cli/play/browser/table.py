"""One table in the browser: who sits at it, what each of them is sent, and how long it waits for them.

A game is a series of stages. In each, the table shows a scene and waits for answers: moves, or "ready".
"""

import asyncio
import contextlib
import logging
import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from guesszoo.errors import InputError
from guesszoo.recording import GameRecord
from guesszoo_cli.games import screen_of
from guesszoo_cli.play.browser.house import ALIASES, House, Order
from guesszoo_cli.play.browser.person import Person, Send
from guesszoo_cli.play.session import Move, Session
from guesszoo_evaluation.pages.page import Scene
from guesszoo_evaluation.pages.replay import agent_label, page_of, replay_page

NETWORK_SECONDS = 8  # allowed on top of the clock, which runs in the browser
RECONNECT_SECONDS = 30  # before a stand-in moves for somebody whose connection is gone
IDLE_SECONDS = 120  # before it moves for somebody who does not answer
LATE_CALLS = 3  # in a row, after which a person counts as away too
_THINKING_PAUSES = 4.5  # the median of the least time that an untimed stage lasts at a blind table
_log = logging.getLogger("guesszoo.serve")


def now() -> float:
    return asyncio.get_running_loop().time()


@dataclass
class Stage:
    number: int
    movers: list[int]  # the seats that have to move; none while all only look
    seconds: float = 0  # on the browsers' clocks; 0 for no clock
    all_answer: bool = False  # whether it waits for each person's "ready", and not just for the moves
    began: float = field(default_factory=now)
    moves: dict[int, Move] = field(default_factory=dict)
    ready: set[int] = field(default_factory=set)


class Table:
    _session: Session  # from the deal to the end
    _scene: Scene  # from the deal on

    def __init__(self, house: House, order: Order) -> None:
        self.id, self.order, self._house = secrets.token_urlsafe(12), order, house
        self.phase = "lobby"  # then "dealing", "playing", and "over" or "broken"
        self.people: list[Person] = []
        self.last_seen = now()  # when somebody last left
        self.next_table: str | None = None  # where those who want another game meet
        self._blind = house.blind and not order.practice
        self._stage = Stage(0, [])
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._thinking: asyncio.Task[dict[int, Move]] | None = None
        self._seats: list[dict[str, str]] = []  # each one's name as it is shown, and perhaps the label of its agent
        self._record: GameRecord | None = None
        self._replay: asyncio.Task[str] | None = None
        self._endings: dict[int | None, dict[str, Any]] = {}  # by seat

    # What people do. Each of these either takes effect, or raises an `InputError` and changes nothing.

    def join(self, name: str, person_id: str) -> Person:
        if self.phase != "lobby":
            raise InputError("This game has begun without you. Open a table of your own.")
        if len(self.people) == self.order.players:
            if not (absent := [person for person in self.people if person.away]):
                raise InputError("All seats at this table are taken.")
            self.people.remove(absent[0])
        self.people.append(person := Person(name, person_id))
        return person

    def holder(self, token: str) -> Person | None:
        return next((p for p in self.people if secrets.compare_digest(p.token.encode(), token.encode())), None)

    def connect(self, person: Person, send: Send) -> None:
        if person.send:
            person.send({"type": "replaced"})
        if person.giving_up:
            person.giving_up.cancel()
        person.send, person.told = send, None
        self.come_back(person)

    def disconnect(self, person: Person) -> None:
        person.send, self.last_seen = None, now()
        person.giving_up = asyncio.get_running_loop().call_later(RECONNECT_SECONDS, self.set_away, person, True)

    def set_away(self, person: Person, away: bool) -> None:
        person.away = away
        self._tell()

    def leave(self, person: Person) -> None:
        """Once the game has begun, the seat stays theirs to come back to."""
        if self.phase == "lobby":
            self.people.remove(person)
        self.set_away(person, True)

    def come_back(self, person: Person) -> None:
        person.late_in_a_row = 0
        self.set_away(person, False)

    def start(self) -> None:
        if self.phase != "lobby":
            raise InputError("The game has already begun.")
        self.phase, self._task = "dealing", asyncio.create_task(self._run())

    def move(self, person: Person, stage_number: int, typed: str | None, seconds: float) -> None:
        """`seconds` is the time from the question to the answer as the browser measured it, without the network's."""
        stage, seat = self._stage, person.seat
        if stage_number != stage.number or seat is None or seat not in stage.movers or seat in stage.moves:
            raise InputError("It is not your move now.")
        if typed is None and not stage.seconds:
            raise InputError("This move has no clock, so it cannot be late.")
        late = typed is None or 0 < stage.seconds < seconds
        seconds = round(min(seconds, now() - stage.began), 3)
        stage.moves[seat] = self._session.read(seat, None if late else typed, seconds)
        person.late_in_a_row = person.late_in_a_row + 1 if late else 0
        self.set_away(person, person.late_in_a_row >= LATE_CALLS)

    def ready(self, person: Person, stage_number: int) -> None:
        if stage_number == self._stage.number and person.seat is not None:  # it may have crossed the stage's end
            self._stage.ready.add(person.seat)
            self._tell()

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def replay(self) -> str:
        """The page of the finished game. It is made once, however often it is asked for."""
        assert self._record
        page = partial(replay_page, self._record, seats=self._seats, blind=self._blind)
        self._replay = self._replay or asyncio.create_task(asyncio.to_thread(page))
        return await asyncio.shield(self._replay)

    async def compare(self, person: Person) -> dict[str, Any]:
        if self._record is None or person.seat is None:
            raise InputError("The game is not over yet.")
        if person.comparison is None:
            person.comparison = await asyncio.to_thread(screen_of(self.order.game).compare, self._record, person.seat)
        return {"type": "comparison", **person.comparison}

    # What people see.

    def view(self, person: Person) -> dict[str, Any]:
        """All that is ever sent to a seated person about this table."""
        order, stage, seat = self.order, self._stage, person.seat
        view = {"type": "table", "id": self.id, "game": order.game, "players": order.players, "phase": self.phase}
        view |= {"blind": self._blind, "practice": order.practice, "token": person.token}
        if self.phase in ("lobby", "dealing", "broken") or seat is None:
            return view | {"joined": [each.name for each in ([person] if self._blind else self.people)]}
        return view | {
            "you": seat,
            "away": person.away,
            "seats": [self._describe_seat(other) for other in range(order.players)],
            "scene": {"open": self._scene.open, "own": self._scene.own[seat]},
            "stage": {
                "number": stage.number,
                "moving": bool(stage.movers),
                "yours": seat in stage.movers and seat not in stage.moves,
                "seconds": stage.seconds,
                "wants_ready": stage.all_answer and seat not in stage.ready,
            },
            "ending": self._endings.get(seat),
        }

    def _describe_seat(self, seat: int) -> dict[str, Any]:
        person = None if self._blind else self._person_in(seat)
        return self._seats[seat] | ({"away": person.away, "awaited": person in self._awaited()} if person else {})

    def _tell(self) -> None:
        """Only a view that has changed is sent, so not even the number of messages says more than the views do."""
        self._changed.set()
        for person in self.people:
            if person.send and (view := self.view(person)) != person.told:
                person.told = view
                person.send(view)

    # The game.

    async def _run(self) -> None:
        try:
            await self._deal()
            while self._session.to_move:
                await self._play_turn()
            await self._finish()
        except Exception:  # above all from an agent of the host's, or from a model's server
            _log.exception("A game of %s was given up", self.order.game)
            self.phase = "broken"
            self._tell()

    async def _deal(self) -> None:
        people = [(person.name, person.id) for person in self.people]
        self._session, places = await asyncio.to_thread(self._house.deal, self.order, people)
        for person, place in zip(self.people, places, strict=True):
            person.seat = place
        if self._blind:
            self._seats = [{"name": alias} for alias in self._house.chance.sample(ALIASES, self.order.players)]
        else:
            for seat in self._session.seats:
                self._seats.append({"name": seat.name} | ({"agent": agent_label(seat.agent)} if seat.agent else {}))
        self._scene, self.phase = self._scenes()[0], "playing"

    async def _play_turn(self) -> None:
        session, house = self._session, self._house
        # The agents think while the people look. One that is still busy with an earlier turn is not asked again.
        asked = self._thinking is None or self._thinking.done()
        if asked:
            self._thinking = asyncio.create_task(asyncio.to_thread(session.think))
        assert self._thinking
        for scene in self._scenes():
            await self._linger(scene)
        clock = 0 if self.order.practice else session.screen.clock(session.snapshot, house.seconds, self._blind)
        in_step = self._blind and clock > 0  # every browser runs the clock to its end, whoever moves
        stage = await self._hold(
            Stage(self._stage.number + 1, session.to_move, clock, all_answer=in_step),
            least=clock if in_step else self._disguise(),
            most=clock + NETWORK_SECONDS if clock else math.inf,
        )
        # To wait for an agent that is slower than the clock would give it away.
        thought = {} if in_step and not (asked and self._thinking.done()) else await self._thinking
        moves = thought | stage.moves
        for seat in set(session.to_move) - set(moves):
            person = self._person_in(seat)
            moves[seat] = session.read(seat, None) if person and not person.away else session.stand_in(seat)
        session.play(moves)

    async def _linger(self, scene: Scene) -> None:
        self._scene, number = scene, self._stage.number + 1
        if scene.linger == math.inf or (scene.skippable and self.order.practice):
            await self._hold(Stage(number, [], all_answer=True), self._disguise(), math.inf)
        elif scene.linger:
            seconds, skippable = scene.linger * self._house.pause, scene.skippable and not self._blind
            await self._hold(Stage(number, [], all_answer=skippable), 0 if skippable else seconds, seconds)

    async def _hold(self, stage: Stage, least: float, most: float) -> Stage:
        """Wait for the answers for up to `most` seconds, but `least` at any rate. The game rests if nobody is there."""
        self._stage = stage
        self._tell()
        await asyncio.sleep(least)
        while True:
            await self._until(lambda: not self._awaited(), IDLE_SECONDS if most == math.inf else most - least)
            if most == math.inf:
                for person in self._awaited():
                    self.set_away(person, True)
            if self._attended():
                break
            await self._until(self._attended, None)
        self._stage = Stage(stage.number, [])  # closed to moves; the people see that with the next scene
        return stage

    async def _until(self, condition: Callable[[], bool], seconds: float | None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()

    async def _finish(self) -> None:
        """The game is on disk before anybody is told that it is over."""
        session, house = self._session, self._house
        ends = now() + house.pause * self._blind  # or the time taken to enter a winner would show that it was a person
        record = await asyncio.to_thread(session.record, blind=self._blind, seconds=house.seconds)
        saved = not self.order.practice and await asyncio.to_thread(house.keep, record)
        entrants = self._entrants(record)
        entered = bool(entrants) and await asyncio.to_thread(house.honour, session, [each.name for each in entrants])
        await asyncio.sleep(ends - now())
        for person in self.people:
            ending = {"saved": saved, "entered": entered and person in entrants}
            self._endings[person.seat] = ending | {"scores": house.scores.get(record.game)}
        self._record, self._scene, self.phase = record, self._scenes()[-1], "over"
        self._stage = Stage(self._stage.number + 1, [])
        del self._session  # a finished table stays for its replay, which needs no agents
        self._tell()

    def _entrants(self, record: GameRecord) -> list[Person]:
        """The people who have won a full game with no stand-in's help."""
        if self.order.practice or not self._session.screen.has_high_scores:
            return []
        helped = {note.step % self.order.players for note in record.notes if note.stand_in}
        return [person for person in self.people if person.seat in set(record.result["winners"]) - helped]

    def _scenes(self) -> list[Scene]:
        return page_of(self.order.game).scenes(self._session.snapshot, self._session.views, self._blind)

    def _disguise(self) -> float:
        """At a blind table, a time such as a person might take. It is drawn alike whoever sits there."""
        house = self._house
        return house.pause * _THINKING_PAUSES * house.chance.lognormvariate(0, 0.5) if self._blind else 0

    def _awaited(self) -> list[Person]:
        stage = self._stage
        here = [person for person in self.people if not person.away]
        if stage.all_answer:
            return [person for person in here if person.seat not in stage.ready]
        return [person for person in here if person.seat in stage.movers and person.seat not in stage.moves]

    def _attended(self) -> bool:
        return any(person.present for person in self.people)

    def _person_in(self, seat: int) -> Person | None:
        return next((person for person in self.people if person.seat == seat), None)
