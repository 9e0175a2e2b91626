"""The process that an outside agent lives in. It is told the game, its options and its observations, and no more."""

import contextlib
import pickle
import random
import re
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from guesszoo.errors import InputError
from guesszoo.files.changes import fingerprint
from guesszoo.files.sources import loaded_modules, module_file, watch_files
from guesszoo.games import prompts_of
from guesszoo.registry import game_class
from guesszoo.replies import Reply
from guesszoo.seeds import spread
from guesszoo_baselines.factory import make_agent, split_name
from guesszoo_baselines.facts import facts_of, with_facts
from guesszoo_baselines.outside import find_factory, plays_batches
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import text_style
from guesszoo_evaluation.inputs import FilesUsed, files_used
from guesszoo_evaluation.workers.process import become_child


class Answer(NamedTuple):
    value: Any = None
    seconds: float = 0.0
    error: str = ""  # one line, if the call raised
    trace: str = ""
    missing: bool = False  # the error is a module or file that is not there


class _BatchOfOne:
    """Lets a batch agent play one game at a time."""

    def __init__(self, agent: Any, seed: int) -> None:
        self.needs, self._agent, self._seed, self._games = agent.needs, agent, seed, 0

    def reset(self) -> None:
        self._agent.reset_batch(np.zeros(1, np.int64), spread(self._seed, 1, self._games))
        self._games += 1

    def act(self, observation: Any, **told: Any) -> Any:
        if isinstance(observation, Mapping):
            many: Any = {name: part[None] for name, part in observation.items()}
        else:
            many = [observation] if isinstance(observation, str) else observation[None]
        questions = {"questions": [told["question"]]} if told else {}
        return self._agent.act_batch(many, np.zeros(1, np.int64), **questions)[0]


def serve(messages: Connection, lifeline: Connection, game_modules: Sequence[str]) -> None:
    """The whole life of the process. Its first answer, to no message, says that it is ready."""
    watch_files()
    become_child(lifeline, game_modules)
    agents, answer = AgentProcess(), Answer()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            messages.send_bytes(pickle.dumps(answer))
            answer = agents(pickle.loads(messages.recv_bytes()))


class AgentProcess:
    """Each message names a method and gives its arguments."""

    def __init__(self) -> None:
        self._agents: list[Any] = []  # one for each seat that the entrant has at a table

    def __call__(self, message: tuple[Any, ...]) -> Answer:
        method, *arguments = message
        began = time.perf_counter()
        try:
            return Answer(getattr(self, method)(*arguments), time.perf_counter() - began)
        except BaseException as error:  # `sys.exit` too
            line = traceback.format_exception_only(error)[-1].strip()[:300]
            missing = isinstance(error, ImportError | FileNotFoundError | InputError)
            return Answer(None, time.perf_counter() - began, line, traceback.format_exc(), missing)

    def find(self, name: str) -> tuple[str, str]:
        """A mistake in the name, if there is one, and a hash of the module's source."""
        head = split_name(name)[0]
        try:
            find_factory(head)
        except InputError as error:
            return str(error), ""
        return "", fingerprint(source)[:16] if (source := module_file(head.split(":")[1])) else ""

    def build(self, name: Any, game: str, seed: int, options: Mapping[str, Any]) -> str:
        """Add an agent from a name or a `ScriptAgent`, and say which view it needs."""
        random.seed(seed)  # so that an agent that uses the global generators repeats its games too
        np.random.seed(seed)
        agent = make_agent(name, game, seed=seed, **options)
        # Copies of one object would all draw alike, unless each game gets a seed.
        if not hasattr(agent, "act") or (getattr(name, "is_object", False) and plays_batches(agent)):
            agent = with_facts(_BatchOfOne(agent, seed), facts_of(agent))
        view = view_of(agent, game_class(game))
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)
        self._agents.append(agent)
        return view

    def describe(self, game: str) -> dict[str, Any]:
        """The fields of a `Trial` that only the last agent built can tell."""
        style = text_style(self._agents[-1].needs, game)
        text = None if style is None else {"text": True, prompts_of(game).option: str(style)}
        return {"text": text, "unfinished": facts_of(self._agents[-1]).unfinished, "modules": loaded_modules()}

    def files(self, name: str) -> FilesUsed:
        """What the agent of this name has used so far."""
        head, arguments = split_name(name)
        named = head.split(":")[1:2] if head.startswith("python:") else []  # it counts even if pip installed it
        return files_used([*named, *loaded_modules()], arguments)

    def reset(self, which: int) -> None:
        self._agents[which].reset()

    def reply(self, which: int, prompt: str) -> Reply | None:
        """A text agent's, as one of our own objects; None if it is not text."""
        reply = self._agents[which].act(prompt)
        if not isinstance(reply, str):
            return None
        tokens = ("prompt_tokens", "completion_tokens", "reasoning_tokens")
        counts = {key: int(getattr(reply, key, 0)) for key in tokens}
        flags = {key: bool(getattr(reply, key, False)) for key in ("cut_off", "late")}
        details: dict[str, Any] = {**counts, **flags, "reasoning": str(getattr(reply, "reasoning", ""))}
        return Reply(reply, **details)

    def act(self, which: int, observation: Any, told: dict[str, Any]) -> Any:
        """A plain number or array. Anything else comes back as text, so none of the agent's objects leave here."""
        action = self._agents[which].act(observation, **told)
        if type(action) in (int, float):
            return action
        try:
            array = np.asarray(action)
        except Exception:
            array = np.empty(0)
        if array.size == 1 and array.dtype.kind in "iuf":
            return array
        return re.sub(" at 0x[0-9a-f]+", "", repr(action)[:80])  # an address would differ from run to run
