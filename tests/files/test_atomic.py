import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo.files.atomic import open_atomic, read_versioned, write_atomic, write_versioned


@pytest.mark.parametrize(
    ("failure", "raised"), [(OSError(28, "No space"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file_alone(tmp_path, monkeypatch, failure, raised):
    def fail(handle):
        raise failure

    write_atomic(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomic(tmp_path / "file", b"new")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}


def test_links_and_permissions_survive(tmp_path):
    file, link = tmp_path / "new" / "file", tmp_path / "link"
    write_atomic(file, "old")
    file.chmod(0o600)
    link.symlink_to(file)
    write_atomic(link, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_a_newer_reader_opens_an_older_document(tmp_path):
    write_versioned(tmp_path / "a.json", "toy", 1, {"seed": 2**63})
    assert read_versioned(tmp_path / "a.json", "toy", 2) == {
        "format": "guesszoo-toy",
        "version": 1,
        "seed": 2**63,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "guesszoo-toy", "version": 2}', "newer guesszoo"),
        ('{"format": "guesszoo-toy", "version": true}', "whole number"),
        ('{"format": "guesszoo-deck", "version": 1}', "not a guesszoo toy file.*guesszoo-deck"),
        ('{"format":\n', "line 2: damaged"),
        ("[]", "damaged"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(6),
)
def test_refuses_other_documents(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=f"a.json.*{cause}"):
        read_versioned(tmp_path / "a.json", "toy", 1)


def test_a_streamed_write_that_fails_names_the_file_and_keeps_the_old_one(tmp_path):
    resource = pytest.importorskip("resource")

    def write():
        with open_atomic(tmp_path / "games.csv", text=True) as file:
            file.write("row\n" * 100_000)

    write_atomic(tmp_path / "games.csv", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"games\.csv: cannot be written: File too large"), ExitStack() as stack:  # noqa: PT012
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        write()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"games.csv": "old"}


def test_another_failure_in_the_block_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(ConnectionError), open_atomic(tmp_path / "file"):
        raise ConnectionError
    assert not list(tmp_path.iterdir())


def test_text_keeps_its_line_ends(tmp_path):
    with open_atomic(tmp_path / "file", text=True) as file:
        file.write("é\r\n")
    assert (tmp_path / "file").read_bytes() == "é\r\n".encode()


def test_a_file_that_another_program_has_open_is_named(tmp_path, monkeypatch):
    def refuse(draft, target):
        raise PermissionError(13, "Access is denied", str(draft))

    write_atomic(tmp_path / "results.csv", "old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=r"results\.csv.*another program"):
        write_atomic(tmp_path / "results.csv", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
