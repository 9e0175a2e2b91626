"""`guesszoo demo`."""

import re
from pathlib import Path

import pytest

from training.tiny import contents, guesszoo


@pytest.mark.slow
def test_the_demo_trains_ranks_and_reports_and_can_run_twice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (earlier := Path("runs", "demo-1")).mkdir(parents=True)
    (earlier / "checkpoint.safetensors").write_text("an earlier demo's")
    before = contents(earlier)
    assert guesszoo("demo", "--out", earlier) == 2
    assert guesszoo("demo", "--quick", "--workers", 1) == 0
    printed, progress = capsys.readouterr()
    assert contents(earlier) == before
    reports = re.findall(r"report  (.+)", printed)
    presets = {"records": ("records_demo", "wary"), "wild_guess": ("wild_guess_ppo", "counter")}
    for (game, (preset, rival)), report in zip(presets.items(), reports, strict=True):
        assert f"{preset} ##########" in progress
        assert re.search(rf"against {rival}: [\d.]+% \(95% interval .*even is .*lead", printed)
        assert Path(report) == Path("runs", "demo-2", f"{game}_tournament", "report.html")
        assert all(name in Path(report).read_text("utf-8") for name in (preset, rival))
