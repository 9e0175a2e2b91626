"""Reads a user's file with the reader that the games and trainers use, and words the result."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.config import dump_config, find_config
from guesszoo.files.reading import Reading
from guesszoo.files.sources import module_file
from guesszoo.files.toml import read_toml
from guesszoo.games import CHECKERS
from guesszoo.messages import nearest, plain, quoted
from guesszoo.registry import game_class

_TOURNAMENT_KEYS = ("entrants", "deals", "max_lineups", "outside")
_CONFIG_MODULES = {
    "tournament": ("guesszoo_evaluation.tournaments.config", "guesszoo_evaluation.tournaments.plan"),
    "training": ("guesszoo_training.config", "guesszoo_training.trainer"),
}


def check_file(name: str) -> Reading:
    checkers, refusals = [*filter(None, CHECKERS.values())], []
    for checker in checkers:
        if not checker.keys and Path(name).suffix.lower() != ".toml":
            try:
                return checker.read(name)
            except InputError as error:
                refusals.append(error)
    if refusals and not _is_toml(name):
        raise refusals[0]
    try:
        path = find_config(name)
    except InputError:
        return _describe_config(name, tournament=False)  # which fails too, but knows where a former preset went
    if not (keys := list(read_toml(path))):
        raise InputError(f"{plain(name)}: the file is empty, or holds only comments")
    for checker in checkers:
        if "game" not in keys and _has_any(keys, checker.keys):
            return checker.read(str(path))
    return _describe_config(name, _has_any(keys, _TOURNAMENT_KEYS))


def _has_any(keys: Iterable[str], marks: tuple[str, ...]) -> bool:
    """Near spellings count, so that the reader which can name the slip gets the file."""
    return any(nearest(key, marks, 0.8) for key in keys)


def _is_toml(name: str) -> bool:
    """Whether a name that is no question bank may be a preset, or a TOML file with another ending."""
    try:
        return bool(read_toml(name))
    except InputError:
        return not Path(name).suffix and not Path(name).expanduser().exists()


def _describe_config(name: str, tournament: bool) -> Reading:
    """It goes through the very checks that `tournament` or `train` make, but for those that would run its code."""
    kind = "tournament" if tournament else "training"
    loading, checking = map(importlib.import_module, _CONFIG_MODULES[kind])
    config = loading.load_config(name)
    try:
        checking.check_config(config, run_code=False)
        config = config if tournament else config.pinned()
        checker = CHECKERS[config.game]
        notes = checker.notes(game_class(config.game)(**config.env)) if checker else []
        notes += map(_check_code, dict.fromkeys(_code_in(config.model_dump(mode="json"))))
    except InputError as error:
        raise InputError(f"{plain(name)}: {error}") from None
    lines = [f"# {name}: a {kind} config, with its defaults filled in", *dump_config(config).rstrip().split("\n")]
    return Reading(kind, {"config": config.model_dump(mode="json", by_alias=True)}, [*map(plain, lines)], notes)


def _code_in(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for item in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _code_in(item)
    elif isinstance(value, str) and value.startswith("python:"):
        yield value


def _check_code(name: str) -> str:
    """A note on a `python:` name, which is checked as far as that can be done without running it."""
    _, module, *rest = name.split(":")
    if not (module and rest and rest[0]) or module.startswith("."):
        raise InputError(f"name your own code as python:module:name; got {quoted(name, 200)}")
    absent = "" if module_file(module) else f"; the module {plain(module)} is not to be found here"
    return f"{plain(name)} is not checked, since that would run its code{absent}"
