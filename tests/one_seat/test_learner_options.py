import gymnasium
import numpy as np
import pytest

from guesszoo import InputError


@pytest.mark.parametrize("players", [2, 3, 4])
def test_without_masks_a_suit_stands_for_its_color_and_for_a_target(players):
    options = {"num_players": players, "illegal_action": "raise"}
    free = gymnasium.make("guesszoo_baselines:guesszoo/WildGuess-v0", masks=False, **options)
    masked = gymnasium.make("guesszoo_baselines:guesszoo/WildGuess-v0", **options)
    assert free.action_space == gymnasium.spaces.Discrete(4)
    random, kinds = np.random.default_rng(0), set()
    for seed in range(12):
        free.reset(seed=seed)
        mask, over = masked.reset(seed=seed)[1]["action_mask"], False
        while not over:
            suit = int(random.integers(4))
            kinds.add(kind := 0 if mask[0] else 1 if mask[2] else 2)
            observation, reward, over, _, info = masked.step([suit // 2, 2 + suit, 6 + suit % (players - 1)][kind])
            seen, paid, *_ = free.step(suit)
            assert (seen.tolist(), paid) == (observation.tolist(), reward)
            mask = info["action_mask"]
    assert len(kinds) == min(players, 3)


def test_the_learner_carries_its_knowledge_into_every_seat():
    own = {"knowledge": {"scale": 0}}
    env = gymnasium.make("guesszoo_baselines:guesszoo/Records-v0", knowledge="gaussian", learner=own)
    for seed in range(8):
        seat = env.reset(seed=seed)[1]["seat"]
        table = env.unwrapped.snapshot()
        assert [hunch == table["answer"] for hunch in table["hunches"]] == [other == seat for other in range(4)]


def test_knowledge_by_seat_needs_a_fixed_seat():
    uneven = {"model": "gaussian", "scale": [0.3, 0, 0.3, 0.3]}
    with pytest.raises(InputError, match=r"knowledge\.scale differs by seat.*fix its seat"):
        gymnasium.make("guesszoo_baselines:guesszoo/Records-v0", knowledge=uneven)
    env = gymnasium.make("guesszoo_baselines:guesszoo/Records-v0", knowledge=uneven, seat=1)
    env.reset(seed=0)
    table = env.unwrapped.snapshot()
    assert table["hunches"][1] == table["answer"]
