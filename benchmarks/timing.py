"""Times contestants in turns, so that a noisy moment hurts them all alike."""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

ALL_CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
Rates = list[list[float]]  # decisions per second, by contestant and round


@dataclass(frozen=True)
class Contestant:
    name: str
    observation: str  # its size, since the games differ
    play: Callable[[], float]  # plays a little, and says how many decisions that took
    cores: int = 1
    processor_time: Callable[[], float] | None = None  # of the process that plays, if that is another one


def use_cores(count: int) -> None:
    """Pin every thread of this process, JAX's too. Only Linux can; elsewhere the peers may use more cores."""
    if ALL_CORES:
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            with contextlib.suppress(ProcessLookupError):  # it has just ended
                os.sched_setaffinity(int(thread), sorted(ALL_CORES)[:count])


def race(contestants: Sequence[Contestant], repeats: int, seconds: float, clock: Callable[[], float]) -> Rates:
    """A first round, which compiles, is not counted."""
    rates: Rates = [[] for _ in contestants]
    for _ in range(1 + repeats):
        for contestant, own in zip(contestants, rates, strict=True):
            use_cores(contestant.cores)
            until = time.perf_counter() + seconds
            now = (clock is time.process_time and contestant.processor_time) or clock
            start, steps = now(), contestant.play()
            while time.perf_counter() < until:
                steps += contestant.play()
            own.append(steps / (now() - start))
    use_cores(1)
    return [own[1:] for own in rates]


CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
