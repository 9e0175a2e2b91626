"""Decisions of many seats in one flat buffer, each linked to the same seat's next decision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array, kernel

PENDING, LAST = -1, -2  # in place of a link: the seat has not decided again yet; its game ended first


@kernel
def _link(ids: Array, start: int, latest: Array, following: Array) -> None:
    for i in range(len(ids)):
        if latest[ids[i]] >= 0:
            following[latest[ids[i]]] = start + i
        latest[ids[i]], following[start + i] = start + i, PENDING


@kernel
def _pay(payoffs: Array, over: Array, latest: Array, rewards: Array, following: Array) -> None:
    for row in range(payoffs.shape[0]):
        for seat in range(payoffs.shape[1]):
            seat_id = row * payoffs.shape[1] + seat
            if latest[seat_id] >= 0:
                rewards[latest[seat_id]] += payoffs[row, seat]
                if over[row]:
                    following[latest[seat_id]], latest[seat_id] = LAST, -1


@kernel
def _estimate(rewards: Array, values: Array, discounts: Array, following: Array, decay: float, out: Array) -> None:
    for i in range(len(out) - 1, -1, -1):
        after = following[i]
        out[i] = 0.0 if after == PENDING else rewards[i] - values[i]
        if after >= 0:
            out[i] += discounts[i] * (values[after] + decay * out[after])


@kernel
def _cut(following: Array, longest: int, lengths: Array) -> None:
    """Turn `lengths`, all ones, into each sequence's length at its first decision, and zero elsewhere."""
    for first in range(len(lengths)):
        if following[first] == PENDING:
            lengths[first] = 0
        at = following[first]
        while 0 < lengths[first] < longest and at >= 0 and following[at] != PENDING:
            lengths[first], lengths[at], at = lengths[first] + 1, 0, following[at]


class Minibatch(NamedTuple):
    """Sequences packed as torch packs them: all first decisions, then all second ones, longest sequence first."""

    places: Array
    widths: list[int]  # how many sequences have a first, second, ... decision


class Buffer:
    """Whatever `add` is given is kept by name in `columns`, beside the rewards that follow each decision."""

    def __init__(self, seats: int, capacity: int) -> None:
        self.size = 0
        self.columns: dict[str, Array] = {"reward": np.zeros(capacity, np.float32)}
        self.following = np.zeros(capacity, np.int64)
        self._latest = np.full(seats, -1)  # by seat id: its pending decision

    def add(self, ids: Array, **values: Array) -> None:
        places = slice(self.size, self.size + len(ids))
        for name, value in values.items():
            if name not in self.columns:
                self.columns[name] = np.empty((len(self.following), *value.shape[1:]), value.dtype)
            self.columns[name][places] = value
        self.columns["reward"][places] = 0
        _link(ids, self.size, self._latest, self.following)
        self.size = places.stop

    def pay(self, payoffs: Array, over: Array) -> None:
        """Add a step's `(games, seats)` rewards to each seat's latest decision, whoever has moved since."""
        _pay(payoffs, over, self._latest, self.columns["reward"], self.following)

    def advantages(self, decay: float) -> Array:
        """Generalised advantage estimates from the columns `value` and `discount`; 0 for pending decisions."""
        out, columns = np.empty(self.size, np.float32), self.columns
        _estimate(columns["reward"], columns["value"], columns["discount"], self.following, decay, out)
        return out

    def minibatches(self, size: int, longest: int, random: np.random.Generator) -> Iterator[Minibatch]:
        """Every complete transition once, about `size` at a time, in sequences of up to `longest` from one game."""
        lengths, size, longest = np.ones(self.size, np.int64), min(size, 2 * self.size), min(longest, self.size)
        _cut(self.following, longest, lengths)
        firsts = random.permutation(np.flatnonzero(lengths))
        if not len(firsts):
            return
        # The last one takes in a remainder of less than half the size.
        ends = np.searchsorted(np.cumsum(lengths[firsts]), np.arange(size, lengths.sum() - size // 2, size), "right")
        for part in np.split(firsts, np.unique(ends[ends > 0])):
            if longest == 1:
                yield Minibatch(part, [len(part)])
                continue
            part = part[np.argsort(-lengths[part], kind="stable")]
            steps = [part]
            for step in range(1, lengths[part[0]]):
                steps.append(self.following[steps[-1][: np.count_nonzero(lengths[part] > step)]])
            yield Minibatch(np.concatenate(steps), [len(step) for step in steps])

    def clear(self) -> None:
        self.size = 0
        self._latest[:] = -1

    def keep_pending(self) -> None:
        """Drop the complete transitions. Each seat's pending one is completed, and learnt from, next time."""
        ids = np.flatnonzero(self._latest >= 0)
        self.size = len(ids)
        for column in self.columns.values():
            column[: self.size] = column[self._latest[ids]]
        self.following[: self.size] = PENDING
        self._latest[ids] = np.arange(self.size)
