"""Finds the function or class that a config names as `python:module:name`."""

import importlib
import re
import sys
from collections.abc import Iterable
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.sources import watch_files
from guesszoo.installing import checkout
from guesszoo.messages import plain, quoted

_NAME = re.compile(r"python:(\w+(?:\.\w+)*):(\w+)")


def split_own(name: str, key: str, shipped: Iterable[str] = ()) -> tuple[str, str]:
    """The module and the name in it. Nothing is imported."""
    if not (found := _NAME.fullmatch(name)):
        others = "".join(f", or give {each!r}" for each in shipped)
        raise InputError(f"name your own {key} as python:module:name{others}; got {quoted(name)}")
    return found[1], found[2]


def import_own(name: str, key: str) -> Any:
    module, attribute = split_own(name, key)
    advice = "is its folder on PYTHONPATH?"
    if module.startswith("recipes."):
        advice = "the recipes are not installed with guesszoo, so train in a checkout of its repository"
        if (root := checkout()) and str(root) not in sys.path:
            sys.path.append(str(root))
    watch_files()  # so that the data files which the code reads count among the run's inputs
    try:
        found = getattr(importlib.import_module(module), attribute, None)
    except ModuleNotFoundError as error:
        raise InputError(f"{key} {quoted(name)}: {plain(error)}; {advice}") from None
    if not callable(found):
        raise InputError(f"{key} {quoted(name)}: the module {module} has no function or class {attribute!r}")
    return found
