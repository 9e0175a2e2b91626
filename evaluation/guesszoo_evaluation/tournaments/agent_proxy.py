"""Keeps an outside agent in a process of its own, where nothing that it does can stop the tournament."""

import queue
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.config import Settings
from guesszoo.messages import plain
from guesszoo.registry import ByGame, game_class
from guesszoo_baselines.batching import one_row
from guesszoo_baselines.factory import carried_by, carry
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.tournaments.agent_process import AgentProcess, Answer
from guesszoo_evaluation.tournaments.config import Outside
from guesszoo_evaluation.tournaments.script_agents import ScriptAgent
from guesszoo_evaluation.workers.process import GONE, ChildProcess

MOVE_SECONDS = ByGame(lambda game: BEHAVIOURS[game].move_seconds)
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
    modules: tuple[str, ...] = ()  # that have to travel with it
    failure: str = ""
    text: dict[str, Any] | None = None  # its needs, if it plays in text


class _FaultError(Exception):
    def __init__(self, kind: str, message: str, answer: Answer = Answer()) -> None:  # noqa: B008
        self.fault, self.answer = Fault(kind, plain(message)), answer

    def strictly(self, name: str) -> AgentError:
        return AgentError(f"{plain(name)}: {self.fault.message}\n{self.answer.trace}".strip())


class _Process:
    def __init__(self) -> None:
        self._child, self.running = ChildProcess(AgentProcess, env={"PYTHONHASHSEED": "0"}), True
        self.call(_PYTHON_SECONDS, "modules")

    def call(self, seconds: float, *message: Any) -> Any:
        self._child.send(message)
        try:
            _, answer = self._child.inbox.get(timeout=seconds + _GRACE_SECONDS)
        except queue.Empty:
            self.stop()
            answer = Answer(seconds=float("inf"))
        if answer is GONE:
            raise _FaultError("crashed", f"its process ended with status {self.stop()}")
        if answer.seconds > seconds:
            raise _FaultError("late", f"took longer than {seconds:g} s")
        if answer.error:
            raise _FaultError("raised", answer.error, answer)
        return answer.value

    def stop(self) -> int:
        self.running = False
        return self._child.stop()


def try_out(
    name: str,
    game: str,
    seats: int,
    seconds: float,
    strict: bool,
    options: Mapping[str, Any] = {},
    sent: ScriptAgent | None = None,
) -> Trial:
    """A name that leads nowhere is the user's mistake; an agent that is there but cannot start just loses."""
    kind, source, process = game_class(game), "", _Process()
    try:
        mistake, source = ("", sent.fingerprint) if sent else process.call(seconds, "find", name)
        if mistake:
            raise InputError(mistake)
        view = process.call(seconds, "build", sent or name, game, seats, 0, options)
        text = process.call(seconds, "text_needs", game)
        return Trial(view=view, source=source, modules=process.call(seconds, "modules"), text=text)
    except _FaultError as error:
        if strict:
            raise error.strictly(name) from None
        return Trial(view=kind.defaults[kind.view_option], source=source, failure=error.fault.message)
    finally:
        process.stop()


class AgentProxy:
    """Plays one game at a time. A move that is forfeited comes back as its `Fault`.

    Raising or nonsense costs the move. Being late, crashing, or failing to start or reset costs the rest of the game.
    """

    _faults = (Fault,)  # `TextSeats` hands these on to the referee

    def __init__(
        self,
        name: str,
        trial: Trial,
        game: str,
        read_action: Callable[[Any], float],
        seats: int,
        limits: Outside,
        seeds: Callable[[int], int],
        strict: bool,
        travelled: bool,
        options: Mapping[str, Any] = {},
        sent: ScriptAgent | None = None,
    ) -> None:
        self.needs: dict[str, Any] = trial.text or {game_class(game).view_option: trial.view}
        carry(self, carried_by(name))
        self._name, self._table, self._view, self._read_action = name, (game, seats), trial.view, read_action
        self._move_seconds = limits.move_seconds or (_TEXT_SECONDS if trial.text else MOVE_SECONDS[game])
        self._startup_seconds = limits.startup_seconds
        self._seeds, self._strict, self._travelled = seeds, strict, travelled
        self._options, self._factory = options, sent or name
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
            self._out = self._fault(error)._replace(kind="startup")

    def act_batch(self, observations: Any, ids: Array, questions: Sequence[Any] | None = None) -> list[Any]:
        return [
            self._act(seat, one_row(observations, row), {} if questions is None else {"question": questions[row]})
            for row, seat in enumerate(ids.tolist())
        ]

    def close(self) -> None:
        if self._process:
            self._process.stop()

    def _start(self, count: int) -> _Process:
        if not (self._process and self._process.running):
            self._process, self._built_here = _Process(), 0
        while self._built_here < count:
            self._built += 1
            try:
                seed = self._seeds(self._built) % 2**31
                view = self._process.call(
                    self._startup_seconds, "build", self._factory, *self._table, seed, self._options
                )
            except _FaultError as error:
                if self._travelled and error.answer.missing:
                    raise InputError(
                        f"{plain(self._name)} starts on the driver but not on a worker: {error.fault.message}. Its own "
                        "modules travel; install other packages on every node, and keep its data inside its package"
                    ) from None
                raise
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
        if self._strict:
            raise error.strictly(self._name) from None
        return error.fault
