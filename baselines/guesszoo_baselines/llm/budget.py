"""A cap on the tokens that are paid for, while many requests are in flight."""

import contextlib
import math
import threading
from collections.abc import Iterator

from guesszoo.errors import InputError


class BudgetError(InputError):
    """The tokens allowed are used up. The same run goes on from its cache when it is started again."""


class Budget:
    """Requests go out together only while the most that they can cost fits, and one by one after that.

    The first goes alone too, which also lets a wrong key or model fail after a single request.
    """

    def __init__(self, tokens: int | None) -> None:
        self._limit = math.inf if tokens is None else tokens
        self._spent = self._reserved = 0
        self._dearest: int | None = None
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def reserved(self, most: int) -> Iterator[None]:
        """Wait for room for a request that can cost `most`."""
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._has_room(most))
            if self._spent + (self._dearest or 0) > self._limit:
                raise BudgetError(
                    f"the budget of {self._limit:,} tokens is reached: {self._spent:,} are spent, and a request has "
                    f"cost up to {self._dearest:,}"
                )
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

    def renew(self) -> None:
        with self._changed:
            self._spent, self._dearest = 0, None

    def _has_room(self, most: int) -> bool:
        return self._dearest is not None and self._spent + self._reserved + max(most, self._dearest) <= self._limit
