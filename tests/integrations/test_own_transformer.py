"""The manual's transformer, as a new user meets it: trained, killed, resumed, and played where there is no torch."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "own_models.md").read_text("utf-8")
COMMAND = [sys.executable, "-m", "guesszoo_cli"]


def first_block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_it_trains_survives_a_kill_and_plays_without_torch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("transformer.py").write_text(first_block("python"))
    Path("transformer.toml").write_text(first_block("toml"))
    brief = ["steps=60000", "checkpoint_every=20000", "selfplay.n_envs=256", "evaluation.games=0"]
    train = [*COMMAND, "train", "transformer.toml", "--out", "run", *(f"--set={each}" for each in brief)]
    with subprocess.Popen(train) as process:
        while process.poll() is None and not Path("run/state.safetensors").exists():
            time.sleep(0.05)
        process.kill()
    assert Path("run/state.safetensors").exists()
    assert not Path("run/evaluation.json").exists()
    subprocess.run([*train, "--resume"], check=True)

    # Workers and agents' processes inherit the path, so none of them can import these.
    for module in ("torch", "transformer"):
        Path(f"{module}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    Path("cup.toml").write_text('game = "wild_guess"\ndeals = 300\n[entrants]\nmine = "run"\nrandom = "random"\n')
    output = subprocess.check_output([*COMMAND, "tournament", "cup.toml", "--out", "cup", "--strict", "--json"])
    best = json.loads(output)["standings"][0]
    assert best["name"] == "mine"
    assert best["win_rate_ci95"][0] > 0.6
