from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo.files.atomic import open_atomic, write_atomic, write_versioned
from guesszoo.files.outputs import check_outputs, claimed, open_output, output_file, report_file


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
    for name in ("jobs/.1.npz.0123456789ab.tmp", "other/.lock", "other/.state.0123456789ab.tmp"):
        write_atomic(tmp_path / name, "")
    with pytest.raises(InputError, match="already holds a toy"):
        claim(tmp_path)
    claim(tmp_path, resume=True)
    assert {path.name for path in tmp_path.rglob("*.tmp")} == {".notes.tmp", ".state.0123456789ab.tmp"}


def test_resuming_needs_a_folder_unless_it_may_start(tmp_path):
    with pytest.raises(InputError, match="no toy to resume"):
        claim(tmp_path / "new", resume=True)
    claim(tmp_path / "new", resume=True, may_start=True)
    assert (tmp_path / "new" / "toy.json").exists()


def test_a_failure_before_the_first_write_leaves_no_folder(tmp_path):
    with pytest.raises(KeyError), claimed(tmp_path / "runs" / "new", "toy"):
        raise KeyError
    assert not list(tmp_path.iterdir())


def write(path, text, kind="table"):
    with output_file(path, kind):
        write_atomic(path, text)


def test_an_output_replaces_only_an_untouched_one_of_its_kind(tmp_path):
    for name in ("ours", "edited", "new/ours"):
        write(tmp_path / name, "first")
    (tmp_path / "edited").write_text("fir5t")
    (tmp_path / "thesis").write_text("first")
    write(tmp_path / "picture", "first", "GIF")
    write(tmp_path / "ours", "second")
    causes = dict.fromkeys(("edited", "thesis", "picture"), "left alone") | {"ours/a": "is a file", ".": "is a folder"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            write(tmp_path / name, "second")
    names = ("ours", "edited", "thesis", "picture")
    assert [(tmp_path / name).read_text() for name in names] == ["second", "fir5t", "first", "first"]


def test_an_output_is_written_where_no_receipt_can_be(tmp_path, monkeypatch):
    (tmp_path / "cache").touch()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    write(tmp_path / "table", "first")
    with pytest.raises(InputError, match="left alone"):
        write(tmp_path / "table", "second")
    assert (tmp_path / "table").read_text() == "first"


@pytest.mark.parametrize("second", ["a.csv", "A.CSV", "here/a.csv", "b/../a.csv", "a.csv/b.csv"])
def test_two_outputs_never_share_a_path(tmp_path, second):
    (tmp_path / "here").symlink_to(tmp_path)
    check_outputs({"table": tmp_path / "a.csv", "page": tmp_path / "a.csv.html", "GIF": None})
    with pytest.raises(InputError, match="also used for the table"):
        check_outputs({"table": tmp_path / "a.csv", "page": tmp_path / second})
    with pytest.raises(InputError, match="also used"):
        check_outputs({"table": tmp_path / "a.csv"}, others=[tmp_path / second])


def test_a_file_that_is_being_written_is_not_taken_for_something_else(tmp_path):
    with output_file(tmp_path / "a", "page"), pytest.raises(InputError, match="also used for the page"):
        write(tmp_path / "a", "a table")
    write(tmp_path / "a", "a table")


@pytest.mark.parametrize("name", ["d[1].csv", "d" * 200])
def test_a_rerun_clears_what_a_kill_left_of_that_file_alone(tmp_path, name):
    killed = [open_atomic(tmp_path / each) for each in (name, f"{name}x")]
    drafts = [Path(writer.__enter__().name) for writer in killed]
    write(tmp_path / name, "whole")
    assert [draft.exists() for draft in drafts] == [False, True]


def report(folder, text):
    with report_file(folder / "games.csv"):
        write_atomic(folder / "games.csv", text)


def tables(folder):
    return {path.name: path.read_text() for path in folder.glob("*.csv")}


def test_only_an_edited_report_is_moved_aside_wherever_its_folder_goes(tmp_path):
    report(tmp_path / "a", "1")
    report((tmp_path / "a").rename(tmp_path / "b"), "2")
    (tmp_path / "b" / "games.csv").write_text("2,mine")
    with pytest.warns(UserWarning, match="games.earlier-1.csv"):
        report((tmp_path / "b").rename(tmp_path / "c"), "3")
    assert tables(tmp_path / "c") == {"games.csv": "3", "games.earlier-1.csv": "2,mine"}


@pytest.mark.filterwarnings("ignore:.*may hold your own changes")
@pytest.mark.parametrize(("old", "kept"), [("1", {}), ("1,mine", {"games.earlier-1.csv": "1,mine"})])
def test_a_report_without_a_receipt_is_kept_if_it_differs(tmp_path, old, kept):
    (tmp_path / "games.csv").write_text(old)
    with pytest.raises(KeyboardInterrupt), report_file(tmp_path / "games.csv"):
        raise KeyboardInterrupt
    assert tables(tmp_path) == {"games.csv": old}
    report(tmp_path, "1")
    assert tables(tmp_path) == {"games.csv": "1", **kept}


@pytest.mark.filterwarnings("ignore:.*may hold your own changes")
def test_a_file_that_is_saved_while_its_successor_is_written_is_kept(tmp_path):
    with open_output(tmp_path / "d.csv", "table") as file:
        (tmp_path / "d.csv").write_text("mine")
        file.write(b"new")
    assert tables(tmp_path) == {"d.csv": "new", "d.earlier-1.csv": "mine"}
