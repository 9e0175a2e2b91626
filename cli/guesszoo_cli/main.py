"""The `guesszoo` command. Commands import what they need when they run, so that `--help` is quick."""

import importlib
import sys

import typer

# Each is the function of that name in the module of that name under `commands`.
COMMANDS = (
    "demo",
    "train",
    "evaluate",
    "tournament",
    "sweep",
    "exploit",
    "humans",
    "play",
    "replay",
    "scores",
    "check",
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False, rich_markup_mode=None)


@app.callback()
def guesszoo() -> None:
    """Train, evaluate and play agents in two guessing games: records and wild_guess."""


for _name in COMMANDS:
    app.command(_name)(getattr(importlib.import_module(f"guesszoo_cli.commands.{_name}"), _name))


def main() -> None:
    # As with `python -m`, but last: "python:module:factory" finds a module in the current folder.
    sys.path.append("")
    try:
        app()
    except (ValueError, ImportError, OSError) as error:
        from guesszoo.errors import InputError, MissingExtraError
        from guesszoo.messages import plain

        if not isinstance(error, InputError | MissingExtraError | OSError):
            raise
        print("guesszoo:", "\n".join(map(plain, str(error).splitlines())), file=sys.stderr)
        sys.exit(2)
