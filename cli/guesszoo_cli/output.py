"""What the commands share in reading options and printing results."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from typer import Exit


def read_settings(settings: Sequence[str] | None) -> dict[str, Any]:
    """Env options from `--set KEY=VALUE`, where a key may begin with `env.` as it does in a config."""
    from guesszoo.files.config import apply_override

    options: dict[str, Any] = {}
    for setting in settings or ():
        apply_override(options, setting.removeprefix("env."))
    return options


@contextlib.contextmanager
def stdout_kept_clean() -> Iterator[None]:
    """Send whatever users' agents print to standard error, so that standard output holds the result alone."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


@contextlib.contextmanager
def resumable(marker: Path) -> Iterator[None]:
    """At Ctrl-C, say how to go on, if the work has got as far as writing this file into its folder."""
    from guesszoo.messages import plain

    try:
        yield
    except KeyboardInterrupt:
        if marker.exists():
            print(f"Stopped. Add --resume to go on with {plain(marker.parent)}", file=sys.stderr)
        raise Exit(130) from None


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))
