"""What can be told from the name of an `llm` agent, without building it."""

import os

from guesszoo_baselines.factory import split_name

# How replies are fetched and paid for, which changes none of them.
_HANDLING = ("budget", "cache", "concurrency", "key_variable", "patience", "timeout")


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


def with_default(name: str | os.PathLike[str], key: str, value: str) -> str | os.PathLike[str]:
    """The name of an `llm` agent with this argument, unless it has its own; any other name as it is."""
    arguments = split_name(name)[1]
    return f"{name},{key}={value}" if is_llm(name) and arguments and key not in arguments else name
