"""`guesszoo scores`."""

from typing import Annotated

import typer


def scores(
    top: Annotated[int, typer.Option(min=1, help="Entries to show in each section.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print every entry as JSON.")] = False,
) -> None:
    """Show the eternal high score list of Records."""
    import json

    from guesszoo.messages import plain
    from guesszoo_cli.highscores import FIRST_BANK, NEWEST_BANK, PLAYER_COUNTS, read_scores, scores_path, show_section
    from guesszoo_cli.printing import plain_console

    entries = read_scores()
    if as_json:
        print(json.dumps({"file": str(scores_path()), "scores": [entry._asdict() for entry in entries]}, indent=2))
        return
    console = plain_console()
    titles = {NEWEST_BANK: "The eternal high score list of Records", FIRST_BANK: "With the first question bank"}
    for bank in dict.fromkeys([NEWEST_BANK, *sorted(entry.bank for entry in entries)]):
        title = titles.get(bank, f"With the questions of {plain(bank)}")
        console.print(title, style="bold underline")
        for players in PLAYER_COUNTS:
            section = [entry for entry in entries if (entry.bank, entry.players) == (bank, players)]
            for part in show_section(players, section, top) if section or bank == NEWEST_BANK else ():
                console.print(part)
        console.print()
    console.print(f"Kept in {plain(scores_path())}", style="dim", soft_wrap=True)
