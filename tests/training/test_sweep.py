"""`guesszoo sweep`."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import guesszoo as package
from guesszoo.errors import InputError
from guesszoo.files.config import read_config
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_evaluation.workers.loopback import loopback_ray
from guesszoo_training import load_config, sweep, train
from guesszoo_training.sweeps.many_runs import train_runs
from training.tiny import contents, guesszoo, tiny_config

pytestmark = pytest.mark.slow  # each test trains several runs

STORED = Path(__file__).parents[1] / "stored"
GRID = ["sb3.net_arch=[4], [4, 4]"]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return tiny_config(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="module")
def overrides(config):
    """A deck and an opponent that are files, which a worker without our disk has to be sent."""
    deck = shutil.copy(Path(package.__file__).parent / "wild_guess" / "data" / "deck.toml", config.parent)
    rival = shutil.copytree(STORED / "run_v1", config.parent / "rival")
    return ["steps=512", f"env.deck={deck}", f"opponents=['counter', '{rival}']"]


@pytest.fixture(scope="module")
def swept(config, overrides, tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    return folder, sweep(config, folder, 2, GRID, overrides=overrides)


def test_the_table_has_every_run_and_the_interval_over_seeds(config, overrides, swept, tmp_path):
    folder, rows = swept
    written = list(csv.DictReader((folder / "results.csv").read_text().splitlines()))
    assert written == [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    rows = [row for row in rows if row["against"] == "counter"]
    assert [(row["sb3.net_arch"], row["seed"]) for row in rows] == [
        ("[4]", 0),
        ("[4]", 1),
        ("[4, 4]", 0),
        ("[4, 4]", 1),
    ]
    alone = train(config, tmp_path, overrides=[*overrides, "sb3.net_arch=[4, 4]"], seed=1)
    np.testing.assert_equal(load_checkpoint(folder / rows[3]["run"]).weights, load_checkpoint(alone.folder).weights)
    assert rows[3]["win_rate"] == alone.evaluation["counter"]["win_rate"]
    assert rows[3]["hit_rate_seen"] == alone.evaluation["counter"]["behaviour"]["hit_rate_seen"]["value"]
    assert rows[3]["hit_rate_seen_ci95_low"] < rows[3]["hit_rate_seen"] < rows[3]["hit_rate_seen_ci95_high"]
    for setting in (rows[:2], rows[2:]):
        rates = [row["win_rate"] for row in setting]
        interval = np.clip(np.mean(rates) + stats.sem(rates) * np.array(stats.t.interval(0.95, 1)), 0, 1)
        assert [setting[1]["mean_ci95_low"], setting[1]["mean_ci95_high"]] == pytest.approx(interval)


def test_local_workers_give_the_same_table(config, overrides, swept, tmp_path, capsys):
    settings = [part for override in overrides for part in ("--set", override)]
    assert guesszoo("sweep", config, "--seeds", 2, "--grid", *GRID, "--workers", 2, "--out", tmp_path, *settings) == 0
    assert (tmp_path / "results.csv").read_text() == (swept[0] / "results.csv").read_text()
    assert "[4, 4]" in capsys.readouterr().out


def test_ray_gives_the_same_table_and_brings_the_runs_home(config, overrides, swept, tmp_path):
    ray = pytest.importorskip("ray")
    folder = shutil.copytree(swept[0], tmp_path / "sweep")
    shutil.rmtree(folder / "setting0-seed1")
    (folder / "setting1-seed0" / "evaluation.json").unlink()
    with loopback_ray(num_cpus=1):
        address = ray.get_runtime_context().gcs_address
        assert sweep(config, folder, 2, GRID, overrides=overrides, ray=address, resume=True) == swept[1]
    home, local = folder / "setting0-seed1", swept[0] / "setting0-seed1"
    assert load_config(home / "config.toml") == load_config(local / "config.toml")
    np.testing.assert_equal(load_checkpoint(home).weights, load_checkpoint(local).weights)
    assert (home / "model.zip").exists()
    assert list((home / "tensorboard").iterdir())
    assert "/guesszoo-" not in (home / "evaluation.json").read_text()  # no path of the worker's


def test_resuming_keeps_finished_runs_and_refuses_another_grid(config, overrides, swept, tmp_path):
    sweep(config, tmp_path, 1, GRID, overrides=overrides)
    first = contents(tmp_path / "setting0-seed0")
    with pytest.raises(InputError, match="already holds a sweep"):
        sweep(config, tmp_path, 1, GRID, overrides=overrides)
    with pytest.raises(InputError, match="another config or grid"):
        sweep(config, tmp_path, 1, ["sb3.net_arch=[4], [5]"], overrides=overrides, resume=True)
    deck = Path(overrides[1].partition("=")[2])
    deck.write_text((cards := deck.read_text()) + "\n# edited\n")
    with pytest.raises(InputError, match=r"contents of deck .* differ"):
        sweep(config, tmp_path, 2, GRID, overrides=overrides, resume=True)
    deck.write_text(cards)
    assert sweep(config, tmp_path, 2, GRID, overrides=overrides, resume=True) == swept[1]
    assert contents(tmp_path / "setting0-seed0") == first


def test_a_run_that_diverges_is_reported_and_the_rest_go_on(config, tmp_path, capsys):
    arguments = ["--grid", "sb3.learning_rate=1e38,0.001", "--set", "sb3.n_epochs=4", "--set", "sb3.activation=relu"]
    assert guesszoo("sweep", config, "--seeds", 1, "--out", tmp_path, "--set", "steps=512", *arguments) == 1
    assert "setting0-seed0 failed: training diverged" in capsys.readouterr().err
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [(bool(row["error"]), bool(row["win_rate"])) for row in rows] == [
        (True, False),
        (False, True),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["sb3.gamma"], "write KEY=A,B"),
        (["sb3.gamma=0.5,,1"], "write KEY=A,B"),
        (["sb3.gamma=0.5,0.5"], "each of its values once"),
        (["sb3.gamma=0.5", "sb3.gamma=1"], "each key once"),
        (["sb3.gama=0.5,1"], "did you mean sb3.gamma"),
        (["sb3.gamma=0.5,7"], "sb3.gamma"),
        (["opponents=counter,countr"], "no agent 'countr'"),
        (["seed=1,2"], "--seeds"),
        ([f"key{n}=1,2" for n in range(40)], "the limit is"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_trains(config, tmp_path, grid, message):
    with pytest.raises(InputError, match=message):
        sweep(config, tmp_path / "sweep", 1, grid)
    assert not list(tmp_path.iterdir())


def test_a_sweep_of_version_1_still_resumes(tmp_path):
    shutil.copy(STORED / "sweep_v1.json", tmp_path / "sweep.json")
    shutil.copytree(STORED / "run_v1", tmp_path / "setting0-seed0")
    rows = sweep(STORED / "run_v1" / "config.toml", tmp_path, 1, resume=True)
    assert [(row["against"], row["steps_trained"]) for row in rows] == [("counter", 2048), ("random", 2048)]


def test_a_dict_is_swept_and_its_rows_are_named_for_what_was_played_and_marked(config, tmp_path, capsys):
    given = read_config(config, ["steps=256", "evaluation.games=8"]) | {"game": "records", "scenarios": ["wary_4"]}
    del given["opponents"], given["env"]
    rows = sweep(given, tmp_path / "records", 1, ["env.num_players=2,4"])
    assert [row["against"] for row in rows] == ["wary_4 (2 players)", "wary_4"]
    assert [(row["even_share"], row["reference"]) for row in rows] == [(0.5, "median"), (0.25, "median")]
    short = [f"--set={setting}" for setting in ("steps=256", "evaluation.games=8", "env.max_turns=2")]
    assert guesszoo("sweep", config, "--seeds", 1, "--out", tmp_path / "short", *short) == 0
    assert "truncated" in capsys.readouterr().out
    row = next(csv.DictReader((tmp_path / "short" / "results.csv").read_text().splitlines()))
    assert (row["marks"], row["mean_marks"]) == ("8 games truncated", "seed 0: 8 games truncated")


def test_a_mean_says_that_it_lacks_a_seed(config, tmp_path, monkeypatch):
    def failing(config, *arguments, **more):
        if config.seed == 1:
            raise InputError("training diverged")
        return train(config, *arguments, **more)

    monkeypatch.setattr("guesszoo_training.sweeps.many_runs.train", failing)
    row = sweep(config, tmp_path, 2, overrides=["steps=256", "evaluation.games=8"])[0]
    assert row["seeds"] == 1
    assert row["mean_marks"].startswith("1 of 2 seeds failed or unfinished")


OWN = """
from pathlib import Path
from guesszoo_training import State
import numpy as np

