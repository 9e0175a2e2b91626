"""However the work is split, killed or resumed, the files come out the same."""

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
from guesszoo_evaluation.workers.loopback import loopback_ray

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


@pytest.fixture(scope="module")
def address():
    import ray

    with loopback_ray(num_cpus=1):
        yield ray.get_runtime_context().gcs_address


@pytest.mark.slow
def test_ray_needs_none_of_the_drivers_files(address, tmp_path, monkeypatch, run_folder):
    own = tmp_path / "own"
    shutil.copytree(Path(__file__).with_name("outside_agents"), own)
    shutil.copy(Path(__file__).parents[1] / "stored" / "deck_v1.toml", own)
    (own / "front.py").write_text("from rogues import Rogue\n")
    monkeypatch.syspath_prepend(own)
    run = shutil.move(run_folder(0), own)
    config = CONFIG | {"env": {"deck": own / "deck_v1.toml", "hand_size": 2}, "games_per_job": 60}
    config["entrants"] = {"ppo": run, "mine": "python:front:Rogue", "bot": "counter"}
    assert run_tournament(config, tmp_path / "here").standings["forfeits"] == 0

    def without_the_files(*arguments):
        away = own.rename(tmp_path / "away")
        results = list(run_jobs(*arguments))
        away.rename(own)
        yield from results

    monkeypatch.setattr(running, "run_jobs", without_the_files)
    run_tournament(config, tmp_path / "there", ray=address)
    assert outputs(tmp_path / "there") == outputs(tmp_path / "here")


@pytest.mark.slow
def test_a_file_that_an_argument_names_and_a_node_lacks_stops_the_tournament(address, tmp_path, monkeypatch, rogues):
    monkeypatch.chdir(tmp_path)  # the node stays in the folder where it started
    Path("notes.txt").touch()
    with pytest.raises(InputError, match=r"on a node of the Ray cluster, notes\.txt is gone"):
        run_tournament(CONFIG | {"entrants": ["random", f"{rogues}:fault=notes.txt"]}, ray=address)


@pytest.mark.slow
def test_ray_runs_a_lost_workers_job_again_but_not_for_ever(address, tmp_path):
    exec(DYING, dying := {"__name__": "__main__"})
    assert dict(run_jobs(dying["share"], [(2, str(tmp_path / "once"))], ray=address)) == {0: 50}
    with pytest.raises(OSError, match="WorkerCrashedError"):
        list(run_jobs(dying["share"], [(1, "always")], ray=address))


def test_a_ray_address_that_does_not_answer_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("ray.is_initialized", lambda: False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Ray cluster answers"):
            list(run_jobs(os.fspath, ["job"], ray=f"127.0.0.1:{deaf.getsockname()[1]}"))
