"""A cap on the tokens that are paid for, while many requests are in flight."""

import contextlib
import math
import threading
from collections.abc import Iterator

from guesszoo.errors import InputError

__all__ = ["BudgetError"]


class BudgetError(InputError):
    """The tokens allowed are used up. The same run goes on where it stopped when it is started again."""


class Budget:
    """Requests go out together only while the most that they can cost fits, and one by one after that.

    The first goes alone too, which also lets a wrong key or model fail after a single request.
    """

    def __init__(self, tokens: int | None) -> None:
        self._limit = math.inf if tokens is None else tokens
        self._spent = self._lost = self._reserved = 0
        self._dearest: int | None = None
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def reserved(self, most: int) -> Iterator[None]:
        """Wait for room for a request that can cost `most`."""
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._has_room(most))
            if self._spent + (self._dearest or 1) > self._limit:
                raise self._reached()
            most = max(most, self._dearest or 1)
            self._reserved += most
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= most
                self._changed.notify_all()

    def pay(self, tokens: int) -> None:
        with self._changed:
            self._spent += tokens
            self._dearest = max(tokens, self._dearest or 0)

    def pay_for_lost_reply(self, most: int) -> None:
        """The server may have written all of a reply that never arrived."""
        with self._changed:
            most = max(most, self._dearest or 0)
            self._spent += most
            self._lost += most

    def _has_room(self, most: int) -> bool:
        return self._dearest is not None and self._spent + self._reserved + max(most, self._dearest) <= self._limit

    def _reached(self) -> BudgetError:
        message = f"the budget of {self._limit:,} tokens is reached: {self._spent - self._lost:,} are spent"
        if self._lost:
            message += f", replies that never arrived may have cost {self._lost:,} more"
        if self._dearest:
            message += f", and a request has cost up to {self._dearest:,}"
        return BudgetError(message)
