"""Configs: found by path or preset name, changed by `--set`, and checked key by key."""

import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from pydantic_core import ErrorDetails

from guesszoo.errors import InputError
from guesszoo.files.toml import MAX_DEPTH, parse_toml, read_toml, refuse_oversized
from guesszoo.installing import checkout
from guesszoo.messages import nearest, plain, quoted

VERSION = 1
_SHOWN = 5  # mistakes in one message
_COUNTED = 300  # finding the nearest key for each takes time

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    """A section of a config: it cannot be changed, and an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Config(Settings):
    """The top level of a config file."""

    version: int = VERSION

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(
                f"written for a newer guesszoo (config version {version}; this one reads up to "
                f"version {VERSION}). Upgrade guesszoo"
            )
        if version < 1:
            raise ValueError("versions start at 1")
        return version


def _preset_folder() -> Path:
    root = checkout()
    return root / "configs" if root else Path(__file__).resolve().parents[1] / "presets"


def preset_names() -> list[str]:
    """The names of the configs that ship with guesszoo."""
    return sorted(file.stem for file in _preset_folder().glob("*.toml"))


def find_config(name_or_path: str | Path) -> Path:
    """The file at that path or, failing that, the preset of that name."""
    text, names = str(name_or_path), preset_names()
    try:
        path = Path(name_or_path).expanduser()
        if path.is_file():
            return path
        folder = path.is_dir()
    except (OSError, RuntimeError):
        raise InputError(f"{quoted(text, 200)} cannot be opened as a config file") from None
    if text.removesuffix(".toml") in names:
        return _preset_folder() / f"{text.removesuffix('.toml')}.toml"
    if folder:
        raise InputError(f"{quoted(text, 200)} is a folder, not a config file")
    close = nearest(path.stem, names)
    hint = f"; did you mean {close}?" if close else "."
    raise InputError(f"{plain(text)}: no such file or preset{hint} The presets are: {', '.join(names)}")


def read_config(name_or_path: str | Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """A config's contents after the overrides, each `KEY=VALUE` with a dotted key. Not yet validated."""
    data = read_toml(find_config(name_or_path))
    for override in overrides:
        apply_override(data, override)
    return data


