"""Run folders: what they hold, and that nothing in them is lost."""

import json
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from guesszoo.errors import InputError
from guesszoo.files.lock import locked
from guesszoo.seeds import spread
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.one_seat.games import OneSeat
from guesszoo_evaluation import evaluate
from guesszoo_training import load_config, train
from guesszoo_training.run import Run
from training.tiny import RECORDS, contents, guesszoo, tiny_config

STORED = Path(__file__).parents[1] / "stored" / "run_v1"


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return tiny_config(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="module")
def finished(config, tmp_path_factory):
    return train(config, tmp_path_factory.mktemp("finished"), seed=3)


def weights(folder):
    return load_checkpoint(folder).weights


def stop_at(last):
    def progress(steps, figures):
        if steps == last:
            raise KeyboardInterrupt

    return progress


def test_a_run_folder_explains_itself(config, finished):
    folder = finished.folder
    assert load_config(folder / "config.toml") == load_config(config, seed=3)
    about = json.loads((folder / "run.json").read_text())
    assert (about["seed"], about["versions"]["torch"]) == (3, torch.__version__)
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("train/value_loss")
    assert [event.step for event in logged] == list(range(256, 2049, 256))
    assert (folder / "model.zip").is_file()
    saved = json.loads((folder / "evaluation.json").read_text())["against"]
    table = {"hand_size": 4, "max_turns": 60, "illegal_action": "raise"}
    again = evaluate(folder, "wild_guess", against="random", games=100, **table).to_dict()
    assert saved == finished.evaluation
    assert (list(saved), saved["random"], again["illegal"]) == (
        ["counter", "random"],
        again | {"agent": "checkpoint.safetensors"},
        0,
    )


def test_one_seed_repeats_its_result_and_another_does_not(config, finished, tmp_path):
    again, other = train(config, tmp_path / "again", seed=3), train(config, tmp_path / "other", seed=4)
    np.testing.assert_equal(weights(again.folder), weights(finished.folder))
    assert again.evaluation == finished.evaluation
    assert not np.array_equal(weights(other.folder)["0.weight"], weights(finished.folder)["0.weight"])


def test_training_deals_are_new_and_never_those_of_an_evaluation(config, tmp_path, monkeypatch):
    dealt, advance = [], OneSeat._advance

    def advance_aloud(games, actions, restart, *rest):
        before = games.game.games["seed"].copy()
        report = advance(games, actions, restart, *rest)
        after = games.game.games["seed"]
        dealt.extend(after[(after != before) | (restart if len(restart) else False)].tolist())
        return report

    monkeypatch.setattr(OneSeat, "_advance", advance_aloud)
    for seed in (0, 1):
        train(config, tmp_path / str(seed), seed=seed, overrides=["evaluation.games=0"])
    assert len(set(dealt)) == len(dealt) > 500
    assert not set(dealt) & {*range(10_000), *spread(0, 100_000).tolist(), *spread(1, 100_000).tolist()}


@pytest.mark.parametrize(("overrides", "stop"), [([], 512), ([], 1536), ([*RECORDS, "sb3.anneal_noise=true"], 1536)])
def test_a_resumed_run_ends_where_an_unbroken_one_does_and_unpickles_nothing(
    config, tmp_path, monkeypatch, overrides, stop
):
    whole = train(config, tmp_path / "whole", overrides=overrides)
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "cut", overrides=overrides, progress=stop_at(stop))
    for module, name in [(pickle, "load"), (pickle, "loads"), (pickle, "Unpickler"), (torch, "load")]:
        monkeypatch.setattr(module, name, None)
    (tmp_path / "cut" / "model.zip").write_bytes(b"never opened")
    steps = []
    resumed = train(config, tmp_path / "cut", overrides=overrides, resume=True, progress=lambda at, _: steps.append(at))
    assert steps[0] == stop // 1024 * 1024 + 256
    np.testing.assert_equal(weights(resumed.folder), weights(whole.folder))
    assert resumed.evaluation == whole.evaluation


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
@pytest.mark.slow
def test_ctrl_c_or_a_kill_leaves_a_checkpoint_to_go_on_from(config, tmp_path, stop, status):
    folder = tmp_path / "run"
    command = [sys.executable, "-m", "guesszoo_cli", "train", config, "--out", folder, "--set", "steps=100_000_000"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not (folder / "state.safetensors").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
        said = process.communicate()[1]
    assert process.returncode == status, said
    assert "Traceback" not in said
    assert ("--resume" in said) == (stop == signal.SIGINT)
    reached = load_checkpoint(folder).notes["steps"]
    assert guesszoo("train", folder / "config.toml", "--resume", "--set", f"steps={reached + 256}") == 0
    assert load_checkpoint(folder).notes["steps"] == reached + 256
    assert not list(folder.glob(".*.tmp"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--seed", 3], "already holds a run"),
        (["--resume", "--seed", 0], 'seed was "3" and is now "0"'),
        (["--resume", "--seed", 3, "--set", "sb3.gamma=0.5"], "sb3.gamma was"),
    ],
)
def test_a_run_is_never_overwritten(config, finished, capsys, arguments, message):
    before = contents(finished.folder)
    assert guesszoo("train", config, "--out", finished.folder, *arguments) == 2
    assert message in capsys.readouterr().err
    assert contents(finished.folder) == before


def test_resuming_a_finished_run_changes_nothing(config, finished):
    before = contents(finished.folder)
    assert train(config, finished.folder, resume=True) == finished
    assert contents(finished.folder) == before


def test_a_mistake_leaves_no_folder_and_other_folders_alone(config, tmp_path):
    for options, message in [
        ({"overrides": ["opponents=countr"]}, "did you mean 'counter'"),
        ({"overrides": ["evaluation.against=nobody"]}, "no agent 'nobody'"),
        ({"resume": True}, "no run to resume"),
    ]:
        with pytest.raises(InputError, match=message):
            train(config, tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())
    (tmp_path / "thesis.txt").write_text("mine")
    for place, message in [(tmp_path, "not empty"), (tmp_path / "thesis.txt", "is a file")]:
        with pytest.raises(InputError, match=message):
            train(config, place)


def test_two_trainers_cannot_share_a_folder(config, tmp_path):
    with locked(tmp_path), pytest.raises(InputError, match="another process"):
        train(config, tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:200]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'version\\": 1', b'version\\": 2')), "newer"),
        (Path.unlink, "would overwrite the trained agent"),
    ],
)
def test_a_damaged_state_is_reported_and_left(config, finished, tmp_path, damage, message):
    folder = shutil.copytree(finished.folder, tmp_path / "run")
    damage(folder / "state.safetensors")
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        train(config, folder, seed=3, resume=True, overrides=["steps=4096"])
    assert contents(folder) == before


def test_divergence_is_a_clear_error(config, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train(config, tmp_path, overrides=["sb3.learning_rate=1e38", "sb3.n_epochs=4", "sb3.activation=relu"])


def test_a_run_of_version_1_still_plays_and_resumes(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "run")
    config = load_config(folder / "config.toml")
    stored = json.loads((folder / "evaluation.json").read_text())["against"]["counter"]
    assert train(config, folder, resume=True).evaluation["counter"]["win_rate"] == stored["win_rate"]
    assert Run(config, folder).restore().steps == 2048
    assert train(folder / "config.toml", folder, overrides=["steps=2304"], resume=True).steps == 2304
