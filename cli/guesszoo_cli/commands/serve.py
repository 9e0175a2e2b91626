"""`guesszoo serve`."""

import contextlib
import gc
import socket
from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 takes any that is free.")] = 8039,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in other devices on your network.")
    ] = "127.0.0.1",
    against: Annotated[
        list[str] | None,
        Option(
            metavar="AGENT",
            help="An agent for the empty seats. Repeat it for others.  [default: wary, or in Wild Guess pretrained]",
        ),
    ] = None,
    blind: Annotated[bool, Option("--blind", help="Tell nobody which seats are agents.")] = False,
    save: Annotated[Path, Option(metavar="DIR", help="Where finished games are saved.")] = Path("runs/games"),
    link: Annotated[
        str | None, Option(metavar="URL", help="The address that visitors use, behind a proxy or a tunnel.")
    ] = None,
    questions: Annotated[Path | None, Option(help="Records: your own question bank.")] = None,
    deck: Annotated[Path | None, Option(help="Wild Guess: your own deck.")] = None,
    hand_size: Annotated[int | None, Option(help="Wild Guess: cards dealt to each player.  [default: 15]")] = None,
    seconds: Annotated[str, Option(metavar="N|off", help="Wild Guess: seconds for a call; 0 or off for none.")] = "2",
    pause: Annotated[float, Option(help="Seconds to linger on a call. Other pauses are multiples of it.")] = 1.8,
) -> None:
    """Open a table in the browser, where people play each other and the agents."""
    from guesszoo.errors import require
    from guesszoo.messages import plain
    from guesszoo.options import number
    from guesszoo.registry import game_title
    from guesszoo_cli.play.browser.house import House
    from guesszoo_cli.play.session import read_clock
    from guesszoo_evaluation.pages.replay import agent_label

    web = require("guesszoo_cli.play.browser.server", "serve")
    given = {"questions": questions, "deck": deck, "hand_size": hand_size}
    options = {key: value for key, value in given.items() if value is not None}
    link, clock, pause = link and web.read_link(link), read_clock(seconds), number("--pause", pause, 0, 60)
    with web.listen_on(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        print("Getting the agents ready; the first time, this takes a minute.", flush=True)
        house = House(save.expanduser(), against or [], options, blind=blind, seconds=clock, pause=pause)
        house.warm_up()
        gc.freeze()  # or each full collection would search all that is loaded, and hold up the tables meanwhile
        addresses, machine = [*filter(None, [link]), *web.addresses(listener)], socket.gethostname()
        site = web.Site(house, addresses[0], [host, machine, f"{machine}.local"])
        for game, sizes in house.opponents.items():
            names = dict.fromkeys(agent_label(name) for its in sizes.values() for name in its)
            print(f"{game_title(game)}: against {', '.join(names)}")
        print(f"Finished games are saved in {plain(save)}. Ctrl-C closes the table.")
        print("Open", " or ".join(addresses), flush=True)
        web.make_server(site).run([listener])
