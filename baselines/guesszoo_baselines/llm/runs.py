"""What the models of one run share: their budgets, and the replies that let the run go on if it stops."""

import contextlib
import json
import logging
import shutil
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import platformdirs

from guesszoo.messages import plain
from guesszoo_baselines.llm.budget import Budget
from guesszoo_baselines.llm.cache import Cache, request_key

UNFINISHED = "unfinished_replies"  # the folder's name
_log = logging.getLogger("guesszoo.llm")


def user_cache_folder() -> Path:
    return Path(platformdirs.user_cache_dir("guesszoo", appauthor=False))


class ModelRun:
    def __init__(self, description: tuple[Any, ...] = ()) -> None:
        self.reached: set[str] = set()  # the addresses that have answered
        self._description = description
        self._folder: Path | None = None
        self._budgets: dict[tuple[str, str, int | None], Budget] = {}
        self._caches: dict[Path | None, Cache] = {}

    def budget(self, base_url: str, model: str, tokens: int | None) -> Budget:
        """One for all agents of a model, since a command may build its agent many times."""
        return self._budgets.setdefault((base_url, model, tokens), Budget(tokens))

    def renew_budget(self, base_url: str, model: str, tokens: int | None) -> None:
        self._budgets.pop((base_url, model, tokens), None)

    def replies(self, lasting: Path | None) -> Cache:
        """This run's own replies. `lasting` is the cache that the agent names, if any."""
        folder = self._folder
        if folder is None and self._description:
            described = json.dumps(self._description, sort_keys=True, default=_as_json)
            folder = (lasting or user_cache_folder()) / UNFINISHED / request_key(described).hex()[:16]
        if folder not in self._caches:
            self._caches[folder] = Cache(folder)
            if count := len(self._caches[folder].list_keys()):
                _log.warning("Going on with the %d replies that this run left in %s", count, plain(folder))
        return self._caches[folder]

    def keep_in(self, folder: Path) -> None:
        """For a run with a folder of its own. The replies so far move there."""
        self._folder = folder / UNFINISHED
        if held := self._caches.pop(None, None):
            for key in held.list_keys():
                if completion := held.get(key):
                    self.replies(None).put(key, completion)

    def close(self, finished: bool) -> None:
        for folder, cache in self._caches.items():
            needed = not finished and bool(cache.list_keys())
            cache.close()
            if folder is not None and not needed:
                shutil.rmtree(folder, ignore_errors=True)
        if finished and self._folder is not None:  # also if it stopped after its last request
            shutil.rmtree(self._folder, ignore_errors=True)


def _as_json(value: Any) -> Any:
    """The same in every process, unlike a `repr` with an address in it."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return str(value) if isinstance(value, Path) else type(value).__name__


LOOSE_PLAY = ModelRun()  # the budgets of models that move outside any run, as in a user's own loop
_CURRENT: ContextVar[ModelRun | None] = ContextVar("model_run", default=None)


def current_run() -> ModelRun | None:
    return _CURRENT.get()


@contextlib.contextmanager
def model_run(*description: Any) -> Iterator[ModelRun]:
    """The models that move inside this block belong to one run. In nested blocks the outermost counts.

    If the block ends with an error, the replies stay for the next run of the same `description`. A run with no
    description holds its replies in memory, until `keep_in` gives it a folder.
    """
    if outer := current_run():
        yield outer
        return
    token, finished = _CURRENT.set(run := ModelRun(description)), False
    try:
        yield run
        finished = True
    finally:
        _CURRENT.reset(token)
        run.close(finished)
