"""The agent `llm`: a language model behind an OpenAI-compatible server."""

import inspect
import os
import queue
import re
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from guesszoo.errors import InputError, require
from guesszoo.game import Game
from guesszoo.games import prompts_of
from guesszoo.messages import plain
from guesszoo.options import choice, number, whole
from guesszoo.registry import GAMES
from guesszoo.replies import Reply
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.llm.budget import BudgetError
from guesszoo_baselines.llm.cache import Cache, Completion, request_key
from guesszoo_baselines.llm.client import Client, ServerError, StoppedError, check_address
from guesszoo_baselines.llm.completions import PromptCounts
from guesszoo_baselines.llm.fields import read_fields
from guesszoo_baselines.llm.runs import LOOSE_PLAY, ModelRun, current_run, user_cache_folder

_GAMES_A_REQUEST = 16  # games in play for each request in flight, so that a step's last requests waste little


class _Request(NamedTuple):
    key: bytes
    prompt: str
    fields: dict[str, Any]


class LanguageModel:
    """Sends each prompt as one user message. It touches neither the disk nor the server until it has to move."""

    def __init__(
        self,
        game: str,
        seed: int | None,
        style: str | None,
        fields: Mapping[str, Any],
        *,
        model: Any = None,
        base_url: Any = None,
        cache: Any = None,
        budget: int | None = None,
        concurrency: int = 8,
        timeout: float = 600.0,
        patience: float = 90.0,
        move_seconds: float | None = None,
        key_variable: str | None = None,
    ) -> None:
        """`style` is None unless the user chose one. `fields` go into every request."""
        wording = prompts_of(game)
        self.needs: dict[str, Any] = {"text": True, wording.option: style or next(iter(wording.styles))}
        self.style_is_chosen, self.fields = style is not None, dict(fields)
        base_url = check_address(base_url)
        if isinstance(model, bool) or not isinstance(model, str | int | float) or model == "":
            raise InputError("llm needs the name that the server knows its model by, as in llm:model=NAME,base_url=URL")
        # So that a config cannot send just any secret away.
        if key_variable is not None and not re.fullmatch(r"\w*API_KEY", str(key_variable)):
            raise InputError("llm's key_variable must be the name of an environment variable that ends in API_KEY")
        self.model = str(model)
        self._concurrency = whole("llm's concurrency", concurrency, 1, 512)
        self._clock = np.inf if move_seconds is None else number("llm's move_seconds", move_seconds, 1e-3, 1e6)
        self.games_at_once = _GAMES_A_REQUEST * self._concurrency
        self._keeps_replies, self._lasting_folder = cache is not False, _lasting_folder(cache)
        if isinstance(budget, float) and budget.is_integer():  # so that budget=2e6 serves
            budget = int(budget)
        self._budget = None if budget is None else whole("llm's budget", budget, 1, 10**15)
        waits = number("llm's timeout", timeout, 0.01, 1e6), number("llm's patience", patience, 0, 1e6)
        self._client = Client(base_url, self.model, key_variable, *waits)
        require("openai", "llm")
        self._seed, self._games_played = read_seed(seed), 0
        self._streams: dict[int, int] = {}  # by id: the seed of its next request
        self._counts = PromptCounts()

    def reset(self) -> None:
        self.reset_batch([0], [self._games_played])
        self._games_played += 1

    def act(self, observation: str) -> Reply:
        if not self._streams:
            self.reset()
        return self.act_batch([observation], [0])[0]

    def reset_batch(self, ids: Any, seeds: Any = None) -> None:
        seats = np.asarray(ids).tolist()
        self._counts.reset(seats)
        for seat, seed in zip(seats, seats if seeds is None else np.asarray(seeds).tolist(), strict=True):
            self._streams[seat] = hashed("llm", self._seed, seed)

    def act_batch(self, observations: Sequence[str], ids: Any) -> list[Reply]:
        if isinstance(observations, str) or not all(isinstance(prompt, str) for prompt in observations):
            raise InputError(f"this agent reads prompts; make its env with text_env(**{self.needs})")
        seats, run = np.asarray(ids).tolist(), current_run()
        requests = [self._request(prompt, seat) for prompt, seat in zip(observations, seats, strict=True)]
        unfinished = run.replies(self._lasting_folder) if run and self._keeps_replies else None
        caches = [cache for cache in (unfinished, self._lasting) if cache]
        found = _look_up(unfinished, requests)
        # A reply that was slow in another run is timed afresh, so that no old delay forfeits a move.
        hits = _look_up(self._lasting, [request for request in requests if request.key not in found])
        hits = {key: completion for key, completion in hits.items() if completion.seconds <= self._clock}
        found |= hits
        missing = {request.key: request for request in requests if request.key not in found}
        found |= self._fetch(list(missing.values()), run or LOOSE_PLAY, caches)
        self._refuse_cut_prompts(seats, requests, found, caches)
        return [self._reply(found[request.key], request.key in hits) for request in requests]

    @cached_property
    def _lasting(self) -> Cache | None:
        return None if self._lasting_folder is None else Cache(self._lasting_folder)

    def _request(self, prompt: str, seat: int) -> _Request:
        """The key of a sampled reply holds a seed, sent or not, which tells apart two games with the same prompt."""
        if seat not in self._streams:
            raise InputError("ids must be a flat array of ids that reset_batch was given")
        self._streams[seat] = hashed("llm", self._streams[seat])
        fields, seed = dict(self.fields), {"seed": self._streams[seat] % 2**31}
        if fields.get("seed") is True:
            fields |= seed
        sampling = ({} if fields.get("temperature") == 0 else seed) | fields
        limit = sampling.pop("max_tokens", None)  # stored caches have it in this place
        return _Request(request_key(self._client.base_url, self.model, limit, prompt, sampling), prompt, fields)

    def _fetch(self, requests: list[_Request], run: ModelRun, caches: list[Cache]) -> dict[bytes, Completion]:
        """After a failure, the requests in flight still end and reach the caches, since they are paid for."""
        budget = run.budget(self._client.base_url, self.model, self._budget)
        waiting: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        found: dict[bytes, Completion] = {}
        failures: list[Exception] = []
        stop = threading.Event()

        def work() -> None:
            while (request := waiting.get()) and not stop.is_set():
                try:
                    found[request.key] = self._client.complete(
                        request.prompt, request.fields, budget, run.reached, stop
                    )
                    for cache in caches:
                        cache.put(request.key, found[request.key])
                except StoppedError:
                    return
                except Exception as error:
                    failures.append(error)
                    stop.set()

        # Daemon threads, unlike a pool's, do not hold up Ctrl-C while a server hangs.
        threads = [threading.Thread(target=work, daemon=True) for _ in range(min(self._concurrency, len(requests)))]
        for request in (*requests, *[None] * len(threads)):
            waiting.put(request)
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        finally:
            stop.set()
        if failures:
            if run is LOOSE_PLAY:  # the error is all that ends such a run, and whoever goes on begins a new one
                run.renew_budget(self._client.base_url, self.model, self._budget)
            raise self._explained(failures[0], caches)
        return found

    def _refuse_cut_prompts(
        self, seats: list[int], requests: list[_Request], found: dict[bytes, Completion], caches: list[Cache]
    ) -> None:
        """No reply to a prompt that was cut stays in a cache, so the run can go on with a longer context."""
        cut = {
            found[request.key].prompt_tokens
            for seat, request in zip(seats, requests, strict=True)
            if self._counts.was_cut(seat, request.key, request.prompt, found[request.key].prompt_tokens)
        }
        if not cut:
            return
        for key in [key for count in cut for key in self._counts.keys_by_count.pop(count)]:
            for cache in caches:
                cache.forget(key)
        what = f"it cuts prompts to {max(cut):,} tokens. Give it a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH)"
        raise self._explained(self._client.failure(what), caches)

    def _reply(self, completion: Completion, cached: bool) -> Reply:
        return Reply(
            completion.text,
            prompt_tokens=completion.prompt_tokens,
            completion_tokens=completion.completion_tokens,
            cut_off=completion.cut_off,
            late=completion.seconds > self._clock,
            reasoning=completion.reasoning,
            reasoning_tokens=completion.reasoning_tokens,
            cached=cached,
        )

    def _explained(self, error: Exception, caches: list[Cache]) -> Exception:
        if isinstance(error, BudgetError):
            error = BudgetError(f"{plain(self.model)}: {error}")
        if not isinstance(error, BudgetError | ServerError) or not caches or not caches[0].list_keys():
            return error
        return type(error)(
            f"{error}. No unfinished game was scored, and the replies so far are kept: "
            "run the same command again to go on, a tournament with --resume"
        )


