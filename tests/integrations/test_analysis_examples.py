"""The study and the behaviour cloning of docs/analysis.md."""

import re
import runpy
import shlex
from pathlib import Path

from training.tiny import guesszoo

ROOT = Path(__file__).parents[2]


def test_the_clone_of_counter_plays_about_as_well(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "")  # so that the example's value is undone
    result = runpy.run_path(str(ROOT / "examples" / "behaviour_cloning.py"))["result"]
    assert (result.illegal, result.win_rate > 0.45) == (0, True)


def test_the_study_runs_as_the_page_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    page = (ROOT / "docs" / "analysis.md").read_text("utf-8").replace("\\\n", "")
    command = shlex.split(re.search(r"^guesszoo (sweep examples/study.toml.*)", page, re.MULTILINE)[1])
    assert guesszoo("sweep", ROOT / command[1], *command[2:], "--set", "games=1") == 0
    results = runpy.run_path(str(ROOT / "examples" / "study.py"))["results"]
    assert len(results) == 15
    assert (results.weight_on_advice_ci95_low < results.weight_on_advice_ci95_high).all()
    assert (tmp_path / "runs" / "study" / "study.png").stat().st_size > 10_000
