"""All the mistakes in a file at once, so that one more run is enough to find none."""

from collections.abc import Sequence

from guesszoo.errors import InputError

_SHOWN = 5


def refuse_mistakes(mistakes: Sequence[str], start: str = "") -> None:
    """If there are any, raise an error that lists the first few after `start`, and counts them all."""
    if mistakes:
        count = f" | {len(mistakes):,} mistakes in all" if len(mistakes) > 1 else ""
        raise InputError(start + " | ".join(mistakes[:_SHOWN]) + count)
