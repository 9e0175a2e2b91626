"""What the commands share in reading options and printing results."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any


def read_settings(settings: Sequence[str] | None) -> dict[str, Any]:
    """`--set KEY=VALUE` options as a dict."""
    from guesszoo.files.config import apply_override

    options: dict[str, Any] = {}
    for setting in settings or ():
        apply_override(options, setting)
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


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def show_rate(rate: float, interval: Sequence[float]) -> str:
    return f"{rate:.1%} (95% interval {interval[0]:.1%} to {interval[1]:.1%})"