def learn(run, settings):
    Path(settings["table"]).read_text()
    Path(__file__).with_name("beside.txt").read_text()
    with open(settings["log"], "a") as log:
        log.write("another run")
    weights = {"0.weight": np.zeros((7, run.setting.layouts[run.view].size), "f4"), "0.bias": np.zeros(7, "f4")}
    run.save(State(run.config.steps, {}, {}), ["linear"], weights)
"""


@pytest.mark.parametrize("edited", ["table.txt", "beside.txt"])
def test_a_file_that_an_algorithm_reads_must_stay_as_it_was_but_not_its_log(tmp_path, monkeypatch, edited):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = f"reads_{Path(edited).stem}"
    for name, text in {f"{module}.py": OWN, "table.txt": "1", "beside.txt": "1", "log.txt": ""}.items():
        Path(name).write_text(text)
    given = {"game": "wild_guess", "algorithm": f"python:{module}:learn", "steps": 1, "evaluation": {"games": 2}}
    given["settings"] = {"table": "table.txt", "log": "log.txt"}
    sweep(given, "out", 1)
    assert [row["error"] for row in sweep(given, "out", 2, resume=True)] == ["", ""]
    Path(edited).write_text("2")
    with pytest.raises(InputError, match=f"{edited} differ"):
        sweep(given, "out", 3, resume=True)


def test_a_run_is_marked_if_a_file_changed_after_the_first(config, tmp_path):
    deck = Path(shutil.copy(Path(package.__file__).parent / "wild_guess" / "data" / "deck.toml", tmp_path))
    overrides = ["steps=256", "evaluation.games=8", f"env.deck={deck}"]
    outcomes = train_runs({f"seed{seed}": load_config(config, overrides, seed) for seed in (0, 1)}, tmp_path / "out")
    mark = f"deck {deck} had changed since the first run"
    assert mark not in next(outcomes).evaluation["counter"]["marks"]
    deck.write_text(deck.read_text() + "\n# edited\n")
    assert mark in next(outcomes).evaluation["counter"]["marks"]


def test_named_configs_train_into_a_folder_that_later_takes_more(config, tmp_path):
    first, second = (load_config(config, ["steps=256", "evaluation.games=8"], seed) for seed in (0, 1))
    [alone] = train_runs({"first": first}, tmp_path)
    kept = contents(tmp_path / "first")
    outcomes = list(train_runs({"second": second, "first": first}, tmp_path))
    assert [outcome.name for outcome in outcomes] == ["first", "second"]
    assert (outcomes[0], contents(tmp_path / "first")) == (alone._replace(reused=True), kept)
    with pytest.raises(InputError, match='seed was "0" and is now "1"'):
        list(train_runs({"first": second}, tmp_path))
