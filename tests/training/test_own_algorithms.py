"""Users' own algorithms: each setting takes effect or is refused, and a resumed run ends as an unbroken one does."""

from pathlib import Path

import numpy as np
import pytest

from guesszoo import InputError
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_training import load_config, sweep, train
from training.tiny import stop_after

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_algorithm.toml"
SMALL = ["env.hand_size=6", "evaluation.games=0"]


@pytest.fixture(autouse=True)
def own_modules(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).with_name("own"))
    monkeypatch.syspath_prepend(EXAMPLE.parent)


def config(function, **more):
    algorithm = f"python:own_algorithms:{function}"
    return {"game": "wild_guess", "algorithm": algorithm, "steps": 100, "evaluation": {"games": 0}, **more}


def figures_of(*arguments, **more):
    logged = []
    train(*arguments, **more, progress=lambda steps, figures: logged.append(figures))
    return logged


def test_the_example_resumes_to_the_same_weights(tmp_path):
    overrides = [*SMALL, "steps=3000", "checkpoint_every=1000", "settings.games=32"]
    whole = train(EXAMPLE, tmp_path / "whole", overrides=overrides)
    with pytest.raises(KeyboardInterrupt):
        train(EXAMPLE, tmp_path / "cut", overrides=overrides, progress=stop_after(1500))
    assert 0 < load_checkpoint(tmp_path / "cut").notes["steps"] < 3000
    cut = train(EXAMPLE, tmp_path / "cut", overrides=overrides, resume=True)
    np.testing.assert_equal(load_checkpoint(cut.folder).weights, load_checkpoint(whole.folder).weights)


@pytest.mark.slow
def test_the_example_learns_sweeps_and_fine_tunes(tmp_path):
    run = train(EXAMPLE, tmp_path / "run", overrides=[*SMALL, "steps=100000", "evaluation.games=1000"])
    assert run.evaluation["random"]["ci95"][0] > 0.55
    rows = sweep(EXAMPLE, tmp_path / "sweep", 1, ["settings.width=4,8"], overrides=[*SMALL, "steps=1"])
    assert [len(load_checkpoint(tmp_path / "sweep" / row["run"]).weights["0.bias"]) for row in rows] == [4, 8]
    still = [*SMALL, "steps=1", f"init={run.folder}", "settings.learning_rate=0"]
    tuned = load_checkpoint(train(EXAMPLE, tmp_path / "tuned", overrides=still).folder)
    np.testing.assert_allclose(tuned.weights["0.weight"], load_checkpoint(run.folder).weights["0.weight"], atol=1e-5)


def test_resuming_keeps_the_learning_rate_and_the_random_numbers(tmp_path):
    whole = figures_of(config("halving", steps=4), tmp_path / "whole")
    train(config("halving", steps=2), tmp_path / "cut")
    assert figures_of(config("halving", steps=4), tmp_path / "cut", resume=True) == whole[2:]
    assert whole[3]["rate"] == 1 / 16


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("network=python:no_such_module:X", "no_such_module"),
        ("network=python:own_networks:Gated", "ignores network"),
        ("settings.learning_rat=0.1", "ignores settings.learning_rat .did you mean 'learning_rate'"),
        ("settings.momentum=0.9", "ignores settings.momentum"),
        ('scenarios=[{name="counter_2", current=0.5}]', "ignores current or past"),
    ],
)
def test_the_example_refuses_what_it_ignores_and_leaves_no_folder(tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        train(EXAMPLE, tmp_path / "run", overrides=[*SMALL, "steps=1", override])
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (config("bare", init="pretrained:v0"), "ignores init"),
        (config("bare", scenarios=["counter_2"]), "ignores scenarios"),
        (config("bare", settings={"depth": 1}), "ignores settings.depth"),
        (config("late", settings={"cool": False, "cooled_rate": 1}), "ignores settings.cooled_rate"),
        (config("declared", settings={"rat": 1}), "did you mean settings.rate"),
        (config("declared", settings={"width": "wide"}), "settings.width"),
        (config("declared", scenarios=["counter_2"]), "takes no scenarios"),
        (config("lazy"), r"without calling run\.save_policy"),
    ],
)
def test_any_algorithm_is_refused_what_it_ignores(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        train(given, tmp_path)


@pytest.mark.parametrize(
    "given",
    [
        config("late", settings={"cool": True, "cooled_rate": 1}),
        config("unpacking", settings={"rate": 1}),
        config("from_the_config", settings={"rate": 1}),
    ],
)
def test_a_setting_may_be_read_late_or_in_any_way(tmp_path, given):
    assert train(given, tmp_path).steps == 100


def test_declared_settings_are_given_as_their_class_and_stored_with_their_defaults(tmp_path):
    assert figures_of(config("declared", settings={"width": 5}), tmp_path) == [{"rate": 0.25}]
    assert load_config(tmp_path / "config.toml").settings == {"rate": 0.25, "width": 5}
    with pytest.raises(InputError, match=r"settings\.rate was"):
        train(config("declared", settings={"rate": 1}), tmp_path, resume=True)


def test_an_algorithm_that_stops_early_has_finished(tmp_path):
    run = train(config("early", evaluation={"games": 8}), tmp_path)
    assert (run.steps, run.evaluation["counter"]["unfinished"]) == (7, False)
