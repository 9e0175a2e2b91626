"""Configs: given as a dict, a path or a preset's name, changed by `--set`, and checked key by key."""

import os
import tomllib
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from pydantic_core import ErrorDetails

from guesszoo.errors import InputError
from guesszoo.files.toml import MAX_DEPTH, checked_copy, read_toml
from guesszoo.installing import checkout
from guesszoo.messages import nearest, plain, quoted

VERSION = 1
_SHOWN = 5  # mistakes in one message

Model = TypeVar("Model", bound=BaseModel)
ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | BaseModel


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


def presets() -> dict[str, str]:
    """Each preset's name, with the comment in its first line, which says what it is."""
    texts = {name: (_preset_folder() / f"{name}.toml").read_text("utf-8") for name in preset_names()}
    return {name: text.partition("\n")[0].removeprefix("# ") for name, text in texts.items()}


def find_config(name_or_path: str | os.PathLike[str]) -> Path:
    """The file at that path or, failing that, the preset of that name."""
    text, names = os.fspath(name_or_path), preset_names()
    try:
        path = Path(text).expanduser()
        if path.is_file():
            return path
    except (OSError, RuntimeError):
        raise InputError(f"{quoted(text, 200)} cannot be opened as a config file") from None
    if text.removesuffix(".toml") in names:
        return _preset_folder() / f"{text.removesuffix('.toml')}.toml"
    if path.is_dir():
        raise InputError(f"{quoted(text, 200)} is a folder, not a config file")
    close = nearest(path.stem, names)
    hint = f"; did you mean {close}?" if close else "."
    raise InputError(f"{plain(text)}: no such file or preset{hint} The presets are: {', '.join(names)}")


def config_name(config: ConfigSource) -> str:
    """What messages call a config."""
    return plain(os.fspath(config)) if isinstance(config, str | os.PathLike) else "the config"


def config_folder(config: ConfigSource) -> Path:
    """The folder that a config's relative paths may start from: its file's, or else the current one."""
    return find_config(config).parent if isinstance(config, str | os.PathLike) else Path()


