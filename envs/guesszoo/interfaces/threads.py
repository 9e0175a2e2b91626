"""Runs the parts of one batch step side by side. Kernels release the GIL, so plain threads do."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")


class Threads:
    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count,)

    def map(self, work: Callable[[slice], T], parts: Sequence[slice]) -> list[T]:
        if len(parts) == 1:
            return [work(parts[0])]
        if self._pool is None or self._process != os.getpid():  # a fork leaves the threads behind
            self._pool, self._process = ThreadPoolExecutor(self._count - 1, "guesszoo"), os.getpid()
        others = [self._pool.submit(work, part) for part in parts[1:]]
        try:
            first = work(parts[0])
        finally:
            wait(others)
        return [first, *(other.result() for other in others)]