def apply_override(data: dict[str, Any], override: str) -> None:
    """Set `a.b=VALUE` in place. A number in the key picks an item of a list, counting from 0."""
    key, equals, value = override.partition("=")
    parts = [part.strip() for part in key.split(".")]
    if not equals or not all(parts):
        raise InputError(f"--set {quoted(override)}: write KEY=VALUE, such as env.num_players=3")
    if len(parts) > MAX_DEPTH:
        raise InputError(f"--set {quoted(override)}: the key is nested too deeply; the limit is {MAX_DEPTH} parts")
    holder: Any = data
    for depth, part in enumerate(parts):
        slot: str | int = part
        above = plain(".".join(parts[:depth]))
        if isinstance(holder, list):
            if part not in map(str, range(len(holder))):
                raise InputError(
                    f"--set {quoted(override)}: {above} is a list of {len(holder)}; name an item by its number, from 0"
                )
            slot = int(part)
        elif isinstance(holder, dict):
            holder.setdefault(part, {})
        else:
            raise InputError(f"--set {quoted(override)}: {above} is a value, not a section")
        if depth == len(parts) - 1:
            holder[slot] = parse_value(value)
        holder = holder[slot]


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that names need no quotes in a shell."""
    text = text.strip()
    if text.lower() in ("true", "false"):  # Python's "False" would otherwise be a string, and so true
        return text.lower() == "true"
    try:
        # Inside a list, so that "7#b" is not cut short at a comment.
        document = parse_toml(f"value = [{text}]", f"the value {quoted(text)}")
    except InputError:
        if text.startswith(("[", "{", '"')):
            raise
        document = {}
    except (ValueError, RecursionError):
        document = {}
    if list(document) == ["value"] and len(document["value"]) == 1:
        value = document["value"][0]
        if isinstance(value, str | int | float | list | dict):  # a date stays text
            return value
    if text.startswith(("[", "{")):
        raise InputError(
            f"{quoted(text)} is not a TOML list or table; text inside needs quotes, which the shell must "
            """keep: 'KEY=["a", "b"]'"""
        )
    return text


def validate(model: type[Model], data: Mapping[str, Any], where: str | Path) -> Model:
    """`data` as a `model`, or an error that names `where` and each wrong key."""
    refuse_oversized(data, plain(where))
    try:
        result = model.model_validate(data)
    except ValidationError as error:
        errors = error.errors()
        # A newer file's other keys mean nothing to us, and a misspelt key explains a missing one.
        errors = [each for each in errors if each["loc"] == ("version",)] or errors
        errors.sort(key=lambda each: each["type"] != "extra_forbidden")
        problems = list(dict.fromkeys(_explain(model, data, each) for each in errors[:_COUNTED]))
        cut = len(errors) > _COUNTED
    else:
        problems = [f"{key}: must be a number, not true or false" for key in _switches(data, result, ())]
        cut = False
        if not problems:
            return result
    more = [f"{'over ' * cut}{len(problems):,} mistakes in all"] if len(problems) > _SHOWN else []
    raise InputError(f"{plain(where)}: " + "\n  ".join(map(plain, problems[:_SHOWN] + more)))


def _switches(given: Any, read: Any, path: tuple[str, ...]) -> Iterator[str]:
    """The keys at which pydantic has taken true or false for a number."""
    if isinstance(given, bool) and type(read) in (int, float):
        yield ".".join(path)
    elif isinstance(given, Mapping) and isinstance(read, Mapping | BaseModel):
        values = dict(read)
        for key, value in given.items():
            yield from _switches(value, values.get(key), (*path, str(key)))
    elif isinstance(given, list) and isinstance(read, list | tuple):
        for index, (value, item) in enumerate(zip(given, read, strict=False)):
            yield from _switches(value, item, (*path, str(index)))


def _explain(model: type[BaseModel], data: Any, error: ErrorDetails) -> str:
    path: list[str | int] = []
    for part in error["loc"]:  # which also names the members of unions; only the data's own keys stay
        in_list = isinstance(data, list | tuple) and isinstance(part, int) and part < len(data)
        if in_list or (isinstance(data, Mapping) and part in data):
            path.append(part)
            data = data[part]
    if error["type"] == "missing":
        return f"{_dotted([*path, error['loc'][-1]])} is missing"
    if error["type"] == "extra_forbidden" and path:
        return f"unknown key {_dotted(path)}{_suggest(model, path)}"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ")
    if error["type"] in ("model_type", "dict_type"):
        message = "should be a section of keys"
    elif error["type"] in ("tuple_type", "list_type"):
        message = "should be a list in [brackets]"
    if error["type"] not in ("value_error", "assertion_error") and not isinstance(data, Mapping):
        message = f"{message.removeprefix('Input ')}, not {quoted(data)}"
    return f"{_dotted(path)}: {message}" if path else message


def _dotted(path: Sequence[str | int]) -> str:
    return ".".join(str(part)[:80] for part in path)


def _keys(annotation: Any, path: tuple[str, ...], seen: tuple[Any, ...]) -> Iterator[tuple[str, ...]]:
    """Every key below a type, with "*" for the names in a dict of sections."""
    if typing.get_origin(annotation) is None and isinstance(annotation, type):
        if issubclass(annotation, BaseModel) and annotation not in seen:
            for name, field in annotation.model_fields.items():
                key = (*path, field.alias or name)
                yield key
                yield from _keys(field.annotation, key, (*seen, annotation))
        return
    below = (*path, "*") if typing.get_origin(annotation) in (dict, Mapping) else path
    for argument in typing.get_args(annotation):
        yield from _keys(argument, below, seen)


def _suggest(model: type[BaseModel], path: Sequence[str | int]) -> str:
    *section, word = (part for part in path if isinstance(part, str))
    beside: dict[str, str] = {}
    elsewhere: dict[str, str] = {}
    for *parent, name in _keys(model, (), ()):
        here = len(parent) == len(section) and all(a in ("*", b) for a, b in zip(parent, section, strict=True))
        if not here:
            elsewhere.setdefault(name, _dotted([*parent, name]))
        elif name != word:
            beside[name] = _dotted([*path[:-1], name])
    for keys, cutoff in ((elsewhere, 1.0), (beside, 0.8), (elsewhere, 0.8), (beside, 0.6), (elsewhere, 0.7)):
        if close := nearest(word, keys, cutoff):
            return f"; did you mean {keys[close]}?"
    return f"; the keys here are {', '.join(beside)}" if beside else ""


def dump_config(model: BaseModel) -> str:
    """TOML that reads back as `model`. TOML has no None, so such keys are left out."""
    return tomli_w.dumps(_without_none(model.model_dump(mode="json", by_alias=True)))


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value
