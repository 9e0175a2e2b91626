"""What can be told from the name of an `llm` agent, without building it."""

import json
import os
from typing import Any, TypeVar

from guesszoo.games import prompts_of
from guesszoo_baselines.factory import split_name

# How replies are fetched and paid for, which changes none of them.
_HANDLING = ("budget", "cache", "concurrency", "key_variable", "patience", "timeout")
_Name = TypeVar("_Name")


def is_llm(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and split_name(name)[0] == "llm"


def short_name(name: str) -> str:
    """The model's name, for a label; any other agent's name as it is."""
    return str(split_name(name)[1].get("model", "llm")).rpartition("/")[2] if is_llm(name) else name


def identity(name: str) -> str:
    """A name without the arguments that may change when a run is resumed."""
    if not is_llm(name):
        return name
    return "llm:" + ",".join(f"{k}={v}" for k, v in sorted(split_name(name)[1].items()) if k not in _HANDLING)


def with_default(name: _Name, key: str, value: Any) -> _Name | str:
    """The name of an `llm` agent with this argument, unless it has its own; any other agent as it is."""
    arguments = split_name(str(name))[1] if is_llm(name) else {}
    if not arguments or key in arguments:
        return name
    is_word = isinstance(value, str) and value.isalpha()
    return f"{name},{key}={value if is_word else json.dumps(value, ensure_ascii=False)}"


def with_first_defaults(name: str, game: str) -> str:
    """For a name that release 0.2.0 stored: one that spells out what it meant there."""
    if not is_llm(name):
        return name
    wording = prompts_of(game)
    defaults = {"temperature": 0, "max_tokens": 1024, wording.option: next(iter(wording.styles)), "cache": True}
    if split_name(name)[1].get("temperature"):
        defaults["seed"] = True
    for key, value in defaults.items():
        name = with_default(name, key, value)
    return name


def as_begun(name: str, stored: str) -> str:
    """The name to resume with: today's, with what the `stored` one spelled out. Any other agent is the stored one."""
    if not is_llm(name):
        return stored
    for key, value in split_name(stored)[1].items():
        if key not in _HANDLING or key == "cache":
            name = with_default(name, key, value)
    return name
