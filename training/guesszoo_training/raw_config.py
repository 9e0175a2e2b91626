"""Steps on a training config while it is still plain data, and so may hold anything."""

from collections.abc import Callable, Mapping
from typing import Any

Data = dict[str, Any]

_WHOLE = ("opponents",)  # its keys are names, so one config's list must not be mixed with another's


def section(data: Mapping[str, Any], key: str) -> Data:
    """One that is no table counts as empty here, and is refused when the config is checked."""
    return found if isinstance(found := data.get(key), dict) else {}


def scenario_entries(data: Mapping[str, Any]) -> list[Data]:
    """Those that are tables, and not just names."""
    entries = data.get("scenarios")
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> Data:
    """`above`, with what it leaves unsaid taken from `below`."""
    result = {**below, **above}
    for key, value in above.items():
        if isinstance(value, dict) and key not in _WHOLE:
            result[key] = merged(section(below, key), value)
    return result


def difference(data: Mapping[str, Any], base: Mapping[str, Any]) -> Data:
    """What `data` says that `base` does not."""
    result = {key: value for key, value in data.items() if value != base.get(key)}
    for key, value in result.items():
        if isinstance(value, dict) and key not in _WHOLE:
            result[key] = difference(value, section(base, key))
    return result


def with_env_defaults(data: Mapping[str, Any], defaults: Mapping[str, Any]) -> Data:
    """A copy whose `[env]` spells these out."""
    options = {key: value for key, value in defaults.items() if value is not None}
    if data.get("scenarios"):
        options.pop("num_players", None)  # it would resize them
    return merged({"env": options}, data)


def with_agents_renamed(data: Mapping[str, Any], rename: Callable[[str], str]) -> Data:
    """A copy in which `rename` has seen the name of every agent."""
    result = dict(data)
    for key in ("opponents", "rivals", "against", "init"):
        if key in data:
            result[key] = _renamed(data[key], rename)
    if evaluation := section(data, "evaluation"):
        result["evaluation"] = with_agents_renamed(evaluation, rename)
    if scenario_entries(data):
        result["scenarios"] = [
            with_agents_renamed(entry, rename) if isinstance(entry, dict) else entry for entry in data["scenarios"]
        ]
    return result


def _renamed(names: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(names, list):
        return [_renamed(name, rename) for name in names]
    if isinstance(names, dict):
        weights: Data = {}
        for name, weight in names.items():
            new = rename(name)
            weights[new] = weights[new] + weight if new in weights else weight
        return weights
    return rename(names) if isinstance(names, str) else names