def read_config(config: ConfigSource, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """A fresh copy of a config's contents after the overrides, each `KEY=VALUE` with a dotted key. Not yet checked."""
    if isinstance(config, BaseModel):
        config = config.model_dump(by_alias=True, exclude_unset=True)
    if isinstance(config, Mapping):
        data: dict[str, Any] = checked_copy(config, "the config")
    elif isinstance(config, str | os.PathLike):
        data = read_toml(find_config(config))
    else:
        raise InputError(f"a config is a dict, the path of a TOML file or a preset's name; got {quoted(config)}")
    if isinstance(overrides, str | Mapping) or not all(isinstance(override, str) for override in overrides):
        raise InputError(f'overrides must be a list such as ["env.num_players=3"]; got {quoted(overrides)}')
    for override in overrides:
        apply_override(data, override)
    return data


def apply_override(data: dict[str, Any], override: str) -> None:
    """Set `a.b=VALUE` in place. A number in the key picks an item of a list, counting from 0."""
    key, equals, value = override.partition("=")
    parts, name = [part.strip() for part in key.split(".")], f"--set {quoted(override)}"
    if not equals or not all(parts):
        raise InputError(f"{name}: write KEY=VALUE, such as env.num_players=3")
    if len(parts) > MAX_DEPTH:
        raise InputError(f"{name}: the key is nested too deeply; the limit is {MAX_DEPTH} parts")
    holder: Any = data
    for depth, part in enumerate(parts):
        slot: str | int = part
        above = plain(".".join(parts[:depth]))
        if isinstance(holder, list):
            if part not in map(str, range(len(holder))):
                raise InputError(f"{name}: {above} is a list of {len(holder)}; name an item by its number, from 0")
            slot = int(part)
        elif isinstance(holder, dict):
            holder.setdefault(part, {})
        else:
            raise InputError(f"{name}: {above} is a value, not a section")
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
        ((value,),) = tomllib.loads(f"value = [{text}]").values()
    except (ValueError, RecursionError):
        if text.startswith(("[", "{")):
            raise InputError(
                f"{quoted(text)} is not a TOML list or table; text inside needs quotes, which the shell must "
                """keep: 'KEY=["a", "b"]'"""
            ) from None
        return text
    if isinstance(value, str | int | float | list | dict):
        return checked_copy(value, "the setting", (text,))
    return text  # a date


def validate(model: type[Model], data: Mapping[str, Any], where: str | Path) -> Model:
    """`data` as a `model`, or an error that names `where` and each wrong key."""
    try:
        result = model.model_validate(data)
    except ValidationError as error:
        # A newer file's other keys mean nothing to us, and a misspelt key explains a missing one.
        errors = [each for each in error.errors() if each["loc"] == ("version",)] or error.errors()
        errors.sort(key=lambda each: each["type"] != "extra_forbidden")
        problems = [_explain(model, data, each) for each in errors[:_SHOWN]]
        problems += [f"{len(errors):,} mistakes in all"] if len(errors) > _SHOWN else []
    else:
        problems = [f"{key}: must be a number, not true or false" for key in _booleans_as_numbers(data, result)]
    if problems:
        raise InputError(f"{plain(where)}: " + "\n  ".join(map(plain, dict.fromkeys(problems))))
    return result


def _booleans_as_numbers(given: Any, read: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """The keys at which pydantic has taken true or false for 1 or 0."""
    if isinstance(given, bool) and type(read) in (int, float):
        yield ".".join(path)
    elif isinstance(given, Mapping) and isinstance(read, Mapping | BaseModel):
        values = dict(read)
        for key, value in given.items():
            yield from _booleans_as_numbers(value, values.get(key), (*path, str(key)))
    elif isinstance(given, list) and isinstance(read, list | tuple):
        yield from _booleans_as_numbers(dict(enumerate(given)), dict(enumerate(read)), path)


def _explain(model: type[BaseModel], data: Any, error: ErrorDetails) -> str:
    """pydantic's own message, after the key as the user wrote it."""
    path = []
    for part in error["loc"]:  # it also names the members of unions, which are no keys
        if part in (range(len(data)) if isinstance(data, list) else data if isinstance(data, Mapping) else ()):
            path.append(str(part)[:80])
            data = data[part]
    key = ".".join(path)
    if error["type"] == "missing":
        return f"{'.'.join([*path, str(error['loc'][-1])])} is missing"
    if error["type"] == "extra_forbidden":
        return f"unknown key {key}{_suggest(model, path)}"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] != "value_error" and not isinstance(data, Mapping):
        message += f", not {quoted(data)}"
    return f"{key}: {message}" if key else message


def _keys(annotation: Any, section: str = "") -> Iterator[tuple[str, str]]:
    """Every key below a type, as its section and its name."""
    if typing.get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield section, field.alias or name
            yield from _keys(field.annotation, f"{section}{field.alias or name}.")
    for argument in typing.get_args(annotation):
        yield from _keys(argument, section)


def _suggest(model: type[BaseModel], path: Sequence[str]) -> str:
    """The key that was probably meant, in the same section or in another."""
    *above, word = path
    here = "".join(f"{part}." for part in above if not part.isdigit())
    beside = {name: ".".join([*above, name]) for section, name in _keys(model) if section == here}
    elsewhere = {name: section + name for section, name in reversed(list(_keys(model))) if section != here}
    for keys, cutoff in ((elsewhere, 1.0), (beside, 0.6), (elsewhere, 0.7)):
        if (close := nearest(word, keys, cutoff)) and keys[close] != ".".join(path):
            return f"; did you mean {keys[close]}?"
    return f"; the keys here are {', '.join(beside)}" if beside else ""


def dump_config(model: BaseModel) -> str:
    """TOML that reads back as `model`. TOML has no None, so such keys are left out."""
    return tomli_w.dumps(_without_none(model.model_dump(mode="json", by_alias=True)))


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value
