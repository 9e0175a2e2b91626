import importlib
import sys
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo.files.changes import fingerprint, refuse_changes
from guesszoo.files.sources import watch_files
from guesszoo_evaluation.inputs import code_used, data_fingerprints

AGENT = """
import importlib, numpy, sys
from pathlib import Path
from . import sibling
from ..shared.maths import add
sys.path.append(str(Path(__file__).parent / "lib"))
import vendored
TABLE = Path(__file__).with_suffix(".json").read_text()
if __name__ == "__main__":
    train("my.toml")
def make(weights, trace):
    Path("log.txt").write_text((Path(__file__).parent / "data" / "factor.txt").read_text())
    open(trace, "a").close()
def later():
    import late_helper
    importlib.import_module("named_helper")
"""
INPUTS = [
    "team/__init__.py",
    "team/bots/agent.py",
    "team/bots/agent.json",
    "team/bots/sibling.py",
    "team/bots/data/factor.txt",
    "team/bots/lib/vendored.py",
    "team/shared/maths.py",
    "late_helper.py",
    "named_helper.py",
    "deep_helper.py",
    "w.pt",
    "deck.toml",
    "table.npy",
    "run/checkpoint.safetensors",
    "teacher/checkpoint.safetensors",
    "net.onnx",
]
OTHERS = ["team/unused.py", "my.toml", "log.txt", "trace.txt", "run/evaluation.json"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        importlib.invalidate_caches()

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield write
    for name in [name for name in sys.modules if name.partition(".")[0] in ("team", "vendored", "scripts_helper")]:
        del sys.modules[name]


@pytest.mark.parametrize("edited", INPUTS + OTHERS)
def test_an_edit_to_any_input_is_named(project, edited):
    def take():
        settings = {"tables": ["table.npy"], "teacher": "teacher"}
        code = code_used("python:team.bots.agent:make:weights=w.pt,trace=trace.txt", settings)
        agents = ["run", "net.onnx:greedy=true", "counter"]
        return code.inputs | data_fingerprints("wild_guess", {"deck": "deck.toml"}, agents)

    sources = {"team/bots/agent.py": AGENT, "late_helper.py": "import deep_helper", "team/shared/maths.py": "add = 1"}
    project(dict.fromkeys(INPUTS + OTHERS, "") | sources)
    watch_files()
    importlib.import_module("team.bots.agent").make("w.pt", "trace.txt")
    before = take()
    assert len(before) == len(INPUTS)
    project({edited: sources.get(edited, "") + "\nedited = 1"})
    if edited in OTHERS:
        assert take() == before
    else:
        with pytest.raises(InputError, match=f"the contents of [^;]*{edited.split('/')[-1]}[^;]* differ\\. "):
            refuse_changes("out", files=(before, take()))


def test_settings_are_named_by_their_keys_and_old_folders_have_no_fingerprints():
    refuse_changes("out", ({"a": 1}, {"a": 1}), (None, {"deck.toml": "0"}))
    with pytest.raises(InputError, match=r'env\.size was "1" and is now "2"; b was not set and is now "3"'):
        refuse_changes("out", ({"env": {"size": 1}}, {"env": {"size": 2}, "b": 3}))


def test_data_that_the_second_release_named_from_its_modules_folder_is_found_there(project):
    project({"team/agent.py": "", "team/data/factor.txt": "1"})
    stored = {
        "the module team.agent (agent.py)": fingerprint("team/agent.py"),
        "data/factor.txt": fingerprint("team/data/factor.txt"),
    }
    refuse_changes("out", files=(stored, {}))
    project({"team/data/factor.txt": "2"})
    with pytest.raises(InputError, match=r"factor\.txt differ"):
        refuse_changes("out", files=(stored, {}))
    Path("team/data/factor.txt").unlink()
    with pytest.raises(InputError, match=r"factor\.txt is gone"):
        refuse_changes("out", files=(stored, {}))


def test_of_a_script_only_what_its_agent_rests_on_counts(project, monkeypatch):
    def take(text):
        monkeypatch.setitem(sys.modules, "__main__", script := type(sys)("__main__"))
        exec(text, vars(script))
        return code_used("python:__main__:Agent").inputs

    project({"scripts_helper.py": ""})
    script = "import scripts_helper\nFACTOR = 2\nclass Agent:\n    def act(self): return scripts_helper.act(FACTOR)\n"
    before = take(script + "resume = False")
    assert set(before) == {"the script's Agent", "the module scripts_helper (scripts_helper.py)"}
    assert take(f"\n\n{script}resume = True") == before != take(script.replace("2", "3"))


def test_a_package_borrowed_from_another_environment_is_not_the_users(project, monkeypatch):
    project({"borrower.py": "import borrowed", "other/site-packages/borrowed.py": ""})
    monkeypatch.syspath_prepend(Path("other/site-packages").absolute())
    assert set(code_used("python:borrower:Agent").inputs) == {"the module borrower (borrower.py)"}
