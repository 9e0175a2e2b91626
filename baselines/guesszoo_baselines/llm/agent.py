"""The agent `llm`: a language model behind an OpenAI-compatible server."""

import contextlib
import inspect
import os
import queue
import re
import threading
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.games import prompts_of
from guesszoo.messages import plain
from guesszoo.options import choice, number, whole, with_defaults
from guesszoo.replies import Reply
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.llm.budget import Budget, BudgetError
from guesszoo_baselines.llm.cache import Cache, Completion, request_key
from guesszoo_baselines.llm.client import Client, ServerError, check_address

_GAMES_A_REQUEST = 16  # games in play for each request in flight, so that a step's last requests waste little
_TEMPLATE_TOKENS = 100  # that a server may put around a prompt

_Request = tuple[str, dict[str, Any]]  # a prompt, and how to sample its reply


@cache
def _shared_budget(tokens: int | None, *owner: Any) -> Budget:
    """One for all agents of one name in this process, since a command may build its agent many times."""
    return Budget(tokens)


class LanguageModel:
    """Sends each prompt as one user message. It touches neither the disk nor the server until it has to move."""

    def __init__(
        self,
        game: str,
        seed: int | None,
        style: str,
        *,
        model: Any = None,
        base_url: Any = None,
        temperature: float = 0.0,
        max_tokens: int = 1024,
        cache: Any = True,
        budget: int | None = None,
        concurrency: int = 8,
        timeout: float = 120.0,
        patience: float = 90.0,
        move_seconds: float | None = None,
        key_variable: str = "OPENAI_API_KEY",
    ) -> None:
        self.needs: dict[str, Any] = {"text": True, prompts_of(game).option: style}
        base_url = check_address(base_url)
        if isinstance(model, bool) or not isinstance(model, str | int | float) or model == "":
            raise InputError("llm needs the name that the server knows its model by, as in llm:model=NAME,base_url=URL")
        if not re.fullmatch(r"\w*API_KEY", str(key_variable)):  # so that a config cannot send just any secret away
            raise InputError("llm's key_variable must be the name of an environment variable that ends in API_KEY")
        self.model, self._base_url = str(model), base_url
        self._temperature = number("llm's temperature", temperature, 0, 2)
        self._max_tokens = whole("llm's max_tokens", max_tokens, 1, 10**6)
        self._concurrency = whole("llm's concurrency", concurrency, 1, 512)
        self._move_seconds = None if move_seconds is None else number("llm's move_seconds", move_seconds, 1e-3, 1e6)
        self.games_at_once = _GAMES_A_REQUEST * self._concurrency
        self._folder = _cache_folder(cache)
        if budget is not None:
            budget = whole("llm's budget", int(budget) if _is_whole_float(budget) else budget, 1, 10**15)
        self._budget = _shared_budget(budget, base_url, self.model, self._folder) if budget else Budget(None)
        waits = number("llm's timeout", timeout, 0.01, 1e6), number("llm's patience", patience, 0, 1e6)
        self._client = Client(base_url, self.model, key_variable, *waits)
        self._seed, self._games_played = read_seed(seed), 0
        self._streams: dict[int, int] = {}  # by id: the seed of its next request

    def reset(self) -> None:
        self.reset_batch([0], [self._games_played])
        self._games_played += 1

    def act(self, observation: str) -> Reply:
        if not self._streams:
            self.reset()
        return self.act_batch([observation], [0])[0]

    def reset_batch(self, ids: Any, seeds: Any = None) -> None:
        for seat, seed in zip(
            np.asarray(ids).tolist(), np.asarray(ids if seeds is None else seeds).tolist(), strict=True
        ):
            self._streams[seat] = hashed("llm", self._seed, seed)

    def act_batch(self, observations: Sequence[str], ids: Any) -> list[Reply]:
        if isinstance(observations, str) or not all(isinstance(prompt, str) for prompt in observations):
            raise InputError(f"this agent reads prompts; make its env with text_env(**{self.needs})")
        requests = [
            (prompt, self._sampling(seat)) for prompt, seat in zip(observations, np.asarray(ids).tolist(), strict=True)
        ]
        keys = [request_key(self._base_url, self.model, self._max_tokens, *request) for request in requests]
        found = {key: cached for key in keys if self._cache and (cached := self._cache.get(key))}
        found |= self._fetch({key: request for key, request in zip(keys, requests, strict=True) if key not in found})
        limit = self._move_seconds or float("inf")
        return [Reply(*found[key][:4], late=found[key].seconds > limit) for key in keys]

    @cached_property
    def _cache(self) -> Cache | None:
        return None if self._folder is None else Cache(self._folder)

    def _sampling(self, seat: int) -> dict[str, Any]:
        """A sampled reply has a seed, so that the cache tells apart two games that come to the same prompt."""
        if seat not in self._streams:
            raise InputError("ids must be a flat array of ids that reset_batch was given")
        self._streams[seat] = seed = hashed("llm", self._streams[seat])
        return {"temperature": self._temperature} | ({"seed": seed % 2**31} if self._temperature else {})

    def _fetch(self, requests: Mapping[bytes, _Request]) -> dict[bytes, Completion]:
        """After a failure, the requests in flight still end and reach the cache, since they are paid for."""
        waiting: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        found: dict[bytes, Completion] = {}
        failures: list[Exception] = []
        stop = threading.Event()

        def work() -> None:
            while (key := waiting.get()) and not stop.is_set():
                most = len(requests[key][0].encode(errors="replace")) + _TEMPLATE_TOKENS + self._max_tokens
                with contextlib.ExitStack() as room:  # kept until `stop` is set, so that no waiting request goes out
                    try:
                        room.enter_context(self._budget.reserved(most))
                        if not stop.is_set():
                            found[key] = self._complete(key, *requests[key], stop)
                    except Exception as error:
                        failures.append(error)
                        stop.set()

        # Daemon threads, unlike a pool's, do not hold up Ctrl-C while a server hangs.
        threads = [threading.Thread(target=work, daemon=True) for _ in range(min(self._concurrency, len(requests)))]
        for key in (*requests, *[None] * len(threads)):
            waiting.put(key)
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        finally:
            stop.set()
        if failures:
            raise self._stopped(failures[0])
        return found

    def _complete(self, key: bytes, prompt: str, sampling: dict[str, Any], stop: threading.Event) -> Completion:
        completion = self._client.complete(prompt, self._max_tokens, sampling, stop)
        self._budget.pay(completion.prompt_tokens + completion.completion_tokens)
        if self._cache:
            self._cache.put(key, completion)
        return completion

    def _stopped(self, error: Exception) -> Exception:
        if not isinstance(error, BudgetError | ServerError):
            return error
        self._budget.renew()
        if isinstance(error, BudgetError):
            error = BudgetError(f"{plain(self.model)}: {error}")
        elif not self._client.has_replied:
            return error
        if self._folder is None:
            return type(error)(f"{error}. No unfinished game was scored, and with cache=false no reply was kept")
        return type(error)(
            f"{error}. No unfinished game was scored, and the replies so far are cached: "
            "run the same command again to go on, a tournament with --resume"
        )


