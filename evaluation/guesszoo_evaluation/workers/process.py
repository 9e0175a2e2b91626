"""What every process of ours does first, so that it never outlives the one that started it."""

import contextlib
import importlib
import os
import signal
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection


def become_child(lifeline: Connection, game_modules: Sequence[str]) -> None:
    """`lifeline` is a pipe on which nothing is sent. Only the parent holds its other end, so both end together."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    if sys.platform != "win32":
        os.setsid()  # so that `end_group` reaches whatever this process starts
    os.dup2(2, 1)  # standard output may be carrying the parent's JSON
    sys.stdout = sys.stderr
    threading.Thread(target=_follow, args=(lifeline,), daemon=True).start()
    for module in game_modules:
        importlib.import_module(module)


def end_group(pid: int) -> None:
    """Kill a child and, where there are process groups, whatever it started."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # all have ended, or it has not yet made its group
            os.killpg(pid, signal.SIGKILL)


def _follow(lifeline: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv()
    end_group(os.getpid())
    os._exit(1)
