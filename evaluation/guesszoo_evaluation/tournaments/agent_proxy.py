"""Keeps an outside agent in a process of its own, where nothing that it does can stop the tournament."""

import contextlib
import multiprocessing
import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from loky.backend import get_context

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.config import Settings
from guesszoo.messages import plain
from guesszoo.registry import game_class, outside_modules
from guesszoo_baselines.batching import one_row
from guesszoo_baselines.factory import carried_by, carry
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.inputs import FilesUsed
from guesszoo_evaluation.tournaments.agent_process import Answer, serve
from guesszoo_evaluation.tournaments.config import Outside
from guesszoo_evaluation.tournaments.script_agents import ScriptAgent
from guesszoo_evaluation.workers.process import end_group

# Saved by place, so only append.
FAULTS = ("unknown", "raised", "nonsense", "late", "crashed", "startup", "withdrawn", "unreadable")
STRIKES = 3  # games forfeited in a row, after which the rest of the job is not even tried
_GRACE_SECONDS = 1.0  # for the messages, on a busy machine; the move itself is timed in the agent's process
_TEXT_SECONDS = 600.0  # the rules' clock is not for text agents unless it is asked for, but a hang must end
_PYTHON_SECONDS = 300.0  # for our own imports there


class AgentError(RuntimeError):
    """An outside agent failed in a strict tournament."""


class Fault(NamedTuple):
    kind: str  # one of FAULTS
    message: str


class Trial(Settings):
    """What came of starting an outside agent once, before the tournament."""

    view: str
    source: str = ""  # a hash of its module, or of what was sent
    modules: tuple[str, ...] = ()  # the user's own that it loaded
    failure: str = ""
    text: dict[str, Any] | None = None  # its needs, if it plays in text
    unfinished: bool = False


class Guard(NamedTuple):
    """The terms on which outside agents play."""

    game: str
    options: Mapping[str, Any]  # the env's
    limits: Outside
    strict: bool = False  # raise at the first fault
    on_ray: bool = False


class _FaultError(Exception):
    def __init__(self, kind: str, message: str, answer: Answer = Answer()) -> None:  # noqa: B008
        self.fault, self.answer = Fault(kind, plain(message)), answer

    def strictly(self, name: str) -> AgentError:
        return AgentError(f"{plain(name)}: {self.fault.message}\n{self.answer.trace}".strip())


class _Process:
    """An `AgentProcess` that can be timed and killed. Unlike `multiprocessing`, loky does not run the script again."""

    def __init__(self) -> None:
        self._messages, far_end = multiprocessing.Pipe()
        lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        same_hashes = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0")}
        arguments = (far_end, lifeline, outside_modules())
        self._process = get_context("loky").Process(target=serve, args=arguments, env=same_hashes)
        with far_end, lifeline:
            self._process.start()
        self.running = True
        try:
            self._answer(_PYTHON_SECONDS)
        except BaseException:  # Ctrl-C too, or Python would wait for the process when it exits
            self.stop()
            raise

    def call(self, seconds: float, *message: Any) -> Any:
        with contextlib.suppress(OSError):  # if the process has ended, reading the answer shows it
            self._messages.send_bytes(pickle.dumps(message))
        return self._answer(seconds)

    def stop(self) -> int:
        """End it and whatever it started. Returns its exit status."""
        if self.running:
            self.running = False
            end_group(self._process.pid)
            self._process.terminate()
            self._process.join()
            self._messages.close()
            self._lifeline.close()
        return int(self._process.exitcode)

    def _answer(self, seconds: float) -> Any:
        try:
            if self._messages.poll(seconds + _GRACE_SECONDS):
                answer = pickle.loads(self._messages.recv_bytes())
            else:
                self.stop()
                answer = Answer(seconds=float("inf"))
        except (EOFError, OSError):
            raise _FaultError("crashed", f"its process ended with status {self.stop()}") from None
        if answer.seconds > seconds:
            raise _FaultError("late", f"took longer than {seconds:g} s")
        if answer.error:
            raise _FaultError("raised", answer.error, answer)
        return answer.value


def try_out(name: str, guard: Guard, sent: ScriptAgent | None = None) -> tuple[Trial, FilesUsed]:
    """A name that leads nowhere is the user's mistake; an agent that is there but cannot start just loses."""
    kind, source, process = game_class(guard.game), "", _Process()
    ask = partial(process.call, guard.limits.startup_seconds)
    try:
        mistake, source = ("", sent.fingerprint) if sent else ask("find", name)
        if mistake:
            raise InputError(mistake)
        view = ask("build", sent or name, guard.game, 0, guard.options)
        trial = Trial(view=view, source=source, **ask("describe", guard.game))
        return trial, process.call(_PYTHON_SECONDS, "files", name)
    except _FaultError as error:
        if guard.strict:
            raise error.strictly(name) from None
        failed = Trial(view=kind.unnamed_view(), source=source, failure=error.fault.message)
        return failed, FilesUsed({}, [])
    finally:
        process.stop()


