"""A batch uses threads only where they pay, and they change no result."""

import dataclasses
import os
import threading

import numpy as np
import pytest

from guesszoo.interfaces import threads
from guesszoo.modules import game_module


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


@pytest.mark.parametrize(("game", "options"), [("records", {"finish": 5}), ("wild_guess", {"hand_size": 1})])
def test_threads_change_nothing(game, options, monkeypatch):
    monkeypatch.setattr(threads, "LEAST_DECISIONS", 1)

    def play(count):
        games, chance = game_module(game).batch(37, seed=0, threads=count, **options), np.random.default_rng(0)
        steps = [games.reset()]
        for _ in range(30):
            masks = steps[-1].action_mask
            actions = (
                chance.uniform(-1, 1, (37, 4)) if masks is None else (chance.random(masks.shape) + masks).argmax(1)
            )
            steps.append(games.step(actions))
        assert any(step.terminated.any() for step in steps)
        return [dataclasses.astuple(step) for step in steps]

    np.testing.assert_equal([play(2), play(4)], [play(1)] * 2)
