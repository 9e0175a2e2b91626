"""One short use of each extra. `test_lowest_versions.py` runs these, since their own tests take minutes."""

from pathlib import Path

import pytest

from guesszoo_evaluation import evaluate, run_tournament, to_minari
from guesszoo_training import train
from llm.conftest import llm, server  # noqa: F401
from selfplay.small import small_config
from training.tiny import guesszoo, tiny_config


@pytest.mark.parametrize("algorithm", ["ppo", "recurrent_ppo"])
def test_sb3_with_tensorboard(tmp_path, algorithm):
    run = train(tiny_config(tmp_path), tmp_path / "run", overrides=["steps=256", f"sb3.algorithm={algorithm}"])
    assert run.evaluation["random"]["games"] >= 100
    assert list(run.folder.glob("tensorboard/events*"))


def test_a_users_network_through_onnx(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "training" / "own")
    run = train(small_config("wild_guess", "network=python:own_networks:Attending", "steps=250"), tmp_path / "run")
    assert evaluate(run.folder / "policy.onnx", "wild_guess", 3, games=6).illegal == 0


def test_parquet_and_minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    file = tmp_path / "decisions.parquet"
    assert guesszoo("evaluate", "median", "--game=records", "--games=4", f"--decisions={file}", "--observations") == 0
    assert to_minari(file, "records/median-v0", "median").total_episodes == 4


def test_a_language_model(llm, server):  # noqa: F811
    assert evaluate(llm(), "records", games=8).games == 8
    assert server.paid


def test_a_tournaments_report(tmp_path):
    config = {"game": "wild_guess", "deals": 10, "entrants": ["random", "counter"]}
    assert "counter" in run_tournament(config, tmp_path / "out").report.read_text("utf-8")
