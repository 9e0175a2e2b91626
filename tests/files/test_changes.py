import sys
from types import SimpleNamespace

import pytest

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic
from guesszoo.files.changes import refuse_changes
from guesszoo_evaluation.inputs import fingerprints

AGENT = """
import importlib, numpy, sys
from pathlib import Path
from . import sibling
from ..shared.maths import add
raise SystemExit("this must not run")
sys.path.append(str(Path(__file__).parent / "lib"))
import vendored
TABLE = Path(__file__).with_suffix(".json")
if __name__ == "__main__":
    train("my.toml")
LOG = Path("log.txt")
def make(weights, trace):
    import late_helper
    importlib.import_module("named_helper")
    LOG.write_text((Path(__file__).parent / "data" / "factor.txt").read_text())
    open(trace, "a")
"""
INPUTS = [
    "team/__init__.py", "team/bots/agent.py", "team/bots/sibling.py", "team/shared/maths.py", "late_helper.py",
    "named_helper.py", "deep_helper.py", "team/bots/data/factor.txt", "w.pt", "deck.toml", "table.npy",
    "run/checkpoint.safetensors", "net.onnx", "team/bots/lib/vendored.py", "team/bots/agent.json",
]  # fmt: skip
OTHERS = ["team/unused.py", "my.toml", "log.txt", "trace.txt", "run/evaluation.json"]


@pytest.mark.parametrize("edited", INPUTS + OTHERS)
def test_an_edit_to_any_input_is_named(tmp_path, monkeypatch, edited):
    def take():
        names = ["python:team.bots.agent:make:weights=w.pt,trace=trace.txt", "run", "net.onnx:greedy=true", "counter"]
        return fingerprints("wild_guess", {"deck": "deck.toml"}, names, {"tables": ["table.npy"]})

    sources = {"team/bots/agent.py": AGENT, "late_helper.py": "import deep_helper", "team/__init__.py": "1 / 0"}
    for name in INPUTS + OTHERS:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(sources.get(name, ""))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    before = take()
    assert len(before) == len(INPUTS)
    write_atomic(edited, sources.get(edited, "") + "\nedited = 1")
    if edited in OTHERS:
        assert take() == before
    else:
        with pytest.raises(InputError, match=f"the contents of [^;]*{edited.split('/')[-1]}[^;]* differ\\. "):
            refuse_changes("out", files=(before, take()))


def test_settings_are_named_by_their_keys_and_old_folders_have_no_fingerprints():
    refuse_changes("out", ({"a": 1}, {"a": 1}), (None, {"deck.toml": "0"}))
    with pytest.raises(InputError, match=r'env\.size was "1" and is now "2"; b was not set and is now "3"'):
        refuse_changes("out", ({"env": {"size": 1}}, {"env": {"size": 2}, "b": 3}))


def test_of_a_script_only_what_its_agent_rests_on_counts(tmp_path, monkeypatch):
    def take(text):
        (tmp_path / "script.py").write_text(text)
        return fingerprints("records", {}, ["python:__main__:Agent"])

    script = (
        "import scripts_helper\nFACTOR = 2\nclass Agent:\n    act = scripts_helper.act(FACTOR)\ntrain(resume=False)"
    )
    (tmp_path / "scripts_helper.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", SimpleNamespace(__file__=str(tmp_path / "script.py")))
    before = take(script)
    assert list(before) == ["Agent in the running script", "the module scripts_helper (scripts_helper.py)"]
    assert take(script.replace("False", "True")) == before != take(script.replace("2", "3"))
