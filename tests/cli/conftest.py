import io
import random
import sys

import pytest

from guesszoo.replay import load_record
from guesszoo_cli import highscores
from guesszoo_cli.main import main
from guesszoo_cli.play.browser.house import House
from guesszoo_cli.play.browser.visitors import Tables


@pytest.fixture(autouse=True)
def scores_file(tmp_path, monkeypatch):
    """No test touches the real high score list."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    assert highscores.scores_path().is_relative_to(tmp_path)
    return highscores.scores_path()


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `guesszoo` in this process on piped input, and returns its status, output and errors."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["guesszoo", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", sys.path.copy())
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ending:
            main()
        return (ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def bank(tmp_path):
    path = tmp_path / "quiz.csv"
    path.write_text("question,answer,unit\nHow long is the bridge?,2000,metres\n")
    return path


@pytest.fixture
def host(tmp_path):
    def make(against=("median", "counter"), options=None, **settings):
        house = House(tmp_path / "games", against, {"hand_size": 4} | (options or {}), **settings)
        house.chance = random.Random(1)
        return Tables(house)

    return make


@pytest.fixture
def saved(tmp_path):
    return lambda: [load_record(path) for path in sorted((tmp_path / "games").rglob("*.json"))]


@pytest.fixture
def quiz(tmp_path):
    path = tmp_path / "quiz.csv"
    path.write_text("question,answer,unit\n" + "".join(f"Question {n}?,{n}77.25,metres\n" for n in range(100, 190)))
    return {"questions": path}
