"""Configs that train in a blink, and the command line run in this process."""

import sys

import pytest

from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_cli.main import main

TINY = """
game = "wild_guess"
steps = 2048
checkpoint_every = 1024
opponents = ["counter", "random"]

[env]
hand_size = 4
max_turns = 60
illegal_action = "raise"

[evaluation]
games = 100

[sb3]
n_envs = 8
n_steps = 32
batch_size = 256
n_epochs = 1
net_arch = [8]
"""
RECORDS = ['game="records"', "env={}", 'opponents="human"']  # overrides that turn it into a Records config


def tiny_config(folder):
    (path := folder / "tiny.toml").write_text(TINY)
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def guesszoo(*arguments):
    """The exit status."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["guesszoo", *map(str, arguments)])
        patch.setattr(sys, "path", list(sys.path))
        with pytest.raises(SystemExit) as stop:
            main()
    return stop.value.code


def stop_after(last):
    """A progress hook that presses Ctrl-C."""

    def progress(steps, figures):
        if steps > last:
            raise KeyboardInterrupt

    return progress


def weights_whole_and_resumed(run, folder, *changes):
    """Of an unbroken `run(folder, *changes)`, and of one that was interrupted after its first save."""
    whole, cut = folder / "whole", folder / "cut"

    def stop(steps, figures):
        if (cut / "state.safetensors").exists():
            raise KeyboardInterrupt

    run(whole, *changes)
    with pytest.raises(KeyboardInterrupt):
        run(cut, *changes, progress=stop)
    assert load_checkpoint(cut).notes["steps"] < load_checkpoint(whole).notes["steps"]
    run(cut, *changes, resume=True)
    return load_checkpoint(whole).weights, load_checkpoint(cut).weights
