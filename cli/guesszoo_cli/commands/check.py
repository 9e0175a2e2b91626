"""`guesszoo check`."""

from typing import Annotated

import typer


def check(
    file: Annotated[str, typer.Argument(help="A question bank, a deck, a config or a preset's name.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print all that was read as JSON.")] = False,
) -> None:
    """Show how a question bank, deck or config is read."""
    import json

    from guesszoo_cli.checking import check_file
    from guesszoo_cli.printing import plain_console

    reading = check_file(file)
    if as_json:
        print(json.dumps({"kind": reading.kind, "notes": reading.notes, **reading.contents}))
        return
    plain_console().out(*reading.shown, *(f"Note: {note}" for note in reading.notes), sep="\n")
