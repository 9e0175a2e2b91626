"""Agents by name."""

import importlib
import inspect
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from guesszoo.errors import InputError
from guesszoo.game import Carried, Game
from guesszoo.options import suggest, with_defaults
from guesszoo.registry import game_class
from guesszoo_baselines.agent import Agent, BatchAgent
from guesszoo_baselines.facts import facts_of, with_facts
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.outside import build_outside, check_agent, find_factory, is_factory, title_of

# A name, a path, a class or function that makes agents, or an agent itself.
AgentLike = str | os.PathLike[str] | Callable[..., Any] | Agent | BatchAgent

PRETRAINED = Path(__file__).with_name("pretrained")
_A = TypeVar("_A")
_ARGUMENTS = re.compile(r":(?=[A-Za-z_]\w*(?:\.\w+)?=)")
# Quoted text, a bracket, or the comma or colon before the next `key=`.
_PUNCTUATION = re.compile(r"""  "(?:[^"\\]|\\.)*"  |  [][{}]  |  [,:]\s*(?=[A-Za-z_]\w*(?:\.\w+)?=)  """, re.VERBOSE)


def split_name(name: str | os.PathLike[str]) -> tuple[str, dict[str, Any]]:
    """`"median:factor=1.3"` as `("median", {"factor": 1.3})`. Values are TOML, or else plain text."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent is named by text or a path; got {name!r}")
    head, *rest = _ARGUMENTS.split(os.fspath(name), maxsplit=1)
    if not rest or Path(name).exists():
        return os.fspath(name), {}
    from guesszoo.files.config import parse_value  # here, since it is slow to import and most names need none

    arguments: dict[str, Any] = {}
    for pair in _pairs(rest[0]):
        key, value = pair.split("=", 1)
        if key in arguments:
            raise InputError(f"the agent {head!r} is given the argument {key} twice; give it once")
        arguments[key] = parse_value(value)
    return head, arguments


def _pairs(arguments: str) -> Iterator[str]:
    """Each `key=value`. Within quotes or brackets a comma belongs to the value."""
    start = depth = 0
    for mark in _PUNCTUATION.finditer(arguments):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if mark[0][0] in ",:" and depth <= 0:
            yield arguments[start : mark.start()]
            start = mark.end()
    yield arguments[start:]


def name_of(agent: AgentLike, game: str) -> str:
    """What a result calls an agent in any form, built or not."""
    return versioned_name(os.fspath(agent), game) if isinstance(agent, str | os.PathLike) else facts_of(agent).name


def is_built(agent: AgentLike) -> bool:
    """Whether this is an agent itself, rather than a name, a path or a factory."""
    return not (isinstance(agent, str | os.PathLike) or is_factory(agent))


def versioned_name(name: str, game: str) -> str:
    """The name that a result records: a bare `pretrained` is replaced by the network that it stands for today."""
    return _with_pretrained_as(ROSTERS[game].pretrained or "pretrained", name)


def as_first_released(name: str) -> str:
    """A name from a file of release 0.2.0 or earlier, when a bare `pretrained` meant `pretrained:v0`."""
    return _with_pretrained_as("pretrained:v0", name)


def _with_pretrained_as(network: str, name: str) -> str:
    bare = _ARGUMENTS.split(name, maxsplit=1)[0] == "pretrained"
    return network + name.removeprefix("pretrained") if bare else name


def make_agent(
    name: AgentLike,
    game: str,
    num_players: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> Any:
    """A bot, `"pretrained"`, `"llm"`, a run folder or checkpoint, or `"python:module:factory"`, for these options.

    Arguments follow a colon, as in `"median:factor=1.3"`. The agent's `needs` say what its seat must be given.
    A folder of runs gives the run that fits the table.
    A class or function may stand in for the name of a factory. An agent that is already built comes back as it is.
    """
    options = {key: value for key, value in options.items() if key not in ("render_mode", "spectator")}
    if num_players is not None:
        options["num_players"] = num_players
    setting = game_class(game)(**options)
    carried = {}
    if isinstance(name, str | os.PathLike):
        head, arguments = split_name(name)
        setting.admit([carried := carried_by(name)])
        agent = _build(head, setting, seed, {key: value for key, value in arguments.items() if "." not in key})
    elif callable(name) and is_factory(name):
        agent = build_outside(name, title_of(name), setting, seed, {})
    else:
        check_agent(name, f"an agent is a name, a path, a class, a function or an object; got a {title_of(name)}")
        return name
    # A user's factory may return the result of a `make_agent` of its own. It gets its name and knowledge from here.
    return carry(with_facts(agent, replace(facts_of(agent), name=name_of(name, game))), carried)


class _Granted(dict[str, Any]):
    """Marks what `carry` gave, so that an attribute of the same name counts for nothing."""


def carry(agent: _A, carried: Carried) -> _A:
    """The agent itself, which from now on carries exactly this."""
    if carried or carried_by(agent):
        try:
            object.__setattr__(agent, "_carried", _Granted(carried))
        except AttributeError:
            raise InputError(f"a {type(agent).__name__} has __slots__, so it cannot carry {dict(carried)}") from None
    return agent


def carried_by(agent: Any) -> dict[str, Any]:
    """The options that follow an agent, or its name, from seat to seat: the arguments with a dot in them.

    They are not among its `needs`, since an agent does not get to choose how much it knows.
    """
    if not isinstance(agent, str | os.PathLike):
        granted = getattr(agent, "_carried", None)
        return dict(granted) if isinstance(granted, _Granted) else {}
    carried: dict[str, Any] = {}
    for key, value in split_name(agent)[1].items():
        option, dot, part = key.partition(".")
        if dot:
            carried.setdefault(option, {})[part] = value
    return carried


def _build(head: str, setting: Game, seed: int | None, arguments: dict[str, Any]) -> Any:
    game = setting.name
    if head.startswith("python:"):
        return build_outside(find_factory(head), head, setting, seed, arguments)
    if head == "llm":
        from guesszoo_baselines.llm.agent import make_language_model

        return make_language_model(setting, seed, arguments)
    if head in ROSTERS[game].bots:
        return _call(find_bot(game, head), head, arguments, setting, seed)
    from guesszoo_baselines.networks.policy import Policy
    from guesszoo_baselines.networks.run_folders import run_for

    return _call(Policy, head, arguments, setting, seed, run_for(_find_checkpoint(head, setting), setting))


def find_bot(game: str, name: str) -> Callable[..., Any]:
    """The class of a bot in the game's roster."""
    if callable(bot := ROSTERS[game].bots[name]):
        return bot
    module, _, attribute = bot.partition(":")
    found: Callable[..., Any] = getattr(importlib.import_module(f"guesszoo_baselines.{game}.{module}"), attribute)
    return found


