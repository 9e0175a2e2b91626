"""The one way to spread jobs: over this process, local processes or a Ray cluster."""

import collections
import contextlib
import importlib.metadata
import itertools
import multiprocessing
import os
import pickle
import socket
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar
from urllib.parse import urlsplit

import cloudpickle
import loky

from guesszoo.errors import InputError, require
from guesszoo.messages import plain, quoted
from guesszoo.options import whole
from guesszoo.registry import outside_modules
from guesszoo_evaluation.workers.process import become_child

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 1024
_TRIES = 4  # of a job whose workers keep dying
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_function: Callable[[Any], Any]  # in a local worker, what it does with each job


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int = 1,
    ray: str | None = None,
    *,
    on_gpu: Collection[int] = (),
) -> Generator[tuple[int, Result], None, None]:
    """Yield `(index, function(jobs[index]))` as results come. Closing the generator stops the workers.

    `function` travels only once to each worker, so a `partial` can carry what all jobs share. A job whose worker is
    lost runs again; one that raises ends the run. With `ray`, `workers` above 1 caps the jobs at once, and each job
    whose index is in `on_gpu` gets a GPU to itself.
    """
    workers = whole("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        return _on_ray(cloudpickle.dumps(function), jobs, workers, ray, frozenset(on_gpu))
    if workers > 1:
        return _on_processes(cloudpickle.dumps(function), jobs, workers)
    return ((index, function(job)) for index, job in enumerate(jobs))


def _on_processes(function: bytes, jobs: Sequence[Any], workers: int) -> Generator[tuple[int, Any], None, None]:
    """The death of one worker ends a pool, so the jobs that were under way start again in a new one."""
    waiting, losses = collections.deque(range(len(jobs))), collections.Counter[int]()
    while waiting:
        running: dict[Future[Any], int] = {}
        try:
            with _pool(function, min(workers, len(waiting))) as pool:
                while waiting or running:
                    while waiting and len(running) < workers:
                        future = pool.submit(_run_job, jobs[waiting[0]])
                        running[future] = waiting.popleft()
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        yield running[future], future.result()
                        del running[future]
        except loky.BrokenProcessPool as error:
            waiting.extendleft(reversed(running.values()))
            losses[waiting[0]] += 1
            if losses[waiting[0]] == _TRIES:
                raise OSError(f"a worker died {_TRIES} times over one job; does it run out of memory?") from error


@contextlib.contextmanager
def _pool(function: bytes, workers: int) -> Iterator[Any]:
    lifeline, our_end = multiprocessing.Pipe(duplex=False)
    limits = {name: os.environ.get(name, "1") for name in _THREAD_LIMITS}
    start = (function, lifeline, outside_modules())
    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=start, env=limits)
    with lifeline, our_end:
        try:
            yield pool
        finally:
            pool.shutdown(kill_workers=True)


def _start_worker(function: bytes, lifeline: Any, game_modules: Sequence[str]) -> None:
    global _function
    become_child(lifeline, game_modules)
    _function = pickle.loads(function)


def _run_job(job: Any) -> Any:
    return _function(job)


def _on_ray(
    function: bytes, jobs: Sequence[Any], workers: int, address: str, on_gpu: Collection[int]
) -> Generator[tuple[int, Any], None, None]:
    version = importlib.metadata.version("guesszoo")

    def run(function: bytes, job: bytes) -> Any:
        # Nested, and given bytes, so that it travels as code and can speak up where guesszoo is missing.
        if [each.version for each in importlib.metadata.distributions(name="guesszoo")][:1] != [version]:
            raise OSError(f"every node of the Ray cluster needs guesszoo {version} installed")
        return pickle.loads(function)(pickle.loads(job))

    with _connected(address) as ray:
        resources = ray.cluster_resources()
        if on_gpu and not resources.get("GPU"):  # the jobs would wait for ever
            raise InputError(f"this work needs a GPU, and the Ray cluster at {quoted(address)} has none")
        task, shared = ray.remote(num_cpus=1, max_retries=_TRIES - 1)(run), ray.put(function)
        at_once = workers if workers > 1 else max(64, 2 * int(resources.get("CPU", 0)))
        waiting = iter(range(len(jobs)))
        running: dict[Any, int] = {}
        try:
            for _ in jobs:
                for index in itertools.islice(waiting, at_once - len(running)):
                    placed = task.options(num_gpus=int(index in on_gpu))
                    running[placed.remote(shared, cloudpickle.dumps(jobs[index]))] = index
                [done], _ = ray.wait(list(running))
                index = running.pop(done)
                yield index, ray.get(done)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            cause = " ".join(str(error).split())[-500:]
            raise OSError(f"Ray could not finish a job: {type(error).__name__}: {cause}") from error
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, connected. A connection that the caller already has is used as it is."""
    ray = require("ray", "ray")
    if ray.is_initialized():
        yield ray
        return
    if address.startswith("ray://"):
        require("grpc", "ray")  # a plain `pip install ray` lacks it
    if address != "auto":
        _knock(address)
    try:
        ray.init(address, logging_level="error", log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the Ray cluster at {quoted(address)}: {plain(error)}") from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would retry a wrong address for many minutes."""
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if not (place.hostname and place.port):
            raise ValueError
        socket.create_connection((place.hostname, place.port), timeout=10).close()
    except ValueError:
        raise InputError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto; got {quoted(address)}") from None
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {quoted(address)}: {error.strerror or error}") from None
