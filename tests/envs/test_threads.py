"""A batch uses threads only where they pay."""

import os
import threading

import pytest

from guesszoo.interfaces import threads


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 3}, raising=False)


@pytest.mark.parametrize(("decisions", "asked", "used"), [(4096, 2, 1), (20_000, 4, 2), (10**6, 3, 3), (10**6, 9, 4)])
def test_each_thread_gets_a_core_and_enough_to_do(decisions, asked, used):
    parts = threads.parts_of(1001, decisions, asked)
    assert len(parts) == used
    assert [game for part in parts for game in range(1001)[part]] == list(range(1001))


def test_the_caller_takes_over_from_a_thread_that_has_not_begun():
    last_is_done = threading.Event()

    def work(part):
        if part == 1:
            assert last_is_done.wait(30)
        if part == 2:
            last_is_done.set()
        return part

    assert threads.Threads(2).map(work, [0, 1, 2]) == [0, 1, 2]  # the one other thread is held up by part 1
