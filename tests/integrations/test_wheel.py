"""The package as pip installs it, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

from guesszoo_baselines.factory import PRETRAINED

PROBE = """
import sys
import guesszoo
from guesszoo.files.config import find_config
from guesszoo_evaluation import run_tournament
assert guesszoo.__file__.startswith(sys.argv[1])
assert str(find_config("wild_guess_tournament")).startswith(sys.argv[1])
guesszoo.records_v1.env()
run_tournament("wild_guess_tournament", "out", overrides=["deals=20", "entrants.planner=false"])
assert "torch" not in sys.modules
"""


def test_the_wheel_has_its_presets_data_and_agents_and_plays_without_torch(tmp_path):
    site = tmp_path / "site"
    install = ["pip", "install", "--quiet", "--no-deps", "--target", site, Path(__file__).parents[2]]
    subprocess.run([sys.executable, "-m", *install], check=True)
    environment = os.environ | {"PYTHONPATH": str(site)}
    subprocess.run([sys.executable, "-c", PROBE, site], cwd=tmp_path, env=environment, check=True)
    assert "pretrained" in (tmp_path / "out" / "report.html").read_text("utf-8")
    weights = list(site.glob("guesszoo_baselines/pretrained/*"))
    assert {path.name for path in weights} == {path.name for path in PRETRAINED.iterdir()}
    assert sum(path.stat().st_size for path in weights) < 5_000_000
