"""Checks for options. Each refusal names what is allowed."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.messages import nearest


def suggest(name: object, known: Collection[str]) -> str:
    """A hint at the nearest right spelling, or nothing."""
    meant = nearest(str(name), known)
    return f" (did you mean {meant!r}?)" if meant else ""


def with_defaults(kind: str, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in defaults:
            raise InputError(f"unknown {kind} {name!r}{suggest(name, defaults)}; allowed: {', '.join(defaults)}")
    return {**defaults, **given}


def choice(name: str, value: Any, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}")
    return value


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}; got {value!r}")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    real = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    if not real or not low <= value <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def listed(name: str, value: Any, length: int | None = None) -> list[Any]:
    """A list, of one entry a seat if `length` is given."""
    if not is_list(value):
        raise InputError(f"{name} must be a list; got {value!r}")
    if length is not None and len(value) != length:
        raise InputError(f"{name} must have one entry for each of the {length} seats; got {len(value)}")
    return list(value)


def per_seat(name: str, value: Any, num_players: int) -> list[Any]:
    """One value for all seats, or a list with one per seat, as a list."""
    return listed(name, value, num_players) if is_list(value) else [value] * num_players
