"""Sweeps of a config that names the user's own network or algorithm, in local workers and on Ray."""

import importlib.util
from pathlib import Path

import pytest
import ray

from guesszoo_evaluation.workers.loopback import loopback_ray
from guesszoo_training import sweep, train
from training.tiny import tiny_config

ROOT = Path(__file__).parents[2]
NETWORK = ["network=python:own_networks:Gated", "steps=512"]
ALGORITHM = ["steps=2048", "evaluation.games=100", "env.hand_size=4"]


@pytest.fixture(scope="module")
def address():
    with loopback_ray(num_cpus=1):
        yield ray.get_runtime_context().gcs_address


@pytest.mark.parametrize(
    ("module", "overrides", "axis"),
    [
        ("tests/training/own/own_networks.py", NETWORK, "network_options.width=4,8"),
        ("examples/own_algorithm.py", ALGORITHM, "settings.width=4,8"),
    ],
)
def test_workers_and_ray_give_the_same_runs(address, tmp_path, monkeypatch, module, overrides, axis):
    module = ROOT / module
    monkeypatch.syspath_prepend(module.parent)
    assert ray.get(ray.remote(lambda: importlib.util.find_spec(module.stem)).remote()) is None
    config = tiny_config(tmp_path) if overrides is NETWORK else module.with_suffix(".toml")

    def run(name, **spreading):
        return sweep(config, tmp_path / name, 1, [axis], overrides=overrides, **spreading)

    rows = run("here", workers=2)
    assert [row["error"] for row in rows] == [""] * len(rows)
    assert run("there", ray=address) == rows
    home = tmp_path / "there" / "setting1-seed0"
    (home / "evaluation.json").unlink()
    assert run("there", ray=address, resume=True) == rows
    assert train(home / "config.toml", home, overrides=["steps=4096"], resume=True).steps >= 4096
