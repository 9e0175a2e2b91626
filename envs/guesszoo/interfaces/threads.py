"""Runs the parts of one batch step side by side. Kernels release the GIL, so plain threads do."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")

# Waking a thread takes as long as about 3,000 decisions, so one with less than this to do would slow a step down.
LEAST_DECISIONS = 8192


def parts_of(games: int, decisions: int, threads: int) -> list[slice]:
    """The games of each thread that is worth having, for a step with so many decisions."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = max(min(threads, cores, decisions // LEAST_DECISIONS), 1)
    return [slice(games * part // count, games * (part + 1) // count) for part in range(count)]


class Threads:
    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count,)

    def map(self, work: Callable[[slice], T], parts: Sequence[slice]) -> list[T]:
        if self._pool is None or self._process != os.getpid():  # a fork leaves the threads behind
            self._pool, self._process = ThreadPoolExecutor(self._count - 1, "guesszoo"), os.getpid()
        others = {place: self._pool.submit(work, parts[place]) for place in range(1, len(parts))}
        try:
            results = {0: work(parts[0])}
            # On a busy machine a thread may not have begun yet, and then its part is done sooner here.
            results |= {place: work(parts[place]) for place in reversed(others) if others[place].cancel()}
            return [results[place] if place in results else others[place].result() for place in range(len(parts))]
        finally:
            wait([other for other in others.values() if not other.cancel()])
