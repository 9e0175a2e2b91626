import pytest

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic, write_versioned
from guesszoo.files.outputs import check_output_file, claimed


def claim(folder, resume=False, **more):
    with claimed(folder, "toy", ["toy.json"], resume, **more) as held:
        write_versioned(held / "toy.json", "toy", 1, {})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", ".notes.tmp", ".lock", "run.json", "toy.json"])
def test_somebody_elses_folder_is_left_as_it_is(tmp_path, name, resume):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        claim(tmp_path, resume)
    assert contents(tmp_path) == {name: b"{}"}


def test_resuming_removes_only_our_own_drafts(tmp_path):
    (tmp_path / ".DS_Store").touch()
    claim(tmp_path)
    for name in (".notes.tmp", ".games.csv.0123456789ab.tmp"):
        (tmp_path / name).write_text("text")
    with pytest.raises(InputError, match="already holds a toy"):
        claim(tmp_path)
    claim(tmp_path, resume=True)
    assert set(contents(tmp_path)) - {".lock"} == {".DS_Store", ".notes.tmp", "toy.json"}


def test_resuming_needs_a_folder_unless_it_may_start(tmp_path):
    with pytest.raises(InputError, match="no toy to resume"):
        claim(tmp_path / "new", resume=True)
    claim(tmp_path / "new", resume=True, may_start=True)
    assert (tmp_path / "new" / "toy.json").exists()


def test_a_failure_before_the_first_write_leaves_no_folder(tmp_path):
    with pytest.raises(KeyError), claimed(tmp_path / "runs" / "new", "toy"):
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_an_output_replaces_only_its_own_kind(tmp_path):
    write_atomic(tmp_path / "old.gif", b"GIF89a")
    write_atomic(tmp_path / "thesis.gif", "Chapter 1")
    for name in ("old.gif", "new/new.gif"):
        check_output_file(tmp_path / name, "a GIF", b"GIF8")
    for name, cause in {"thesis.gif": "is not a GIF", "old.gif/a.gif": "is a file", ".": "is a folder"}.items():
        with pytest.raises(InputError, match=cause):
            check_output_file(tmp_path / name, "a GIF", b"GIF8")
    assert set(contents(tmp_path)) == {"old.gif", "thesis.gif"}