def _call(build: Callable[..., Any], name: str, arguments: dict[str, Any], *given: Any) -> Any:
    parameters = inspect.signature(build).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    if arguments and not defaults:
        raise InputError(f"the agent {name!r} takes no arguments; got {', '.join(arguments)}")
    return build(*given, **with_defaults(f"argument of {name!r}:", arguments, defaults))


def shipped_networks(game: str) -> dict[str, dict[int, Path]]:
    """The files of a game's pretrained networks, by versioned name and number of players."""
    found: dict[str, dict[int, Path]] = {}
    for players in game_class(game).player_counts:
        for prefix in (f"{game}_{players}_", f"{game}_any_"):
            for path in sorted(PRETRAINED.glob(f"{prefix}*.safetensors")):
                found.setdefault("pretrained:" + path.stem.removeprefix(prefix), {})[players] = path
    return found


def _find_checkpoint(name: str, setting: Game) -> Path:
    name = versioned_name(name, setting.name)
    kind, _, variant = name.partition(":")
    if kind == "pretrained":
        players = setting.num_players
        shipped = {each: files[players] for each, files in shipped_networks(setting.name).items() if players in files}
        if name not in shipped:
            raise InputError(
                f"there is no pretrained agent {variant!r} for {setting.name} with {players} players; "
                f"there are: {', '.join(shipped) or 'none'}"
            )
        return shipped[name]
    if name and Path(name).exists():
        return Path(name)
    known = [*ROSTERS[setting.name].bots, "pretrained", "llm"]
    raise InputError(
        f"no agent {name!r} for {setting.name}{suggest(kind, known)}: name one of {', '.join(known)}, "
        "a run folder or checkpoint that exists, or python:module:factory"
    )
