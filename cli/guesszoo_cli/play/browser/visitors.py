"""The open tables, and what the messages of one connected browser do to them."""

import hashlib
from collections import deque

from guesszoo.errors import InputError
from guesszoo_cli.play.browser.house import House, Order
from guesszoo_cli.play.browser.messages import Join, Message, Open, Play, Ready, Signal, Visit, read_message
from guesszoo_cli.play.browser.person import Person, Send
from guesszoo_cli.play.browser.table import Table, now
from guesszoo_cli.play.session import read_name

MAX_TABLES = 200
MAX_MESSAGES_A_SECOND = 30  # from one browser
KEPT_SECONDS = 3600  # for which a table outlasts its last connection, unless its place is needed


class Tables:
    def __init__(self, house: House) -> None:
        self.house = house
        self.by_id: dict[str, Table] = {}

    def open(self, order: Order) -> Table:
        self._clear_deserted()
        if len(self.by_id) >= MAX_TABLES:
            raise InputError(f"All {MAX_TABLES} tables are in use. Try again in a minute.")
        table = Table(self.house, order)
        self.by_id[table.id] = table
        return table

    def find(self, table_id: str) -> Table:
        if table_id not in self.by_id:
            raise InputError("There is no such table. It may have been cleared away, or the link is not whole.")
        return self.by_id[table_id]

    def _clear_deserted(self) -> None:
        """When room is needed, a finished game goes before one that somebody may yet return to."""
        deserted = [table for table in self.by_id.values() if not any(person.send for person in table.people)]
        for table in sorted(deserted, key=lambda table: (table.phase == "playing", table.last_seen)):
            spare = table.phase in ("over", "broken") or all(person.away for person in table.people)
            if (spare and len(self.by_id) >= MAX_TABLES) or now() - table.last_seen >= KEPT_SECONDS:
                self.by_id.pop(table.id).close()


class Visitor:
    """One connection. It holds at most one seat."""

    def __init__(self, tables: Tables, send: Send) -> None:
        self._tables, self._send = tables, send
        self._seat: tuple[Table, Person] | None = None
        self._times: deque[float] = deque(maxlen=MAX_MESSAGES_A_SECOND)  # of the latest messages

    async def hear(self, text: str | None) -> None:
        try:
            if len(self._times) == MAX_MESSAGES_A_SECOND and now() - self._times[0] < 1:
                raise InputError(f"Too fast: at most {MAX_MESSAGES_A_SECOND} messages a second are read.")
            self._times.append(now())
            await self._obey(read_message(text))
        except InputError as error:
            self._send({"type": "error", "message": str(error)})

    def stand_up(self) -> None:
        if self._seat and self._seat[1].send is self._send:
            self._seat[0].disconnect(self._seat[1])
        self._seat = None

    async def _obey(self, message: Message) -> None:
        match message:
            case Open():
                name = read_name(message.name)
                order = self._tables.house.order(message.game, message.players, message.opponent, message.practice)
                self._refuse_second_seat()
                table = self._tables.open(order)
                self._sit(table, table.join(name, _player_id(message.visitor)))
                if order.practice:
                    table.start()
            case Join():
                table = self._tables.find(message.table)
                self._refuse_second_seat()
                self._sit(table, table.join(read_name(message.name), _player_id(message.visitor)))
            case Visit():
                self._visit(self._tables.find(message.table), message.token)
            case _:
                if self._seat is None or self._seat[1].send is not self._send:
                    raise InputError("You have no seat in this window. Reload the page.")
                await self._act(*self._seat, message)

    async def _act(self, table: Table, person: Person, message: Play | Ready | Signal) -> None:
        match message:
            case Play():
                table.move(person, message.stage, message.move, message.seconds)
            case Ready():
                table.ready(person, message.stage)
            case Signal(type="start"):
                table.start()
            case Signal(type="back"):
                table.come_back(person)
            case Signal(type="leave"):
                self.stand_up()
                table.leave(person)
            case Signal(type="compare"):
                self._send(await table.compare(person))
            case Signal(type="again"):
                self._play_again(table, person)

    def _visit(self, table: Table, token: str) -> None:
        if person := table.holder(token):
            self._sit(table, person)
        else:
            order = table.order
            self._send({"type": "invitation", "game": order.game, "players": order.players, "phase": table.phase})

    def _play_again(self, table: Table, person: Person) -> None:
        self._refuse_second_seat()
        following = self._tables.by_id.get(table.next_table or "")
        if following is None or following.phase != "lobby":
            following = self._tables.open(table.order)
            table.next_table = following.id
        self._sit(following, following.join(person.name, person.id))

    def _sit(self, table: Table, person: Person) -> None:
        self.stand_up()
        self._seat = table, person
        table.connect(person, self._send)

    def _refuse_second_seat(self) -> None:
        if self._seat and self._seat[0].phase not in ("over", "broken"):
            raise InputError("You have a seat already. Leave it first.")


def _player_id(visitor: str) -> str:
    """Records show the id, so it must not let anybody pass for that player."""
    return hashlib.sha256(visitor.encode()).hexdigest()[:12]
