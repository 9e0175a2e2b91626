import os

import pytest

from guesszoo.errors import InputError
from guesszoo.files.atomic import read_versioned, write_atomic, write_versioned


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