def make_language_model(setting: Game, seed: int | None, arguments: Mapping[str, Any]) -> LanguageModel:
    """From the arguments in its name: its own, the game's option for what a text seat is shown, and request fields."""
    wording, given = prompts_of(setting.name), dict(arguments)
    style = given.pop(wording.option, None)
    if style is not None:
        style = choice(f"llm's {wording.option}", style, list(wording.styles))
    for game in GAMES if given else ():
        if (option := _style_option(game)) in given:
            raise InputError(f"unknown argument of 'llm': {option!r} is for {game}; here it is {wording.option!r}")
    ours = [p.name for p in inspect.signature(LanguageModel).parameters.values() if p.kind is p.KEYWORD_ONLY]
    own = {name: given.pop(name) for name in ours if name in given}
    return LanguageModel(setting.name, seed, style, read_fields(given, [*ours, wording.option]), **own)


def _style_option(game: str) -> str | None:
    try:
        return prompts_of(game).option
    except InputError:  # it cannot be played in text
        return None


def _look_up(cache: Cache | None, requests: list[_Request]) -> dict[bytes, Completion]:
    return {request.key: found for request in requests if cache and (found := cache.get(request.key))}


def _lasting_folder(cache: Any) -> Path | None:
    if cache is None or isinstance(cache, bool):
        return user_cache_folder() if cache else None
    if not isinstance(cache, str | os.PathLike) or not cache or "\0" in str(cache):
        raise InputError(f"llm's cache must be a folder, true or false; got {cache!r}")
    folder = Path(cache).expanduser().absolute()
    if folder.is_file():
        raise InputError(f"llm's cache must be a folder, but {plain(cache)} is a file")
    return folder
