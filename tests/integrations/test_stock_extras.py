"""The stock wrappers that need further packages, on our vector envs and on the stock ones, and SuperSuit's copies."""

import gymnasium
import numpy as np
import pygame
import supersuit
import torch
from gymnasium.wrappers import vector
from moviepy.video.io.VideoFileClip import VideoFileClip
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import VecVideoRecorder

from guesszoo import records_v1
from guesszoo_baselines.one_seat.sb3_env import make_vec_env
from one_seat.side_by_side import COUNT, SHORT, WILD_GUESS, assert_same, play_gymnasium, play_sb3


def frames(folder):
    (file,) = folder.glob("*.mp4")
    with VideoFileClip(str(file)) as clip:
        return np.array(list(clip.iter_frames()))


def assert_same_video(folder):
    ours = frames(folder / "ours")
    assert np.array_equal(ours, frames(folder / "stock"))
    assert not np.array_equal(ours[0], ours[-1])


def both(**options):
    return [gymnasium.make_vec(WILD_GUESS, COUNT, way, **SHORT[WILD_GUESS], **options) for way in (None, "sync")]


def test_sb3_records_the_same_video(tmp_path):
    for name, make in (("ours", make_vec_env), ("stock", env_util.make_vec_env)):
        envs = make(WILD_GUESS, COUNT, 4, env_kwargs=SHORT[WILD_GUESS])
        play_sb3(envs := VecVideoRecorder(envs, str(tmp_path / name), lambda step: step == 0, video_length=2), 2)
        envs.close()
    assert_same_video(tmp_path)


def test_gymnasium_records_the_same_video(tmp_path):
    for name, envs in zip(("ours", "stock"), both(render_mode="rgb_array"), strict=True):
        recorder = vector.RecordVideo(envs, str(tmp_path / name), step_trigger=lambda step: step == 0, video_length=2)
        play_gymnasium(recorder, 3)
        recorder.close()
    assert_same_video(tmp_path)


def test_tensors_come_out_the_same():
    for wrap in (vector.NumpyToTorch, lambda envs: vector.ArrayConversion(envs, np, torch)):
        ours, stock = (play_gymnasium(wrap(envs), convert=torch.as_tensor) for envs in both())
        assert isinstance(ours[1][0], torch.Tensor)
        assert_same(ours, stock)


def test_a_window_shows_the_same(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    shown = []
    for envs in both(render_mode="rgb_array"):
        window = vector.HumanRendering(envs, (600, 400))
        window.reset(seed=0)
        shown.append(pygame.surfarray.array3d(window.window))
        window.close()
    assert np.array_equal(*shown)
    assert np.ptp(shown[0]) > 0


def different_games(envs):
    """Over three cards, since a first observation holds only sureness, which two games often share."""
    envs.reset()
    observations = [envs.step(np.zeros((envs.num_envs, 1), np.float32))[0].reshape(8, -1).copy() for _ in range(6)]
    return len(np.unique(np.hstack(observations), axis=0))


def test_supersuits_copies_deal_alike_until_they_are_seeded():
    env = records_v1.parallel_env()
    env.reset(seed=0)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8, base_class="stable_baselines3")
    assert different_games(envs) == 1
    envs.venv.reset(seed=0)
    assert different_games(envs) == 8


def test_supersuits_copies_of_an_env_that_was_never_reset_differ():
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(records_v1.parallel_env()), 8)
    assert different_games(envs) == 8
