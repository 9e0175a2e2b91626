"""The one way to spread jobs: over this process, local processes or a Ray cluster."""

import collections
import contextlib
import importlib.metadata
import pickle
import queue
import socket
import traceback
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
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
_RAY_LOSSES = ("WorkerCrashedError", "NodeDiedError", "LocalRayletDiedError", "OutOfMemoryError", "ObjectLostError")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerLostError(OSError):
    """A job outlasted its tries, so the job itself is probably what kills its workers."""

    def __init__(self, index: int) -> None:
        super().__init__(f"job {index} lost its worker {_TRIES} times; does it run out of memory?")


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int = 1,
    ray: str | None = None,
    *,
    on_gpu: Collection[int] = (),
) -> Generator[tuple[int, Result], None, None]:
    """Yield `(index, function(jobs[index]))` as results come. Closing the generator stops the workers.

    `function` must be importable, or a `partial` of one, whose arguments travel only once to each worker. A job
    whose worker is lost runs again; one that raises ends the run. With `ray`, `workers` above 1 caps the jobs at once,
    and each job whose index is in `on_gpu` gets a GPU to itself.
    """
    workers = whole("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        return _on_ray(pickle.dumps(function), jobs, workers, ray, frozenset(on_gpu))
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


def _try_again(
    index: int, waiting: collections.deque[int], losses: collections.Counter[int], cause: Exception | None = None
) -> None:
    losses[index] += 1
    if losses[index] == _TRIES:
        raise WorkerLostError(index) from cause
    waiting.appendleft(index)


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
            _try_again(index, waiting, losses)
    finally:
        for child in busy:
            child.stop()


def _on_ray(
    function: bytes, jobs: Sequence[Any], workers: int, address: str, on_gpu: Collection[int]
) -> Generator[tuple[int, Any], None, None]:
    version = importlib.metadata.version("guesszoo")

    def run(function: bytes, job: bytes) -> tuple[bool, bytes] | None:
        # Nested, so that it travels as code and can speak up where guesszoo is missing.
        try:
            from guesszoo_evaluation.workers import jobs

            return jobs.Worker()((function, job)) if importlib.metadata.version("guesszoo") == version else None
        except ImportError:
            return None

    with _connected(address) as ray:
        resources = ray.cluster_resources()
        if on_gpu and not resources.get("GPU"):  # the jobs would wait for ever
            raise InputError(f"this work needs a GPU, and the Ray cluster at {quoted(address)} has none")
        # We do the retrying, since Ray would retry for ever a task that it kills for its memory.
        task, shared = ray.remote(num_cpus=1, max_retries=0)(run), ray.put(function)
        lost = tuple(getattr(ray.exceptions, name) for name in _RAY_LOSSES)
        at_once = workers if workers > 1 else max(64, 2 * int(resources.get("CPU", 0)))
        waiting, losses = collections.deque(range(len(jobs))), collections.Counter[int]()
        running: dict[Any, int] = {}
        try:
            while waiting or running:
                while waiting and len(running) < at_once:
                    index = waiting.popleft()
                    placed = task.options(num_gpus=1) if index in on_gpu else task
                    running[placed.remote(shared, pickle.dumps(jobs[index]))] = index
                [done], _ = ray.wait(list(running))
                index = running.pop(done)
                try:
                    answer = ray.get(done)
                except lost as error:
                    _try_again(index, waiting, losses, error)
                    continue
                except ray.exceptions.RayError as error:
                    cause = " ".join(str(error).split())[-500:]
                    raise OSError(f"Ray could not run job {index}: {type(error).__name__}: {cause}") from error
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