def make_language_model(setting: Game, seed: int | None, arguments: Mapping[str, Any]) -> LanguageModel:
    """From the arguments in its name. Among them is the game's own option for what a text seat is shown."""
    if any(re.search("key|token$|secret|password", name, re.I) and name != "key_variable" for name in arguments):
        raise InputError("llm takes no key in its name, which is printed and saved; set OPENAI_API_KEY instead")
    wording, parameters = prompts_of(setting.name), inspect.signature(LanguageModel).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    given = with_defaults("argument of 'llm':", arguments, defaults | {wording.option: next(iter(wording.styles))})
    style = choice(f"llm's {wording.option}", given.pop(wording.option), list(wording.styles))
    return LanguageModel(setting.name, seed, style, **given)


def _cache_folder(cache: Any) -> Path | None:
    if isinstance(cache, bool):
        return Path(platformdirs.user_cache_dir("guesszoo", appauthor=False)) if cache else None
    if not isinstance(cache, str | os.PathLike) or not cache or "\0" in str(cache):
        raise InputError(f"llm's cache must be a folder, or false; got {cache!r}")
    folder = Path(cache).expanduser().absolute()
    if folder.is_file():
        raise InputError(f"llm's cache must be a folder, but {plain(cache)} is a file")
    return folder


def _is_whole_float(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()  # so that budget=2e6 serves
