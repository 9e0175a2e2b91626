"""`guesszoo benchmark`, and a folder of runs as an agent."""

import csv
import json
import re
import shutil
import tomllib

import numpy as np
import pytest
import torch

from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate, run_scenarios, run_tournament
from guesszoo_training import benchmark, sweep
from guesszoo_training.benchmarking import scoring
from guesszoo_training.run import Run, diverged
from training.tiny import contents, guesszoo

pytestmark = pytest.mark.slow  # each test trains several runs

GAMES = 12
TINY = """
game = "records"
steps = 512
opponents = "human"
env = { action_mode = "discrete" }
evaluation = { games = 0 }
sb3 = { n_envs = 4, n_steps = 64, batch_size = 256, n_epochs = 1, net_arch = [4] }
"""
CONFIG = tomllib.loads(TINY)
FILES = ("results.csv", "results.json", "table.tex", "report.html")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A finished benchmark of a config that needs a run for each size, and the runs whose hook was called."""
    place, heard = tmp_path_factory.mktemp("benchmark"), set()
    (place / "mine.toml").write_text(TINY)

    def hook_for(run):
        return lambda steps, figures: heard.add(run)

    return benchmark([place / "mine.toml", "mean"], "records", place / "out", 2, GAMES, hook_for=hook_for), heard


@pytest.fixture
def copy(first, tmp_path, monkeypatch):
    shutil.copytree(first[0].folder.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "out"


def rows(folder):
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_each_seed_has_a_run_for_each_size_and_scores_as_in_scenarios(first):
    found, heard = first
    mine, mean = found.methods
    assert heard == {f"runs/mine/seed{seed}/players{size}" for seed in (0, 1) for size in (2, 4, 6)}
    suites = [run_scenarios(found.folder / run, "records", GAMES, references=False) for run in mine.runs]
    assert mine.by_seed == pytest.approx([suite.summary.win_rate for suite in suites])
    assert mine.test_summary.by_seed == pytest.approx([suite.test_summary.win_rate for suite in suites])
    assert (mine.complete, mine.steps, mine.win_rate) == (True, 3 * 512, pytest.approx(np.mean(mine.by_seed)))
    alone = run_scenarios("mean", "records", GAMES).summary
    assert (mean.win_rate, *mean.ci95) == pytest.approx((alone.win_rate, *alone.ci95))
    assert [each.win_rate for each in found.references] == pytest.approx(
        [r.win_rate for r in alone.references.values()]
    )
    assert found.leads[0].lead == pytest.approx(mine.win_rate - mean.win_rate)


def test_the_files_hold_the_figures_and_the_page_loads_nothing(first):
    found = first[0]
    assert json.loads((found.folder / "results.json").read_text()) == found.to_dict()
    top = rows(found.folder)[0]
    assert [float(top[key]) for key in ("win_rate", "seed_1")] == [found["mine"].win_rate, found["mine"].by_seed[1]]
    assert f"{100 * found['mine'].win_rate:.1f} [" in (found.folder / "table.tex").read_text()
    page = (found.folder / "report.html").read_text()
    assert all(part in page for part in ("<polygon", "guesszoo benchmark /", "n_envs = 4", "numba"))
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", page)


def test_a_method_and_a_seed_are_added_without_doing_anything_again(first, copy, monkeypatch, capfd):
    before, played, play = contents(copy / "runs"), [], scoring.run_scenarios
    monkeypatch.setattr(scoring, "run_scenarios", lambda agent, *a, **k: played.append(agent) or play(agent, *a, **k))
    command = ["benchmark", "mine.toml", "mean", "stubborn", "--game=records", "--out=out", "--seeds=3", "--json"]
    assert guesszoo(*command) == 2
    assert "--resume" in capfd.readouterr().err
    assert guesszoo(*command, "--resume") == 0
    found = json.loads(capfd.readouterr().out)
    assert played == [str(copy / "runs" / "mine" / "seed2"), "stubborn"]
    assert before.items() <= contents(copy / "runs").items()
    assert (found["games"], found["methods"][0]["by_seed"][:2]) == (GAMES, first[0]["mine"].by_seed)


def test_a_changed_config_is_refused_and_a_method_left_out_is_named(copy):
    before = contents(copy)
    with pytest.raises(InputError, match="steps was"):
        benchmark(["mine.toml", "mean"], "records", copy, overrides=["steps=1024"], resume=True)
    assert contents(copy) == before
    with pytest.warns(UserWarning, match="leave out mine"):
        benchmark(["mean"], "records", copy, resume=True)


def test_an_agent_whose_code_has_changed_plays_again(copy, monkeypatch):
    monkeypatch.syspath_prepend(copy.parent)
    source = copy.parent / "changing_agent.py"
    source.write_text("from guesszoo_baselines import make_agent\ndef make(**o): return make_agent('mean', **o)\n")
    played, play = [], scoring.run_scenarios
    monkeypatch.setattr(scoring, "run_scenarios", lambda *a, **k: played.append(a[0]) or play(*a, **k))
    for change, plays in (("", 1), ("", 1), ("# another\n", 2)):
        source.write_text(source.read_text() + change)
        benchmark(["mine.toml", "mean", "python:changing_agent:make"], "records", copy, resume=True)
        assert len(played) == plays


@pytest.mark.filterwarnings("ignore:this run trains on test scenarios")
def test_every_output_marks_a_diverged_seed_a_spoilt_test_and_a_partial_score(copy, monkeypatch, capfd):
    save = Run.save

    def save_unless_seed_1(run, *arguments):
        if run.config.seed == 1:
            raise diverged(512)
        save(run, *arguments)

    monkeypatch.setattr(Run, "save", save_unless_seed_1)
    (copy.parent / "peeks.toml").write_text(TINY.replace('opponents = "human"', 'scenarios = ["novice"]'))
    small = "out/runs/mine/seed0/players2"
    assert guesszoo("benchmark", "peeks.toml", small, "--game=records", "--out=b", "--seeds=2", "--games=4") == 1
    for text in (capfd.readouterr().out, *((copy.parent / "b" / name).read_text() for name in FILES)):
        for mark in ("seed 1 diverged", "one seed", "novice is a test scenario", "partial: 1 of 12"):
            assert mark in text
    found = json.loads((copy.parent / "b" / "results.json").read_text())
    peeks, partial = found["methods"]
    assert (peeks["by_seed"][1], peeks["complete"], partial["complete"]) == (None, False, False)
    unseen = [each["win_rate"] for each in peeks["scenarios"] if each["test"]]
    assert (len(unseen), peeks["test_summary"]["win_rate"]) == (3, pytest.approx(np.mean(unseen)))
    assert {"peeks: seed 1 diverged", "partial: 1 of 12 scenarios"} <= set(found["leads"][0]["marks"])
    assert all("seed 1 diverged" in row["marks"] for row in rows(copy.parent / "b") if row["method"] == "peeks")


def test_a_method_whose_every_seed_fails_keeps_its_row(tmp_path, monkeypatch):
    def save(*arguments):
        torch.distributions.Categorical(logits=torch.full((2,), torch.nan), validate_args=True)

    monkeypatch.setattr(Run, "save", save)
    found = benchmark([CONFIG, "mean"], "records", tmp_path, 1, 4)
    assert (found["config1"].win_rate, found["config1"].marks, found.leads) == (None, ["seed 0 diverged"], [])
    assert all("seed 0 diverged" in (tmp_path / name).read_text() for name in FILES)


def test_a_config_that_plays_every_size_has_one_run_for_each_seed(tmp_path):
    found = benchmark([{**CONFIG, "env": {"action_mode": "relative"}}], "records", tmp_path, 1, 4)
    assert [file.parent.name for file in tmp_path.rglob("run.json")] == ["seed0"]
    assert (found["config1"].complete, found["config1"].steps) == (True, 512)


def test_names_stay_text(tmp_path):
    names = ["=1+1", "<img src=x>", r"[a]\input{b} 5% & $_#", "red\x1b[31m"]
    benchmark(dict.fromkeys(names, "mean"), "records", tmp_path, games=4)
    assert {"'=1+1", "<img src=x>"} <= {row["method"] for row in rows(tmp_path)}
    page, table = ((tmp_path / name).read_text() for name in ("report.html", "table.tex"))
    assert "<img" not in page
    assert "&lt;img src=x&gt;" in page
    assert r"{[a]{\textbackslash}input\{b\} 5\% \& \$\_\#} &" in table
    assert not any("\x1b" in (tmp_path / name).read_text() for name in FILES)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ([CONFIG, "meadian"], "did you mean 'median'"),
        ([CONFIG, "records_pop"], "the preset records_ppo"),
        ([CONFIG, "missing.toml"], "no such file"),
        ([CONFIG, "wild_guess_ppo"], "a config for wild_guess"),
        ([CONFIG, "mean", "mean"], "two methods are named"),
        (["a/mine.toml", "b/Mine.toml"], "two methods are named"),
        ([CONFIG, "mean:knowledge.scale=0"], "sets the agent's knowledge"),
        ([{**CONFIG, "opponents": "warry"}], "no agent 'warry'"),
        ([{**CONFIG, "opponents": None, "scenarios": [{"name": "people", "env": {"num_players": 4}}]}], "2 players"),
        ([], "1 to 100 methods"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, methods, message):
    with pytest.raises(InputError, match=message):
        benchmark(methods, "records", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_workers_give_the_same_figures(first, tmp_path):
    found = benchmark({"mine": CONFIG, "mean": "mean"}, "records", tmp_path, 2, GAMES, workers=2)
    assert [each.by_seed for each in found.methods] == [each.by_seed for each in first[0].methods]


def test_a_sweep_takes_the_same_hook(tmp_path):
    heard = set()
    sweep(CONFIG, tmp_path, 1, hook_for=lambda run: lambda steps, figures: heard.add((run, steps)))
    assert ("setting0-seed0", 512) in heard


def test_a_folder_of_runs_seats_the_run_that_fits(copy):
    folder = copy / "runs" / "mine" / "seed0"
    for size in (2, 6):
        whole, one = (evaluate(each, "records", size, games=12) for each in (folder, folder / f"players{size}"))
        assert whole == one
    with pytest.raises(InputError, match=r"no run in .* fits this table"):
        make_agent(folder, "records", 3)
    shutil.copytree(folder / "players2", folder / "again")
    with pytest.raises(InputError, match=r"2 runs in .* fit a table of 2"):
        make_agent(folder, "records", 2)


def test_a_folder_of_runs_enters_a_tournament(copy):
    def standings(agent, out):
        config = {
            "game": "records",
            "deals": 6,
            "env": {"num_players": 2},
            "entrants": {"a": str(agent), "b": "random"},
        }
        return [
            (row["name"], row["win_rate"]) for row in run_tournament(config, copy.parent / out).standings["standings"]
        ]

    folder = copy / "runs" / "mine" / "seed0"
    assert standings(folder, "whole") == standings(folder / "players2", "one")
