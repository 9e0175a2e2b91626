"""However the work is split, killed or resumed, the files come out the same."""

import importlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo_evaluation import run_tournament
from guesszoo_evaluation.tournaments import running
from guesszoo_evaluation.workers.jobs import run_jobs
from guesszoo_evaluation.workers.loopback import loopback_settings

CONFIG = {"game": "wild_guess", "deals": 20, "games_per_job": 25, "entrants": ["random", "forgetful", "counter"]}
DYING = """
import os, pathlib

def share(job):
    number, marker = job
    if marker and (marker == "always" or not os.path.exists(marker)):
        marker == "always" or pathlib.Path(marker).touch()
        os._exit(1)
    return 100 // number
"""


def outputs(folder):
    return [(folder / name).read_bytes() for name in ("standings.json", "games.csv", "report.html")]


@pytest.mark.slow
def test_a_lost_workers_job_runs_again_but_not_for_ever(tmp_path, monkeypatch):
    (tmp_path / "dying.py").write_text(DYING)
    monkeypatch.syspath_prepend(tmp_path)
    from dying import share

    jobs = [(1, None), (2, str(tmp_path / "once")), (4, None)]
    assert dict(run_jobs(share, jobs, workers=2)) == {0: 100, 1: 50, 2: 25}
    with pytest.raises(ZeroDivisionError):
        list(run_jobs(share, [(0, None)], workers=2))
    with pytest.raises(OSError, match="died 4 times"):
        list(run_jobs(share, [(1, "always")], workers=2))


@pytest.mark.slow
def test_after_a_kill_resume_with_other_workers_gives_the_same_files(tmp_path):
    settings = ["deals=400", "games_per_job=40", "entrants.planner=false"]
    command = [sys.executable, "-m", "guesszoo_cli", "tournament", "wild_guess_tournament", "--workers=2"]
    command += [f"--out={tmp_path / 'killed'}", *(f"--set={setting}" for setting in settings)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while len(saved := list(tmp_path.glob("killed/jobs/*.npz"))) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
        process.communicate(timeout=60)  # the workers hold this pipe, so it closes only if they end too
    assert not (tmp_path / "killed" / "standings.json").exists()
    saved[0].write_bytes(saved[0].read_bytes()[:200])
    kept = saved[1].stat().st_mtime_ns
    run_tournament("wild_guess_tournament", tmp_path / "killed", overrides=settings, resume=True)
    run_tournament("wild_guess_tournament", tmp_path / "whole", overrides=settings)
    assert outputs(tmp_path / "killed") == outputs(tmp_path / "whole")
    assert saved[1].stat().st_mtime_ns == kept


@pytest.mark.slow
def test_workers_and_guarded_agents_end_with_a_killed_driver(tmp_path, rogues):
    entrants = ["random", f"{rogues}:fault=hang,log={tmp_path / 'log'}"]
    (tmp_path / "t.toml").write_text(f"game = 'wild_guess'\nentrants = {entrants}\noutside.move_seconds = 500")
    command = [sys.executable, "-m", "guesszoo_cli", "tournament", tmp_path / "t.toml", "--workers=2"]
    place = Path(__file__).with_name("outside_agents")
    with subprocess.Popen([*command, f"--out={tmp_path / 'out'}"], stderr=subprocess.PIPE, cwd=place) as process:
        while process.poll() is None and not any("told" in log.read_text() for log in tmp_path.glob("log")):
            time.sleep(0.05)
        assert process.poll() is None
        process.kill()
        process.communicate(timeout=60)  # every descendant holds this pipe, so it closes only when all have ended


def test_bots_standings_do_not_even_depend_on_the_size_of_jobs():
    assert run_tournament(CONFIG).standings == run_tournament(CONFIG | {"games_per_job": 7}).standings


def test_results_are_never_overwritten_or_mixed(tmp_path, run_folder):
    out, entrants = tmp_path / "out", {"ppo": run_folder(0)}
    run_tournament(CONFIG, out, entrants=entrants)
    before = outputs(out)
    with pytest.raises(InputError, match="already holds a tournament"):
        run_tournament(CONFIG, out, entrants=entrants)
    with pytest.raises(InputError, match='seed was "0" and is now "1"'):
        run_tournament(CONFIG | {"seed": 1}, out, entrants=entrants, resume=True)
    shutil.copytree(run_folder(1), entrants["ppo"], dirs_exist_ok=True)
    with pytest.raises(InputError, match="contents of entrant ppo differ"):
        run_tournament(CONFIG, out, entrants=entrants, resume=True)
    assert outputs(out) == before


@pytest.mark.slow
def test_ray_needs_none_of_the_drivers_files_and_survives_a_lost_node(tmp_path, monkeypatch, run_folder):
    from ray.cluster_utils import Cluster

    own = tmp_path / "own"
    shutil.copytree(Path(__file__).with_name("outside_agents"), own)
    shutil.copy(Path(__file__).parents[1] / "stored" / "deck_v1.toml", own)
    (own / "front.py").write_text("from rogues import Rogue\n")
    monkeypatch.syspath_prepend(own)
    run = shutil.move(run_folder(0), own)
    config = CONFIG | {"env": {"deck": own / "deck_v1.toml", "hand_size": 2}, "games_per_job": 30}
    config["entrants"] = {"ppo": run, "mine": "python:front:Rogue", "bot": "counter"}
    run_tournament(config, tmp_path / "here")

    def with_mishaps(*arguments):
        away = own.rename(tmp_path / "away")
        for count, result in enumerate(run_jobs(*arguments)):
            if count == 0:
                cluster.remove_node(doomed, allow_graceful=False)
                cluster.add_node(num_cpus=1, object_store_memory=80 * 2**20)
            if count == len(arguments[1]) - 1:
                away.rename(own)
                importlib.invalidate_caches()
            yield result

    monkeypatch.setattr(running, "run_jobs", with_mishaps)
    monkeypatch.setenv("RAY_health_check_period_ms", "500")
    monkeypatch.setenv("RAY_health_check_initial_delay_ms", "0")
    with loopback_settings():
        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=0, include_dashboard=False, object_store_memory=80 * 2**20)
            doomed = cluster.add_node(num_cpus=1, object_store_memory=80 * 2**20)
            assert cluster.address.startswith("127.0.0.1:")
            run_tournament(config, tmp_path / "there", ray=cluster.address)
        finally:
            cluster.shutdown()
    assert outputs(tmp_path / "there") == outputs(tmp_path / "here")
    assert json.loads(outputs(tmp_path / "there")[0])["forfeits"] == 0


def test_a_ray_address_that_does_not_answer_is_refused_at_once():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Ray cluster answers"):
            list(run_jobs(os.fspath, ["job"], ray=f"127.0.0.1:{deaf.getsockname()[1]}"))
