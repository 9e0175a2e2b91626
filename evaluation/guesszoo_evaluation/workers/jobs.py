"""The one way to spread jobs: over this process, local processes or a Ray cluster."""

import collections
import contextlib
import importlib.metadata
import itertools
import pickle
import queue
import socket
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

from guesszoo.errors import InputError, require
from guesszoo.messages import plain, quoted
from guesszoo.options import whole
from guesszoo_evaluation.workers.process import GONE, ChildProcess, Inbox

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 1024
_TRIES = 4  # of a job whose workers keep dying
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerLostError(OSError):
    """A job outlasted its tries, so the job itself is probably what kills its workers."""

    def __init__(self, index: int) -> None:
        super().__init__(f"job {index} lost its worker {_TRIES} times; does it run out of memory?")


def run_jobs(
    function: Callable[[Job], Result], jobs: Sequence[Job], workers: int = 1, ray: str | None = None
) -> Generator[tuple[int, Result], None, None]:
    """Yield `(index, function(jobs[index]))` as results come. Closing the generator stops the workers.

    `function` must be importable, or a `partial` of one, whose arguments travel only once to each worker. A job
    whose worker is lost runs again; one that raises ends the run. With `ray`, `workers` above 1 caps the jobs at once.
    """
    workers = whole("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        return _on_ray(pickle.dumps(function), jobs, workers, ray)
    if workers > 1:
        return _on_processes(pickle.dumps(function), jobs, workers)
    return ((index, function(job)) for index, job in enumerate(jobs))


class Worker:
    """Runs jobs, and hands back `(failed, result or error)`."""

    function: Callable[[Any], Any]

    def __call__(self, message: tuple[bytes | None, bytes]) -> tuple[bool, bytes]:
        function, job = message
        try:
            if function is not None:
                self.function = pickle.loads(function)
            return False, pickle.dumps(self.function(pickle.loads(job)))
        except Exception as error:
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            try:
                pickle.loads(packed := pickle.dumps(error))
            except Exception:
                packed = pickle.dumps(RuntimeError(error.__notes__[-1]))
            return True, packed


def _unwrap(answer: tuple[bool, bytes]) -> Any:
    failed, packed = answer
    if failed:
        raise pickle.loads(packed)
    return pickle.loads(packed)


def _on_processes(function: bytes, jobs: Sequence[Any], workers: int) -> Generator[tuple[int, Any], None, None]:
    inbox: Inbox = queue.SimpleQueue()
    waiting, losses = collections.deque(range(len(jobs))), collections.Counter[int]()
    busy: dict[ChildProcess, int] = {}

    def hand_out(child: ChildProcess, first: bool) -> None:
        child.send((function if first else None, pickle.dumps(jobs[busy[child]])))

    try:
        while waiting or busy:
            count = min(len(waiting), workers - len(busy))
            started = {ChildProcess(Worker, inbox, _ONE_THREAD): waiting.popleft() for _ in range(count)}
            busy |= started
            for child in started:
                hand_out(child, True)
            child, answer = inbox.get()
            if (index := busy.pop(child, None)) is None:
                continue  # the last word of one that was stopped
            if waiting and answer is not GONE:
                busy[child] = waiting.popleft()
                hand_out(child, False)
            else:
                child.stop()
            if answer is not GONE:
                yield index, _unwrap(answer)
                continue
            losses[index] += 1
            if losses[index] == _TRIES:
                raise WorkerLostError(index)
            waiting.appendleft(index)
    finally:
        for child in busy:
            child.stop()


def _on_ray(function: bytes, jobs: Sequence[Any], workers: int, address: str) -> Generator[tuple[int, Any], None, None]:
    version = importlib.metadata.version("guesszoo")

    def run(function: bytes, job: bytes) -> tuple[bool, bytes] | None:
        # Nested, so that it travels as code and can speak up where guesszoo is missing.
        try:
            from guesszoo_evaluation.workers import jobs

            return jobs.Worker()((function, job)) if importlib.metadata.version("guesszoo") == version else None
        except ImportError:
            return None

    with _connected(address) as ray:
        task, shared = ray.remote(num_cpus=1, max_retries=_TRIES - 1)(run), ray.put(function)
        at_once = workers if workers > 1 else max(64, 2 * int(ray.cluster_resources().get("CPU", 0)))
        waiting = enumerate(jobs)
        running: dict[Any, int] = {}
        try:
            while True:
                for index, job in itertools.islice(waiting, at_once - len(running)):
                    running[task.remote(shared, pickle.dumps(job))] = index
                if not running:
                    return
                [done], _ = ray.wait(list(running))
                index = running.pop(done)
                try:
                    answer = ray.get(done)
                except ray.exceptions.RayError as error:
                    raise WorkerLostError(index) from error
                if answer is None:
                    raise InputError(f"every node of the Ray cluster needs guesszoo {version} installed")
                yield index, _unwrap(answer)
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
