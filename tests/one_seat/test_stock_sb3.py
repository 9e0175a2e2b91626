"""SB3's stock wrappers, helpers and `make_vec_env`'s arguments do on our `VecEnv` what they do on its own."""

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common import env_util, vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor, load_results

from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv, make_vec_env
from one_seat.side_by_side import COUNT, RECORDS, SHORT, WILD_GUESS, assert_same, play_sb3, some_actions

WRAPPERS = {
    "VecNormalize": {},
    "VecFrameStack": {"n_stack": 3},
    "VecCheckNan": {"raise_exception": True},
    "VecMonitor": {"info_keywords": ("share",)},
}
ELSEWHERE = {"VecTransposeImage", "VecExtractDictObs", "VecVideoRecorder"}  # images, dicts, the integration tests


def both(name, env_kwargs=None, **arguments):
    options = SHORT[name] | (env_kwargs or {})
    return [make(name, COUNT, 4, env_kwargs=options, **arguments) for make in (make_vec_env, env_util.make_vec_env)]


def test_no_stock_wrapper_is_left_out():
    classes = {name: kind for name in vec_env.__all__ if isinstance(kind := getattr(vec_env, name), type)}
    wrappers = {name for name, kind in classes.items() if vec_env.VecEnvWrapper in kind.__mro__[1:]}
    assert wrappers == {*WRAPPERS, *ELSEWHERE}


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("name", SHORT)
def test_each_wrapper_gives_the_same(name, wrapper):
    ours, stock = both(name)
    assert type(ours) is OneSeatVecEnv
    played = [play_sb3(getattr(vec_env, wrapper)(envs, **WRAPPERS[wrapper])) for envs in (ours, stock)]
    assert_same(*played)
    assert any(step[2].any() for step in played[0][1:-1])


@pytest.mark.parametrize(
    "arguments",
    [
        {"env_kwargs": {"max_episode_steps": 2}},
        {"start_index": 5},
        {"wrapper_class": gymnasium.wrappers.ClipReward, "wrapper_kwargs": {"max_reward": 0}},
        {"vec_env_cls": vec_env.DummyVecEnv, "vec_env_kwargs": {}},
    ],
)
@pytest.mark.parametrize("name", SHORT)
def test_each_argument_does_the_same(name, arguments):
    ours, stock = both(name, **arguments)
    assert_same(play_sb3(ours), play_sb3(stock))
    assert_same(ours.action_space.sample(), stock.action_space.sample())


def test_the_monitors_files_hold_the_same_games(tmp_path):
    logs = []
    for make, folder in ((make_vec_env, tmp_path / "ours"), (env_util.make_vec_env, tmp_path / "stock")):
        envs = make(
            RECORDS, COUNT, 4, 2, str(folder), None, SHORT[RECORDS], monitor_kwargs={"info_keywords": ("seat",)}
        )
        play_sb3(envs)
        envs.close()
        logs.append(sorted(load_results(str(folder))[["r", "l", "seat"]].round(5).to_numpy().tolist()))
    assert logs[0] == logs[1] != []


@pytest.mark.parametrize("name", SHORT)
def test_evaluation_and_attributes_give_the_same(name):
    class Model:
        def predict(self, observations, **_):
            return some_actions(space, 1), None

    def use(envs):
        seen = [evaluate_policy(Model(), envs, 7, return_episode_rewards=True), envs.env_is_wrapped(Monitor)]
        envs.set_attr("label", "b", indices=1)
        seen += [envs.get_attr("label", [1]), envs.has_attr("snapshot"), envs.has_attr("nothing")]
        return [
            *seen,
            envs.env_method("snapshot", indices=[2, 0]),
            *map(envs.get_attr, ("render_mode", "np_random_seed")),
        ]

    ours, stock = both(name)
    space = ours.action_space
    assert_same(use(ours), use(stock))


def test_options_and_pictures_are_the_same():
    def use(envs):
        envs.set_options({"deal": [["wild-2-color"], ["hearts-1-color"]]})
        return envs.reset(), envs.render(), envs.reset()

    ours, stock = map(use, both(WILD_GUESS))
    assert_same(ours, stock)
    assert np.ptp(ours[1]) > 0
