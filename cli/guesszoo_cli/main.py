"""The `guesszoo` command. Commands import what they need when they run, so that `--help` is quick."""

import importlib
import io
import sys
import warnings
from typing import Annotated

import typer

from guesszoo_cli.flags import StrictCommand

# The modules under `commands`, in the order of `--help`. Each holds the function of its own name.
_MODULES = (
    "demo listing train evaluate scenarios benchmark positions grade tournament sweep exploit humans advice "
    "play serve replay decisions scores check"
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        from guesszoo import __version__

        print("guesszoo", __version__)
        raise typer.Exit


@app.callback()
def guesszoo(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train, evaluate and play agents in two guessing games: records and wild_guess."""


for _module in _MODULES.split():
    _function = getattr(importlib.import_module(f"guesszoo_cli.commands.{_module}"), _module)
    app.command("list" if _module == "listing" else _module, cls=StrictCommand)(_function)


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    from guesszoo.messages import plain

    print("guesszoo: warning:", plain(" ".join(str(message).split())), file=sys.stderr)


def main() -> None:
    # As with `python -m`, but last: "python:module:factory" finds a module in the current folder.
    sys.path.append("")
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot encode most of Unicode
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app()
    except MemoryError as error:
        print(f"guesszoo: out of memory; ask for smaller sizes. {error}".rstrip(), file=sys.stderr)
        sys.exit(2)
    except (ValueError, ImportError, OSError) as error:
        from guesszoo.errors import InputError, MissingExtraError
        from guesszoo.messages import plain

        if not isinstance(error, InputError | MissingExtraError | OSError):
            raise
        print("guesszoo:", "\n".join(map(plain, str(error).splitlines())), file=sys.stderr)
        sys.exit(2)
