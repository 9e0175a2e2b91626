"""A Python process that answers messages, and never outlives the one that started it.

Unlike `multiprocessing`, it does not run the caller's script again, and may have children of its own.
"""

import contextlib
import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from guesszoo.registry import GAMES_VARIABLE, outside_modules

_WINDOWS = os.name == "nt"
_NEW_PROCESS_GROUP = 0x200  # `subprocess` names it on Windows only
GONE = object()  # stands in for the answer of a process that has ended
Inbox = queue.SimpleQueue[tuple["ChildProcess", Any]]


class ChildProcess:
    """Calls `make()` in a new process, and the result on each message. Answers arrive in `inbox`, with their sender."""

    def __init__(self, make: Callable[[], Any], inbox: Inbox | None = None, env: Mapping[str, str] = {}) -> None:
        self.inbox: Inbox = inbox or queue.SimpleQueue()
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        games = ",".join([os.environ.get(GAMES_VARIABLE, ""), *outside_modules()])
        code = f"from {__name__} import serve; serve({make.__module__!r}, {make.__name__!r}, {os.getpid()})"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**env, **os.environ, "PYTHONPATH": path, GAMES_VARIABLE: games},
            **_apart(),
        )
        self._requests: Any = self._process.stdin
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # if it has ended, GONE is on its way
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def stop(self) -> int:
        """End it and whatever it started. Returns its exit status."""
        if self._process.returncode is None:
            with contextlib.suppress(OSError, AttributeError):  # Windows has no process groups
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
        with contextlib.suppress(OSError):
            self._requests.close()
        return self._process.wait()

    def _listen(self, answers: Any) -> None:
        with answers, contextlib.suppress(Exception):
            while True:
                self.inbox.put((self, pickle.load(answers)))
        self.inbox.put((self, GONE))


def _apart() -> dict[str, Any]:
    """Ctrl-C is for the parent to handle, so the child is kept out of its process group."""
    return {"creationflags": _NEW_PROCESS_GROUP} if _WINDOWS else {"start_new_session": True}


def serve(module: str, name: str, parent: int) -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # From here on, `input` and `print` cannot touch the messages.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    handle = getattr(importlib.import_module(module), name)()
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            answers.write(pickle.dumps(handle(pickle.load(requests))))
            answers.flush()
    os._exit(0)


def _follow(parent: int) -> None:
    """End this process when its parent has ended, even in the middle of a job."""
    if _WINDOWS:  # where an orphan keeps its parent's id
        winapi = importlib.import_module("_winapi")
        try:
            winapi.WaitForSingleObject(winapi.OpenProcess(winapi.SYNCHRONIZE, False, parent), winapi.INFINITE)
        except PermissionError:
            return
        except OSError:  # it has ended already
            pass
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
    os._exit(1)
