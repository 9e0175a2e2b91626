import io
import sys

import pytest

from guesszoo_cli import highscores
from guesszoo_cli.main import main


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
