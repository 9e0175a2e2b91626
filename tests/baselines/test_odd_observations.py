"""A bot that is given an observation which no game gives says what is wrong with it."""

import gymnasium
import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo_baselines import make_agent


def first_sight(game, **options):
    return gymnasium.make(f"guesszoo/{game.title().replace('_', '')}-v0", **options).reset(seed=0)


@pytest.mark.parametrize("name", ["median", "human", "wary", "tactician", "pretrained"])
@pytest.mark.parametrize("odd", [np.nan, np.inf, 1e300])
def test_a_value_that_is_not_finite_is_named(name, odd):
    agent = make_agent(name, "records")
    observation, info = first_sight("records", **agent.needs)
    observation = observation.astype(np.float64)
    observation[14] = odd
    if "action_mask" in info:
        observation = {"observation": observation, "action_mask": info["action_mask"]}
    with pytest.raises(InputError, match="at place 14, which no game gives"):
        agent.act(observation)


@pytest.mark.parametrize("name", ["random", "counter", "pretrained"])
def test_a_flat_observation_gets_advice_that_works(name):
    agent = make_agent(name, "wild_guess")
    observation, info = first_sight("wild_guess", **agent.needs)
    with pytest.raises(InputError, match=r'pass \{"observation": observation, "action_mask": info\["action_mask"\]\}'):
        agent.act(observation)
    assert info["action_mask"][agent.act({"observation": observation, "action_mask": info["action_mask"]})]


def test_normalized_counts_and_empty_masks_are_refused():
    agent, (observation, info) = make_agent("counter", "wild_guess"), first_sight("wild_guess")
    with pytest.raises(InputError, match="not normalized"):
        agent.act({"observation": observation / 7, "action_mask": info["action_mask"]})
    with pytest.raises(InputError, match="allows no action"):
        agent.act({"observation": observation, "action_mask": 0 * info["action_mask"]})
