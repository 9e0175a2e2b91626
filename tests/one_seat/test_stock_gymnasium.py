"""Gymnasium's stock wrappers and `make_vec`'s arguments do on our vector env what they do on the sync one."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector

from guesszoo import records_v0, wild_guess_v0
from guesszoo_baselines.one_seat.gym_env import OneSeatVectorEnv
from one_seat.side_by_side import COUNT, RECORDS, SHORT, WILD_GUESS, assert_same, play_gymnasium

single = gymnasium.wrappers
ON_BOTH = {
    "DictInfoToList": lambda envs: [vector.RecordEpisodeStatistics(envs)],
    "RecordEpisodeStatistics": lambda envs: [envs],
    "FlattenObservation": lambda envs: [envs],
    "NormalizeObservation": lambda envs: [envs],
    "DtypeObservation": lambda envs: [envs, np.float64],
    "ReshapeObservation": lambda envs: [envs, (1, *envs.single_observation_space.shape)],
    "TransformObservation": lambda envs: [envs, np.negative],
    "VectorizeTransformObservation": lambda envs: [envs, single.FlattenObservation],
    "NormalizeReward": lambda envs: [envs],
    "ClipReward": lambda envs: [envs, -0.5, 0.5],
    "TransformReward": lambda envs: [envs, np.tanh],
    "VectorizeTransformReward": lambda envs: [envs, lambda env: single.ClipReward(env, 0, 1)],
    "TransformAction": lambda envs: [envs, np.flipud],
}
ON_FLOATS = {
    "RescaleObservation": lambda envs: [envs, np.float32(0), np.float32(1)],
    "ClipAction": lambda envs: [envs],
    "RescaleAction": lambda envs: [envs, np.float32(0), np.float32(1)],
    "VectorizeTransformAction": lambda envs: [envs, single.ClipAction],
}
FOR_IMAGES_DICTS_OR_JAX = {"GrayscaleObservation", "ResizeObservation", "FilterObservation", "JaxToNumpy", "JaxToTorch"}
IN_THE_INTEGRATION_TESTS = {"RecordVideo", "HumanRendering", "ArrayConversion", "NumpyToTorch"}


def both(name, mode=AutoresetMode.NEXT_STEP, **options):
    ours, stock = (
        gymnasium.make_vec(name, COUNT, way, {"autoreset_mode": mode}, **SHORT[name], **options)
        for way in (None, "sync")
    )
    assert (type(ours), type(stock)) == (OneSeatVectorEnv, SyncVectorEnv)
    return ours, stock


def test_no_stock_wrapper_is_left_out():
    assert set(vector.__all__) <= {*ON_BOTH, *ON_FLOATS, *FOR_IMAGES_DICTS_OR_JAX, *IN_THE_INTEGRATION_TESTS}


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")  # in `DtypeObservation`'s own bounds
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "wrappers"), [(RECORDS, ON_BOTH | ON_FLOATS), (WILD_GUESS, ON_BOTH)])
def test_each_wrapper_gives_the_same(name, wrappers, mode):
    (ours, stock), refused = both(name, mode), []
    for wrapper, arguments in wrappers.items():
        try:
            expected = play_gymnasium(getattr(vector, wrapper)(*arguments(stock)))
        except (AssertionError, ValueError):  # Gymnasium's observation wrappers do not take every mode
            refused.append(wrapper)
            continue
        assert any(len(result) == 5 and result[2].any() for result in expected)
        assert_same(play_gymnasium(getattr(vector, wrapper)(*arguments(ours))), expected)
    assert all("Observation" in wrapper and mode is not AutoresetMode.NEXT_STEP for wrapper in refused), refused


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", SHORT)
def test_a_step_limit_cuts_the_same_games_off(name, mode):
    ours, stock = map(play_gymnasium, both(name, mode, max_episode_steps=2, disable_env_checker=True))
    assert_same(ours, stock)
    assert ours[2][3].any()


@pytest.mark.parametrize(
    "arguments",
    [
        {"wrappers": [single.TimeAwareObservation], "max_episode_steps": 3},
        {"wrappers": [single.FlattenObservation], "vector_kwargs": {"autoreset_mode": "SameStep"}},
        {"vector_kwargs": {"copy": False, "autoreset_mode": "SameStep"}},
        {"render_mode": "ansi_list"},
    ],
)
def test_arguments_that_need_single_envs_get_them(arguments):
    ours, stock = (gymnasium.make_vec(RECORDS, COUNT, way, **arguments, finish=6) for way in (None, "sync"))
    assert_same(play_gymnasium(ours), play_gymnasium(stock))
    assert ours.metadata["autoreset_mode"] == stock.metadata["autoreset_mode"]
    assert type(gymnasium.make_vec(RECORDS, COUNT)) is OneSeatVectorEnv  # the registry is as it was


def test_the_spec_makes_the_same_env_again():
    envs = both(WILD_GUESS, AutoresetMode.SAME_STEP, max_episode_steps=2)[0]
    again = gymnasium.make_vec(envs.spec)
    assert type(again) is OneSeatVectorEnv
    assert_same(play_gymnasium(again), play_gymnasium(envs))


@pytest.mark.parametrize("name", SHORT)
def test_seeds_masks_and_calls_reach_the_same_games(name):
    def use(envs):
        seen = [envs.reset(seed=[5, 9, 2]), envs.get_attr("np_random_seed"), envs.reset(seed=[None, 1, None])]
        seen += [envs.reset(seed=7, options={"reset_mask": np.array([True, False, True])}), envs.reset()]
        envs.set_attr("label", ["a", "b", "c"])
        names = ("label", "snapshot", "observation_layout", "render_mode", "np_random_seed")
        return [*seen, envs.render(), *map(envs.call, names)]

    assert_same(*map(use, both(name, render_mode="ansi")))


@pytest.mark.parametrize("module", [records_v0, wild_guess_v0])
def test_raw_env_has_its_metadata_before_it_is_made(module):
    assert module.raw_env.metadata == module.env().metadata
    assert "rgb_array" in module.raw_env.metadata["render_modes"]
