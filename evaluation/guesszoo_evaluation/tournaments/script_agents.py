"""Entrants from a script or notebook, which another process cannot import and so has to be sent.

They go to the workers in memory. They are never saved, so opening a tournament's folder runs no code.
"""

import contextlib
import os
import pickle
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import cloudpickle

from guesszoo.errors import InputError
from guesszoo.messages import plain, quoted
from guesszoo.registry import game_class
from guesszoo_baselines.factory import carried_by, split_name
from guesszoo_baselines.outside import build_outside, check_agent, find_factory, is_factory, title_of
from guesszoo_evaluation.inputs import StablePickler, is_importable
from guesszoo_evaluation.tournaments.config import OBJECT, TournamentConfig


@dataclass(frozen=True)
class ScriptAgent:
    """A factory for whatever was sent. An object comes out as a fresh copy of itself."""

    name: str
    pickled: bytes
    is_object: bool
    fingerprint: str

    def __call__(self, game: str, seed: int, options: Mapping[str, Any]) -> Any:
        sent, (head, arguments) = pickle.loads(self.pickled), split_name(self.name)
        own = {key: value for key, value in arguments.items() if "." not in key}
        return sent if self.is_object else build_outside(sent, head, game_class(game)(**options), seed, own)


class ScriptAgents:
    """Gives names to the objects in a config, and keeps the objects until they are sent."""

    def __init__(self) -> None:
        self._given: dict[str, Any] = {}  # by the name without its arguments

    def name_of(self, given: Any) -> Any:
        """A name for an agent, class or function, which says what it carries. All else is left as it is."""
        if isinstance(given, str | os.PathLike) or not any(hasattr(given, a) for a in ("__call__", "act", "act_batch")):
            return given
        head, number = OBJECT + title_of(given), 1
        while self._given.setdefault(head, given) is not given:
            head = f"{OBJECT}{title_of(given)} {(number := number + 1)}"
        carried = [f"{key}.{part}={value}" for key, own in carried_by(given).items() for part, value in own.items()]
        return f"{head}:{','.join(carried)}" if carried else head

    def pack_all(self, config: TournamentConfig) -> dict[str, ScriptAgent]:
        """By name, the config's agents that have to be sent."""
        packed: dict[str, ScriptAgent] = {}
        for entrant, names in config.entrants.items():
            try:
                packed |= {name: sent for name in names if (sent := self._pack(name))}
            except InputError as error:
                raise InputError(f"entrant {quoted(entrant)}: {error}") from None
        return packed

    def _pack(self, name: str) -> ScriptAgent | None:
        """None for a name that any process can follow."""
        head, arguments = split_name(name)
        if head.startswith("python:") and not is_importable(head.split(":")[1]):
            given: Any = find_factory(head)
        elif (given := self._given.get(head)) is None:
            return None
        if not (factory := is_factory(given)):
            check_agent(given, f"{quoted(head)} is an object")
            if any("." not in key for key in arguments):
                raise InputError(f"{quoted(head)} is already built, so it takes no arguments; pass its class")
        try:
            with _by_value(getattr(getattr(given, "func", given), "__module__", "")):
                fingerprint = StablePickler().fingerprint(given)
                return ScriptAgent(name, cloudpickle.dumps(given), not factory, fingerprint)
        except Exception as error:
            raise InputError(
                f"it cannot be sent to the process that plays it: {plain(error)}. Pass a class or function that "
                "opens such things itself"
            ) from None


@contextlib.contextmanager
def _by_value(module: str) -> Iterator[None]:
    """Have cloudpickle send the code of a module that another process could not import."""
    ours = not is_importable(module) and module not in cloudpickle.list_registry_pickle_by_value()
    if ours:
        cloudpickle.register_pickle_by_value(sys.modules[module])
    try:
        yield
    finally:
        if ours:
            cloudpickle.unregister_pickle_by_value(sys.modules[module])
