"""The reference page gives each public name as it is, and lists all that a package exports."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

from release.surface import PACKAGES

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"


def call_of(value):
    signature = inspect.signature(value)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


@pytest.fixture(scope="module")
def listed():
    """By module and name, the arguments that the page gives."""
    found = {}
    for modules, rows in re.findall(r"^\| From (`.*`) \|.*\n((?:\|.*\n)+)", PAGE.read_text("utf-8"), re.MULTILINE):
        for module in re.findall(r"`(\S+)`", modules):
            found |= {(module, name): call for name, call in re.findall(r"^\| `(\w+)(.*?)` \|", rows, re.MULTILINE)}
    return found


def test_each_listed_name_takes_those_arguments(listed):
    assert ("guesszoo_training", "train") in listed
    for (path, name), call in listed.items():
        value = getattr(importlib.import_module(path), name)
        assert not call or call == call_of(value), (path, name)


def test_all_that_a_package_exports_is_listed(listed):
    exported = [(package, name) for package in PACKAGES for name in getattr(__import__(package), "__all__", ())]
    assert [each for each in exported if each not in listed] == []
