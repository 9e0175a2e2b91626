"""`guesszoo play`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def play(
    game: Annotated[str, typer.Argument(help="records or wild_guess.")],
    name: Annotated[list[str] | None, Option(help="A person's name. Repeat it for each person.")] = None,
    people: Annotated[int | None, Option(help="People at this keyboard.  [default: one, or one a name]")] = None,
    against: Annotated[
        list[str] | None,
        Option(help="An agent. Repeat it for others.  [default: wary, or in Wild Guess pretrained]"),
    ] = None,
    players: Annotated[int | None, Option(help="Seats in all; the agents repeat to fill them.")] = None,
    seed: Annotated[int | None, Option(help="Repeat a deal.")] = None,
    questions: Annotated[Path | None, Option(help="Records: your own question bank.")] = None,
    deck: Annotated[Path | None, Option(help="Wild Guess: your own deck.")] = None,
    hand_size: Annotated[int | None, Option(help="Wild Guess: cards dealt to each player.  [default: 15]")] = None,
    seconds: Annotated[
        str | None, Option(metavar="N|off", help="Wild Guess: seconds for a call; 0 or off for none.  [default: 2]")
    ] = None,
    pause: Annotated[float, Option(help="Seconds to linger on each result.")] = 1.5,
) -> None:
    """Play in the terminal, one or more people against agents."""
    from guesszoo.errors import InputError
    from guesszoo.options import number
    from guesszoo.registry import known_game
    from guesszoo_cli.games import SCREENS, screen_of
    from guesszoo_cli.play.seating import seat_players
    from guesszoo_cli.play.session import read_clock
    from guesszoo_cli.play.terminal import Terminal

    game = known_game(game.lower().replace("-", "_"))
    screen = screen_of(game)
    given = {"questions": questions, "deck": deck, "hand_size": hand_size, "seconds": seconds}
    options = {key: value for key, value in given.items() if value is not None}
    for key in options:
        if key not in screen.flags:
            others = " and ".join(other for other, its in SCREENS.items() if its and key in its.flags)
            raise InputError(f"--{key.replace('_', '-')} is for {others}, not {game}")
    clock, pause = read_clock(str(options.pop("seconds", 2))), number("--pause", pause, 0, 60)
    try:
        session, notes = seat_players(game, name or [], people, against or [], players, seed, options)
        terminal = Terminal(pause, notes)
        with terminal.held():
            screen.play_at_terminal(terminal, session, clock)
    except KeyboardInterrupt:
        print("You left the game.", file=sys.stderr)
        raise typer.Exit(130) from None
    except EOFError:
        print("The input ended before the game did.", file=sys.stderr)
        raise typer.Exit(1) from None
