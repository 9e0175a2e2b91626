"""`guesszoo replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json


def replay(
    file: Annotated[Path, Argument(help="A record, or a tournament's folder or games.csv.")],
    game: Annotated[int | None, Option("--game", "--row", help="The number in games.csv's first column.")] = None,
    save: Annotated[Path | None, Option(metavar="OUT", help="Write the game's record.")] = None,
    gif: Annotated[Path | None, Option(metavar="OUT", help="Write the game as an animated GIF.")] = None,
    html: Annotated[Path | None, Option(metavar="OUT", help="Write the game as one web page.")] = None,
    spectator: Annotated[bool, Option("--spectator", help="Show what is hidden from the players too.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the last snapshot as one JSON document.")] = False,
) -> None:
    """Play a recorded game again, move by move. Where the endgame can be solved, the losing move is marked."""
    from guesszoo import replay as records
    from guesszoo.errors import InputError, require
    from guesszoo.files.atomic import write_atomic
    from guesszoo.files.outputs import check_outputs, output_file
    from guesszoo.messages import plain
    from guesszoo_evaluation.grading import losing_move
    from guesszoo_evaluation.pages.replay import replay_page

    if file.is_dir() or file.suffix.lower() == ".csv":
        if game is None:
            raise InputError("say which game with --game N, the number in the first column of games.csv")
        from guesszoo_evaluation.pages.tournament import annotated_record

        record = annotated_record(file, game)
    elif game is not None:
        raise InputError(f"--game picks a row of a tournament's games.csv, which {plain(file)} is not")
    else:
        record = records.load_record(file)
    check_outputs({"record": save, "GIF": gif, "page": html}, others=[file] if file.is_file() else [])
    outputs = [out for out in (save, gif, html) if out]
    if html:
        with output_file(html, "page"):
            write_atomic(html, replay_page(record))
    if save:
        records.save_record(save, record)
    if gif:
        save_gif = require("guesszoo.pictures.gif", "render").save_gif
        save_gif(record.game, records.snapshots(record), gif, spectator, names=record.players)
    if as_json:
        lost = losing_move(record)
        print_json({**list(records.snapshots(record))[-1], "losing_move": lost and vars(lost)})
    elif outputs:
        print("Wrote", " and ".join(map(plain, outputs)))
    else:
        for seat, name in enumerate(record.players or ()):
            print(f"player_{seat} is {plain(name)}")
        lost = losing_move(record)
        for played, env in enumerate(records.replay(record, "ansi", spectator)):
            if not (env.game.simultaneous and env.snapshot()["to_move"]):  # a round shows only once all have written
                print(env.render(), end="\n\n")
            if lost and played == lost.step + 1:
                held = "a win" if lost.had_win else "a draw"
                print(f">>> The losing move: until this one, player_{lost.seat} could force {held}.", end="\n\n")
