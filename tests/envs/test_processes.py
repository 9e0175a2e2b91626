"""Envs in other processes, and the cache of compiled code."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from envs.playing import fingerprint, report, tables_in_play
from guesszoo.compiled import cache
from guesszoo.compiled.jit import kernel

TESTS = Path(__file__).parents[1]


def python(*arguments, cwd=TESTS, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_games_go_on_identically_in_a_worker_after_warm_up(method):
    context, tables = multiprocessing.get_context(method), tables_in_play()
    ours, theirs = context.Pipe()
    worker = context.Process(target=report, args=(tables, theirs), daemon=True)
    worker.start()
    theirs.close()
    assert ours.poll(600)
    assert ours.recv() == [fingerprint(*table) for table in tables]
    worker.join()


@pytest.mark.slow
def test_one_trajectory_under_two_hash_seeds_and_no_heavy_imports():
    script = (
        "import sys, guesszoo\n"
        "from guesszoo import records_v0, wild_guess_v0\n"
        "for game in records_v0, wild_guess_v0: env = game.env(render_mode='ansi'); env.reset(); env.render()\n"
        "assert not {'torch', 'pygame', 'guesszoo_baselines'} & set(sys.modules)\n"
        "from envs.playing import fingerprint, tables_in_play\n"
        "print([fingerprint(*table) for table in tables_in_play()])"
    )
    expected = str([fingerprint(*table) for table in tables_in_play()])
    assert [python("-c", script, PYTHONHASHSEED=seed) for seed in ("1", "2")] == [expected] * 2


@pytest.mark.slow
def test_no_kernel_reads_or_writes_out_of_bounds():
    """The property tests, and those of extreme decks and inputs, again with Numba's bounds checks compiled in."""
    files = [f"envs/test_{name}.py" for name in ("wild_guess_properties", "records_properties", "records_v1", "deck")]
    extremes = [
        "envs/test_bad_input.py::test_extreme_answers_and_knowledge_stay_within_the_spaces",
        "envs/test_wild_guess_hidden.py::test_an_observation_that_no_game_gives_is_refused_or_plays_safely",
        "envs/bounds_probe.py",
    ]
    python("-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *files, *extremes, NUMBA_BOUNDSCHECK="1")


@pytest.fixture
def tiny_package(tmp_path):
    """A user's kernel whose callee lies in another file. Running it prints its result and its cache hits."""
    package = tmp_path / "tiny"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "callee.py").write_text("from guesszoo.compiled.jit import inline\n@inline\ndef value(): return 1\n")
    (package / "caller.py").write_text(
        "from guesszoo.compiled.jit import kernel\nfrom .callee import value\n@kernel\ndef run(): return value()\n"
    )
    return package


def run_tiny(package, cache):
    script = "from tiny.caller import run; print(run(), len(run.stats.cache_hits))"
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"), str(cache))
    return python("-B", "-c", script, cwd=package.parent, **places)


@pytest.mark.slow
def test_the_cache_is_used_and_notices_a_changed_callee(tiny_package, tmp_path):
    assert [run_tiny(tiny_package, tmp_path / "cache") for _ in range(2)] == ["1 0", "1 1"]
    callee = tiny_package / "callee.py"
    callee.write_text(callee.read_text().replace("1", "2"))
    assert run_tiny(tiny_package, tmp_path / "cache") == "2 0"


INTERRUPTED = """
import signal, sys
from tiny.caller import run

def press_in_llvms_callback(frame, event, _):
    if frame.f_code.co_name == "_object_getbuffer_hook" and frame.f_locals["ll_module"].name == "run":
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setprofile(press_in_llvms_callback)
try:
    run()
except KeyboardInterrupt:
    print("interrupted", run())
"""


def test_ctrl_c_is_not_lost_while_a_kernel_compiles_or_loads(tiny_package, tmp_path):
    for _ in ("compiles", "loads"):
        assert python("-B", "-c", INTERRUPTED, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "interrupted 1"


def test_compiling_works_where_nothing_is_writable(tiny_package, tmp_path):
    # A file in the place of each folder stops even a superuser, whom permissions would not.
    (tiny_package / "__pycache__").touch()
    (tmp_path / "file").touch()
    assert run_tiny(tiny_package, tmp_path / "file" / "cache") == "1 0"
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Makes a kernel anew, as another process would, and returns its result and its cache hits."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_announced", set())

    def run(amount=1):
        @kernel
        def plus(value):
            return value + amount

        return plus(1), len(plus.stats.cache_hits)

    return run


def test_damaged_machine_code_is_compiled_anew(add, tmp_path):
    assert [add(), add()] == [(2, 0), (2, 1)]
    (file,) = tmp_path.rglob("*.nb?")
    whole = file.read_bytes()
    for damaged in (whole[:500] + bytes(2000) + whole[2500:], whole[:-1], b""):
        file.write_bytes(damaged)
        assert [add(), add()] == [(2, 0), (2, 1)]


def test_kernels_that_close_over_other_values_are_kept_apart(add):
    assert [add(1), add(2), add(1), add(2)] == [(2, 0), (3, 0), (2, 1), (3, 1)]


@pytest.mark.parametrize("gone", ["", ".reduce", ".rebuild"])
def test_a_numba_with_other_private_parts_costs_only_the_cache(add, monkeypatch, gone):
    if gone != ".reduce":
        add()
    monkeypatch.setattr(f"numba.core.caching.CompileResultCacheImpl{gone}", None)
    with pytest.warns(RuntimeWarning, match="cannot cache compiled code"):
        assert add() == (2, 0)


def test_switching_numba_off_is_refused_by_name():
    script = (
        "import pytest, guesszoo\n"
        "for game in guesszoo.records_v0, guesszoo.wild_guess_v0:\n"
        "    for make in game.env, lambda: game.batch(2):\n"
        "        with pytest.raises(guesszoo.InputError) as raised: make().reset()\n"
        "        print(raised.value)"
    )
    assert python("-c", script, NUMBA_DISABLE_JIT="1").count("NUMBA_DISABLE_JIT is set") == 4
