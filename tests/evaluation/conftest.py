import csv
import sys
from pathlib import Path

import numpy as np
import pytest

from guesszoo.registry import game_class
from guesszoo_baselines.networks.checkpoint import FILE_NAME, Checkpoint, describe_fit, save_checkpoint
from guesszoo_cli.main import main


@pytest.fixture
def rogues(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).with_name("outside_agents"))
    return "python:rogues:Rogue"


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs `guesszoo` in this process, and returns its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["guesszoo", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", sys.path.copy())
        with pytest.raises(SystemExit) as ending:
            main()
        return (ending.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def run_folder(tmp_path):
    """Makes the run folder of an untrained policy for two-player Wild Guess."""

    def make(seed, **notes):
        setting, folder = game_class("wild_guess")(), tmp_path / f"run{seed}"
        weight = np.random.default_rng(seed).normal(0, 0.1, (7, setting.layouts["recall"].size)).astype(np.float32)
        weights = {"0.weight": weight, "0.bias": np.zeros(7, np.float32)}
        checkpoint = Checkpoint("wild_guess", {}, describe_fit(setting, "recall"), ["linear"], weights, notes)
        save_checkpoint(folder / FILE_NAME, checkpoint)
        return folder

    return make


@pytest.fixture
def read_games():
    def read(folder):
        with (folder / "games.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read
