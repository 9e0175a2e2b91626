"""Records at the terminal."""

from importlib.util import find_spec
from typing import Any

from rich.table import Table
from rich.text import Text

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.records.state import FINISH
from guesszoo.records.text import show_amount, show_estimate, show_unit
from guesszoo_cli import highscores
from guesszoo_cli.play.session import Move, Seat, Session, read_name
from guesszoo_cli.play.terminal import STYLES, Terminal, is_shared, label

_RULES = (
    f"Records: the first to space {FINISH} wins. Ctrl-C leaves the game.\n"
    "Write an estimate, hear the others, then write the one that counts.\n"
    "The closest moves 3 spaces, the next 2, the rest 1; exactly right moves 2 more.\n"
    "Type numbers as you like: 1,200 or 1.2k or 3 million"
)
# One message for every mistake, since the parser's own would tell the others what was typed.
_UNCLEAR = "That is not one clear number (a range, the wrong kind of unit, or a form with two readings); try digits."


def play_records(terminal: Terminal, session: Session) -> None:
    seats = session.seats
    terminal.say(*terminal.notes, _RULES + (" or 2 km." if find_spec("pint") else "."))
    if is_shared(session):
        terminal.say("What you type stays invisible until everyone has written.")
    try:
        highscores.read_scores()
    except InputError as error:  # now, while there is time to mend it
        terminal.say(Text(f"A win cannot be entered in the high score list: {error}", "yellow"))
    while not (table := session.snapshot)["winners"]:
        reader = label(seats[table["reader"]])
        terminal.say("", Text.assemble((f"Card {table['cards_used'] + 1}", "bold"), ", read by ", reader))
        terminal.say(Text(plain(table["question"]), "bold"))
        _round(terminal, session)
        first = session.snapshot["first"]
        order = seats[table["reader"] :] + seats[: table["reader"]]
        terminal.say("First estimates:", _read_out(order, first, table["unit"]))
        _round(terminal, session)
        table = session.snapshot
        answer = show_amount(table["last"]["answer"], table["last"]["unit"])
        terminal.say(Text.assemble("The answer: ", (answer, "bold reverse")), _result(terminal, order, table))
        terminal.pause()
    winners = [seats[seat] for seat in table["winners"]]
    won = f"{'wins' if len(winners) == 1 else 'share the win'} after {table['cards_used']} cards."
    terminal.say("", Text.assemble(Text(" and ").join(label(seat) for seat in winners), f" {won}"))
    for seat in sorted(seats, key=lambda seat: -table["positions"][seat.number]):
        standing = f", space {table['positions'][seat.number]}: {table['titles'][seat.number]}"
        terminal.say(Text.assemble("  ", label(seat), standing))
    if people := [seat for seat in winners if seat.agent is None]:
        _enter(terminal, session, people)


def _round(terminal: Terminal, session: Session) -> None:
    moves = {seat.number: _ask(terminal, session, seat) for seat in session.seats if seat.agent is None}
    moves |= session.think()
    for seat in session.seats:
        if moves[seat.number].note.get("forfeited"):
            terminal.say(Text.assemble(label(seat), " gave no readable estimate, so a stand-in is written for it."))
    session.play(moves)


def _ask(terminal: Terminal, session: Session, seat: Seat) -> Move:
    unit, first, shared = session.snapshot["unit"], session.snapshot["first"], is_shared(session)
    task = f"{'first' if first is None else 'second'} estimate{f' in {show_unit(unit)}' if show_unit(unit) else ''}"
    keeps = "" if first is None else f" (Enter keeps {show_estimate(first[seat.number], unit)})"
    while True:
        typed = terminal.line(Text.assemble(label(seat), f", your {task}{keeps}: "), shared)
        try:
            return session.read(seat.number, typed)
        except InputError as error:
            terminal.say(Text(f"  {_UNCLEAR if shared else plain(error)}", "yellow"))


def _read_out(order: list[Seat], numbers: list[float], unit: str) -> Table:
    said = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    said.add_column()
    said.add_column(justify="right")
    for seat in order:
        said.add_row(label(seat), show_estimate(numbers[seat.number], unit))
    return said


def _result(terminal: Terminal, order: list[Seat], table: dict[str, Any]) -> Table:
    last = table["last"]
    first, second = ([show_estimate(value, last["unit"]) for value in last[key]] for key in ("first", "second"))
    result = Table("", box=None, header_style="dim", pad_edge=False, collapse_padding=True, padding=(0, 1))
    for heading in ("first", "second", "moves", "space"):
        result.add_column(heading, justify="right", no_wrap=True, min_width=7 if heading in ("first", "second") else 5)
    trail, piece, ahead = "\u2501\u25cf\u00b7" if terminal.unicode else "=o."
    taken = max(label(seat).cell_len for seat in order) + 32
    taken += sum(max(7, *map(len, column)) - 7 for column in (first, second))
    spaces = min(FINISH, terminal.console.width - taken)  # fewer on a narrow screen
    for seat in order:
        n = seat.number
        done = min(table["positions"][n], FINISH) * spaces // FINISH
        track = Text.assemble((trail * done + piece, STYLES[n]), (ahead * (spaces - done), "dim"))
        numbers = (first[n], second[n], f"+{last['points'][n]}")
        result.add_row(label(seat), *numbers, str(table["positions"][n]), track if spaces >= 10 else "")
    return result


def _enter(terminal: Terminal, session: Session, people: list[Seat]) -> None:
    game, names = session.game, [seat.name for seat in people]
    try:
        for place, seat in enumerate(people):
            if seat.person is None:
                names[place] = _ask_name(terminal, seat)
    except (EOFError, KeyboardInterrupt):
        pass  # the win stands, under the seat's name
    highscores.enter(game, names)
    section, cards = highscores.sections(game)[game.num_players], session.snapshot["cards_used"]
    place = 1 + sum(score.cards < cards for score in section)
    terminal.say("", f"{' and '.join(names)}: place {place} in the eternal high score list.")
    terminal.say(*highscores.show_section(game.num_players, section, 10))


def _ask_name(terminal: Terminal, seat: Seat) -> str:
    while True:
        try:
            typed = terminal.line(Text.assemble(label(seat), ", your name for the high score list: "))
            return read_name(typed.strip() or seat.name)
        except InputError as error:
            terminal.say(Text(f"  {error}", "yellow"))