class AgentProxy:
    """Plays one game at a time. A move that is forfeited comes back as its `Fault`.

    Raising or nonsense costs the move. Being late, crashing, or failing to start or reset costs the rest of the game.
    """

    fault_types = (Fault,)  # `TextSeats` hands these on to the referee

    def __init__(
        self, name: str, trial: Trial, guard: Guard, seeds: Callable[[int], int], sent: ScriptAgent | None = None
    ) -> None:
        kind = game_class(guard.game)
        self.needs: dict[str, Any] = trial.text or {kind.view_option: trial.view}
        carry(self, carried_by(name))
        self._name, self._factory, self._view, self._guard, self._seeds = name, sent or name, trial.view, guard, seeds
        self._read_action = partial(kind(**{**guard.options, kind.view_option: trial.view}).read_action, 0)
        usual_seconds = _TEXT_SECONDS if trial.text else BEHAVIOURS[guard.game].move_seconds
        self._move_seconds = guard.limits.move_seconds or usual_seconds
        self._startup_seconds = guard.limits.startup_seconds
        self._process: _Process | None = None
        self._built = self._built_here = 0
        self._places: dict[int, int] = {}  # which of the process's agents has each seat
        self._out = Fault("startup", trial.failure) if trial.failure else None  # why this game is forfeited
        self._strikes = STRIKES if trial.failure else 0

    def reset_batch(self, ids: Array, seeds: Array) -> None:
        """`seeds` stay here: they are the same in every replay of a deal, so they would give it away."""
        if self._strikes >= STRIKES:
            return
        self._strikes = self._strikes + 1 if self._out else 0
        if self._strikes == STRIKES:
            self._out = Fault("withdrawn", f"forfeited {STRIKES} games in a row, and with them the rest of their job")
            return
        self._out, self._places = None, {seat: place for place, seat in enumerate(ids.tolist())}
        try:
            process = self._start(len(ids))
            for place in range(len(ids)):
                process.call(self._startup_seconds, "reset", place)
        except _FaultError as error:
            self._out = Fault("startup", self._fault(error).message)

    def act_batch(self, observations: Any, ids: Array, questions: Sequence[Any] | None = None) -> list[Any]:
        return [
            self._act(seat, one_row(observations, row), {} if questions is None else {"question": questions[row]})
            for row, seat in enumerate(ids.tolist())
        ]

    def files_used(self) -> FilesUsed:
        """What the agent has opened or imported by now, which may be more than it did in its trial."""
        used = FilesUsed({}, [])
        if self._process and self._process.running:
            with contextlib.suppress(_FaultError):
                used = self._process.call(_PYTHON_SECONDS, "files", self._name)
        return used

    def close(self) -> None:
        if self._process:
            self._process.stop()

    def _start(self, count: int) -> _Process:
        if not (self._process and self._process.running):
            self._process, self._built_here = _Process(), 0
        while self._built_here < count:
            self._built += 1
            game, options, seed = self._guard.game, self._guard.options, self._seeds(self._built) % 2**31
            view = self._process.call(self._startup_seconds, "build", self._factory, game, seed, options)
            if view != self._view:
                self._process.stop()
                raise _FaultError("startup", f"its needs changed from {self._view!r} to {view!r}")
            self._built_here += 1
        return self._process

    def _act(self, seat: int, observation: Any, told: dict[str, Any]) -> Any:
        if self._out:
            return self._out
        assert self._process
        try:
            if isinstance(observation, str):
                return self._process.call(self._move_seconds, "reply", self._places[seat], observation)
            action = self._process.call(self._move_seconds, "act", self._places[seat], observation, told)
            if isinstance(action, str):
                raise _FaultError("nonsense", f"returned {action}")
            try:
                return self._read_action(action)
            except (ValueError, OverflowError) as error:
                raise _FaultError("nonsense", str(error)[:200]) from None
        except _FaultError as error:
            if error.fault.kind in ("late", "crashed"):
                self._out = error.fault
            return self._fault(error)

    def _fault(self, error: _FaultError) -> Fault:
        if self._guard.on_ray and error.answer.missing:  # the node's fault, which must not cost the agent a move
            raise InputError(
                f"{plain(self._name)} lacks something on a node of the Ray cluster: {error.fault.message}. Its own "
                "modules are sent; install other packages on every node, and keep its data inside its package"
            ) from None
        if self._guard.strict:
            raise error.strictly(self._name) from None
        return error.fault
