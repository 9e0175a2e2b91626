"""Users' own agents: finding a factory by name, and giving it what it asks for."""

import importlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from guesszoo.errors import InputError
from guesszoo.game import Game

_ALWAYS = ("game", "num_players", "seed")  # `**kwargs` gets these; the others have to be asked for by name


def plays_batches(agent: Any) -> bool:
    return hasattr(agent, "reset_batch") and hasattr(agent, "act_batch")


def is_factory(given: Any) -> bool:
    """Whether this makes agents, rather than being one. An agent may be callable too, as a torch module is."""
    return isinstance(given, type) or (callable(given) and not (hasattr(given, "act") or hasattr(given, "act_batch")))


def title_of(given: Any) -> str:
    """What to call an agent, class or function that came without a name."""
    given = getattr(given, "func", given)  # of a `partial`
    return given.__name__ if inspect.isclass(given) or inspect.isroutine(given) else type(given).__name__


def check_agent(agent: Any, blame: str) -> None:
    members = ("needs",) if plays_batches(agent) else ("needs", "reset", "act")
    if missing := [member for member in members if not hasattr(agent, member)]:
        raise InputError(f"{blame} without {' or '.join(missing)}")


def find_factory(name: str) -> Callable[..., Any]:
    """What `python:module:factory` names."""
    parts = name.split(":")
    if len(parts) != 3 or not all(parts) or parts[1].startswith("."):
        raise InputError(f"name your own agent as python:module:factory; got {name!r}")
    try:
        module = importlib.import_module(parts[1])
    except ModuleNotFoundError as error:
        raise InputError(f"{name!r}: {error}; is its folder on PYTHONPATH?") from None
    factory: Callable[..., Any] | None = getattr(module, parts[2], None)
    if not callable(factory):
        raise InputError(f"{name!r}: the module {parts[1]} has no function or class {parts[2]!r}")
    return factory


def build_outside(
    factory: Callable[..., Any], name: str, setting: Game, seed: int | None, arguments: Mapping[str, Any]
) -> Any:
    """The layout is that of the view in the class's `needs`. Without those, a wrong guess costs a second build."""
    view = _needed_view(factory, setting, setting.unnamed_view())
    agent = factory(**(given := _fill(factory, name, setting, seed, view, arguments)))
    check_agent(agent, f"{name!r} made an agent")
    needed = _needed_view(agent, setting, setting.unnamed_view())
    if needed != view and "layout" in given.keys() - arguments.keys():
        return factory(**_fill(factory, name, setting, seed, needed, arguments))
    return agent


def _needed_view(holder: Any, setting: Game, default: str) -> str:
    needs = getattr(holder, "needs", None)
    view = needs.get(setting.view_option) if isinstance(needs, Mapping) else None
    return str(view) if view in setting.all_views else default


def _fill(
    factory: Callable[..., Any], name: str, setting: Game, seed: int | None, view: str, arguments: Mapping[str, Any]
) -> dict[str, Any]:
    offered = {
        "game": setting.name,
        "num_players": setting.num_players,
        "seed": seed,
        "options": {**setting.options, setting.view_option: view},
        "layout": dict(setting.layouts[view].slices),
    }
    try:
        signature = inspect.signature(factory)
    except ValueError:  # written in C
        return {key: offered[key] for key in _ALWAYS} | dict(arguments)
    takes_all = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    own = {
        key: each
        for key, each in signature.parameters.items()
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    asked = [key for key in _ALWAYS if takes_all or key in own]
    # With a default of its own, the word means something else to this factory.
    asked += [key for key in offered if key in own and any(own[key].default is no for no in (None, signature.empty))]
    given = {key: offered[key] for key in asked} | dict(arguments)
    try:
        signature.bind(**given)
    except TypeError as error:
        raise InputError(
            f"{name!r} cannot be built: {error}. A factory may ask for {', '.join(offered)}, and gets any other "
            "argument from its name, as in python:module:factory:key=value"
        ) from None
    return given
