"""A batch writes into arrays that its caller owns."""

import numpy as np
import pytest

from envs.playing import BOTH_GAMES, SOME_TABLES, choose_all, each, plain
from guesszoo import records_v0, wild_guess_v0
from guesszoo.errors import InputError


def twins(game, options, **more):
    return game.batch(9, seed=0, **options), game.batch(9, seed=0, **options, **more)


@each(SOME_TABLES)
@pytest.mark.parametrize("threads", [1, 2])
def test_the_callers_arrays_get_what_new_ones_would(game, options, threads):
    (fresh, games), rng = twins(game, options, threads=threads), np.random.default_rng(0)
    out = games.empty_step(lambda shape, dtype: np.full(shape, 1, dtype))
    expected, step, ended = fresh.reset(), games.reset(out=out), 0
    for _ in range(60):
        assert plain(step) == plain(expected)
        assert plain(out.rewards) == plain(expected.rewards)
        assert np.shares_memory(step.rewards, out.rewards)
        assert isinstance(step.observation, list) or np.shares_memory(step.observation, out.observation)
        actions = choose_all(fresh, expected, rng)
        expected, step = fresh.step(actions), games.step(actions, out=out)
        ended += len(step.final_observation)
    assert ended


@each(BOTH_GAMES)
def test_a_rollouts_rows_can_be_filled_in_turn(game, options):
    (fresh, games), rng = twins(game, options), np.random.default_rng(0)
    steps, _ = [fresh.reset()], games.reset()
    rollout = np.zeros((5, *steps[0].observation.shape), steps[0].observation.dtype)
    for row in rollout:
        actions = choose_all(fresh, steps[-1], rng)
        steps.append(fresh.step(actions))
        assert plain(games.step(actions, out={"observation": row})) == plain(steps[-1])
    np.testing.assert_array_equal(rollout, [step.observation for step in steps[1:]])


def test_tensors_are_filled_in_place():
    torch = pytest.importorskip("torch")
    fresh, games = twins(records_v0, {})
    out = games.empty_step(lambda shape, dtype: torch.zeros(shape, dtype=getattr(torch, dtype.name)))
    np.testing.assert_array_equal(fresh.reset().observation, games.reset(out=out).observation)
    actions = torch.full((9, 4, 1), 0.1)
    games.step(actions, out=out)
    np.testing.assert_array_equal(out.observation.numpy(), fresh.step(actions).observation)
    for odd in (out.observation.to("meta"), out.observation.clone().requires_grad_()):
        with pytest.raises(InputError, match="in the CPU's memory"):
            games.step(actions, out={"observation": odd})


@pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")
def test_actions_may_lie_in_an_array_that_is_filled():
    fresh, games = twins(wild_guess_v0, {})
    out = games.empty_step()
    expected, step = fresh.reset(), games.reset(out=out)
    for _ in range(9):
        expected, step = fresh.step(expected.to_move), games.step(step.to_move, out=out)
        assert plain(step) == plain(expected)


FLAGS, READ_ONLY = np.zeros(9, bool), np.frombuffer(bytes(9), bool)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (FLAGS, "must be a Step, or a dict"),
        ({"observations": FLAGS}, "observation"),
        ({"final_observation": FLAGS}, "final_observation"),
        ({"terminated": [False] * 9}, "an array or a tensor"),
        ({"terminated": FLAGS[:8]}, r"bool of shape \(9,\)"),
        ({"rewards": np.zeros((9, 2), np.float32)}, "must be float64"),
        ({"rewards": np.zeros((2, 9)).T}, "C-contiguous"),
        ({"terminated": READ_ONLY}, "writable"),
        ({"terminated": FLAGS, "truncated": FLAGS}, "share memory"),
    ],
)
def test_unfit_arrays_are_refused_before_any_game_moves(out, message):
    games = wild_guess_v0.batch(9, seed=0)
    games.reset()
    before = games.state()
    for call in (lambda: games.step(np.zeros(9, np.int64), out=out), lambda: games.reset(out=out)):
        with pytest.raises(InputError, match=message):
            call()
    np.testing.assert_array_equal(games.state(), before)


def test_a_batch_past_the_machines_memory_is_refused(monkeypatch):
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": 2**18, "SC_PAGE_SIZE": 4096}.get, raising=False)
    with pytest.raises(InputError, match=r"this machine has 1\.0 GiB, which is room for at most"):
        records_v0.batch(2**20)
