"""Runs that earlier releases left half finished go on as they began, with the user's unchanged config."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo.files.config import read_config
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_training import load_config, train
from guesszoo_training.migration import FORMER_PRESETS
from training.tiny import guesszoo

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored" / "release_0.2.0"
QUICK = ("run_plain_records", "run_selfplay_records", "run_own", "preset_wild_guess_a2c")
RUNS = [path.parent.name for kind in ("run", "preset") for path in sorted(STORED.glob(f"{kind}_*/run.json"))]


def as_started(name):
    """The config and overrides that the user gave."""
    if name.startswith("preset_"):
        return name.removeprefix("preset_"), json.loads((STORED / f"{name}.json").read_text())
    return STORED / f"{name}.toml", []


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(STORED)
    monkeypatch.chdir(tmp_path)
    return lambda name: shutil.copytree(STORED / name, tmp_path / name)


@pytest.mark.parametrize("name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in RUNS])
def test_a_half_finished_run_ends_as_that_release_ended_it(copy, name):
    (config, overrides), finished = as_started(name), STORED / "finished" / name
    run = train(config, copy(name), overrides=overrides, resume=True)
    then = json.loads((finished / "evaluation.json").read_text())
    assert run.steps == then["steps"]
    assert list(run.evaluation) == [rival.replace("pretrained", "pretrained:v0") for rival in then["against"]]
    for rival, result in then["against"].items():
        same = ("games", "seed", "replay_deals", "num_players", "win_rate")
        assert {key: run.evaluation[rival][key] for key in same} == {key: result[key] for key in same}
        assert run.evaluation[rival]["played"] == ("greedy" if name in ("run_dqn", "run_sac") else "sampled")
    now, weights = load_checkpoint(run.folder).weights, load_checkpoint(finished).weights
    if name == "run_people":
        del weights["3.bias"]  # it is added to every logit, so it changes no move and only rounding drives it
    for key, array in weights.items():
        np.testing.assert_allclose(now[key], array, rtol=1e-3, atol=1e-3)
    assert train(config, run.folder, overrides=overrides, resume=True) == run


@pytest.mark.parametrize("name", RUNS)
def test_the_config_goes_on_with_the_defaults_that_it_began_with(name):
    (config, overrides), own = as_started(name), STORED / name / "config.toml"
    stored = load_config(own).as_data()
    assert load_config(config, overrides, stored=stored) == load_config(own)
    assert (stored["evaluation"]["play"], stored["began_with"]) == ("sampled", "0.2.0")
    if name.startswith("run_") and name not in ("run_selfplay_records", "run_people"):
        assert (stored["opponents"], stored["evaluation"]["replay_deals"]) == ({"random": 1}, True)


def test_a_config_that_was_loaded_first_resumes_too_and_a_change_is_still_refused(copy):
    folder, config = copy("run_plain_records"), load_config(STORED / "run_plain_records.toml")
    assert config.opponents == {"wary": 1}
    with pytest.raises(InputError, match=r"opponents\.random was"):
        train(config, folder, overrides=["opponents=wary"], resume=True)
    with pytest.raises(InputError, match="algorithm was"):
        train("records_selfplay", folder, resume=True)
    assert list(train(config, folder, resume=True).evaluation) == ["random"]


def test_a_language_model_among_the_opponents_keeps_the_defaults_that_it_began_with():
    model = "llm:model=m,base_url=http://127.0.0.1:9/v1"
    stored = read_config(STORED / "run_plain_records" / "config.toml") | {"opponents": {model: 1.0}}
    (resumed,) = load_config({"game": "records", "opponents": model}, stored=stored).pinned().opponents
    (new,) = load_config({"game": "records", "opponents": model}).pinned().opponents
    assert "max_tokens=1024" in resumed
    assert "show=question" in resumed
    assert new == f"{model},show=hunch"


def test_a_former_preset_resumes_by_name_in_its_usual_folder(copy, capsys):
    Path("runs").mkdir()
    copy("preset_wild_guess_a2c").rename("runs/wild_guess_a2c-seed0")
    assert guesszoo("train", "wild_guess_a2c", "--resume") == 0
    assert "against random" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "preset"), [("sb3_records", "records_ppo"), ("sb3_wild_guess", "wild_guess_ppo")])
def test_a_run_of_the_first_release_resumes_by_its_preset(tmp_path, name, preset):
    folder = shutil.copytree(STORED.with_name("release_0.1.0") / name, tmp_path / name)
    before = load_config(folder / "config.toml")
    run = train(preset, folder, overrides=[f"steps={before.steps + 128}", "evaluation.games=8"], resume=True)
    after = load_config(folder / "config.toml")
    assert run.steps > before.steps
    assert (after.opponents, after.sb3, after.evaluation.replay_deals) == (before.opponents, before.sb3, True)


@pytest.mark.parametrize(("name", "file"), FORMER_PRESETS.items())
def test_a_former_preset_says_where_it_went(name, file):
    with pytest.raises(InputError, match=f"no longer a preset: name the file {file}"):
        load_config(name)
    assert load_config(ROOT / file).steps


def test_a_run_goes_on_with_what_its_release_allowed_and_a_new_one_may_not_have(copy):
    folder, rival, scales = copy("run_plain_records"), "median:factor=9,factor=1.2", [0.1, 0.3, 0.3, 0.6]
    stored = (folder / "config.toml").read_text().replace("random =", f'"{rival}" =')
    (folder / "config.toml").write_text(stored.replace("[env]", f"[env]\nknowledge.scale = {scales}"))
    config = read_config(STORED / "run_plain_records.toml") | {"env": {"knowledge": {"scale": scales}}}
    with pytest.raises(InputError, match="differs by seat"):
        train(config, "new")
    for _ in range(2):  # the second time from the config that the first one wrote
        run = train(config | {"opponents": rival}, folder, resume=True)
        assert (run.steps, list(run.evaluation)) == (1024, ["median:factor=1.2"])
