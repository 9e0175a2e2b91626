"""The user's files that decide a run, a sweep or a tournament."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from guesszoo.files.changes import fingerprint
from guesszoo.files.sources import existing_file, find_sources, script_part
from guesszoo.registry import game_class
from guesszoo_baselines.factory import BOTS, split_name
from guesszoo_baselines.networks.checkpoint import FILE_NAME


def fingerprints(
    game: str, options: Mapping[str, Any], names: Iterable[str | os.PathLike[str]] = (), settings: Any = None
) -> dict[str, str]:
    """The hash of each file, under the name that an error should give it. None of the user's code is run.

    `options` are the env's. `names` are of agents, or of other `python:module:name` code such as a network.
    `settings` are whatever that code is given, in which any text may name a file.
    """
    setting = game_class(game)
    files = dict(_code(setting.__module__, setting.__name__, {}))
    for key in setting.file_options:
        if isinstance(path := options.get(key), str | os.PathLike):
            files[f"{key} {os.fspath(path)}"] = Path(path)
    for name in dict.fromkeys(names):
        head, arguments = split_name(name)
        if head.startswith("python:"):
            module, _, attribute = head.removeprefix("python:").partition(":")
            files.update(_code(module, attribute, {**arguments, "": settings}))
        elif head not in BOTS[game] and head.partition(":")[0] not in ("pretrained", "llm", ""):
            place = Path(head).expanduser()
            found = [place / FILE_NAME, *sorted(place.glob("*.onnx"))] if place.is_dir() else [place]
            files.update({file.as_posix(): file for file in found if file.is_file()})
    return {name: file if isinstance(file, str) else fingerprint(file) for name, file in files.items()}


def _code(module: str, attribute: str, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Path | str]]:
    """Files to hash, or for a part of the running script its hash."""
    part = script_part(attribute) if module == "__main__" else None
    if part and part.body:
        yield f"{attribute} in the running script", hashlib.sha256(ast.unparse(part).encode()).hexdigest()
    sources = find_sources(module, part)
    yield from ((f"the module {name} ({file.name})", file) for name, file in sources.modules.items())
    yield from sources.data.items()
    yield from _named_files(arguments, sources.written)


def _named_files(value: Any, written: set[str]) -> Iterator[tuple[str, Path]]:
    if isinstance(value, Mapping):
        value = [item for key, item in value.items() if key not in written]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _named_files(item, written)
    elif isinstance(value, str) and (file := existing_file(value)):
        yield value, file
