import numpy as np
import pytest

from guesszoo_training.algorithms.selfplay.buffer import LAST, PENDING, Buffer


def decide(buffer, seat, value):
    buffer.add(np.array([seat]), value=np.float32([value]), discount=np.float32([0.5]))


def pay(buffer, *payoffs, over=False):
    buffer.pay(np.array([payoffs], float), np.array([over]))


def test_a_transition_runs_to_the_same_seats_next_decision():
    buffer = Buffer(seats=2, capacity=8)
    for seat, value, payoffs in [(0, 1, (1, -1)), (1, 2, (-4, 4)), (1, 3, (-8, 8)), (0, 4, (16, -16))]:
        decide(buffer, seat, value)
        pay(buffer, *payoffs, over=value == 4)
    assert buffer.following[:4].tolist() == [3, 2, LAST, LAST]
    assert buffer.columns["reward"][:4].tolist() == [1 - 4 - 8, 4, 8 - 16, 16]
    # With lambda 1, the discounted return less the value; with 0, one step's error.
    assert buffer.advantages(1.0).tolist() == [-11 + 8 - 1, 4 - 4 - 2, -8 - 3, 16 - 4]
    assert buffer.advantages(0.0).tolist() == [-11 + 2 - 1, 4 + 1.5 - 2, -8 - 3, 16 - 4]


def test_a_pending_decision_keeps_its_rewards_for_the_next_update():
    buffer = Buffer(seats=2, capacity=8)
    decide(buffer, 1, 1)
    decide(buffer, 1, 2)
    pay(buffer, -3, 3)
    assert [batch.places.tolist() for batch in buffer.minibatches(4, 1, np.random.default_rng(0))] == [[0]]
    buffer.keep_pending()
    assert (buffer.size, buffer.following[0]) == (1, PENDING)
    assert not list(buffer.minibatches(4, 1, np.random.default_rng(0)))
    pay(buffer, -1, 1, over=True)
    assert buffer.advantages(1.0).tolist() == [3 + 1 - 2]


@pytest.mark.parametrize(("size", "longest"), [(32, 1), (32, 5), (2, 7), (10_000, 100), (10**22, 10**22)])
def test_minibatches_hold_each_transition_once_in_sequences_from_one_game(size, longest):
    random, buffer, game = np.random.default_rng(0), Buffer(seats=12, capacity=600), np.zeros(6, int)
    for _ in range(60):
        ids = 2 * np.arange(6) + random.integers(2, size=6)
        buffer.add(ids, sitting=1000 * ids + game)
        over = random.random(6) < 0.06
        buffer.pay(np.zeros((6, 2)), over)
        game += over
    batches = list(buffer.minibatches(size, longest, random))
    complete = np.flatnonzero(buffer.following[: buffer.size] != PENDING)
    assert sorted(np.concatenate([batch.places for batch in batches])) == complete.tolist()
    assert min(longest, 10) <= max(len(batch.widths) for batch in batches) <= longest
    for places, widths in batches:
        steps = np.split(places, np.cumsum(widths)[:-1])
        for earlier, later in zip(steps, steps[1:], strict=False):  # noqa: RUF007
            assert (buffer.following[earlier[: len(later)]] == later).all()
            assert (buffer.columns["sitting"][earlier[: len(later)]] == buffer.columns["sitting"][later]).all()
