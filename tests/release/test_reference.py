"""The reference page lists exactly the names that the modules declare public, and all other new names are private."""

import importlib
import inspect
import re
from pathlib import Path

import pytest
from guesszoo._moved import MOVED

from release import surface
from release.test_promises import NAMES

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"


def call_of(value):
    signature = inspect.signature(value)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


@pytest.fixture(scope="module")
def listed():
    """By module and name, the arguments that the page gives."""
    found = {}
    for module, rows in re.findall(r"^\| From `(\S+)`.*\n((?:\|.*\n)+)", PAGE.read_text("utf-8"), re.MULTILINE):
        found |= {(module, name): call for name, call in re.findall(r"^\| `(\w+)(.*?)` \|", rows, re.MULTILINE)}
    return found


def released(module):
    return NAMES.get(module.__name__, {}).keys()


def test_each_listed_name_is_public_and_takes_those_arguments(listed):
    assert ("guesszoo_training", "train") in listed
    for (path, name), call in listed.items():
        module = importlib.import_module(path)
        assert name in vars(module).get("__all__", released(module)), (path, name)
        assert not call or call == call_of(getattr(module, name)), (path, name)


def test_each_public_name_is_listed(listed):
    values = {(name, id(getattr(importlib.import_module(path), name))) for path, name in listed}
    missing = [
        f"{module.__name__}.{name}"
        for module in surface.modules()
        for name in vars(module).get("__all__", ())
        if (name, id(getattr(module, name))) not in values
        and ("__path__" in vars(module) or name not in released(module))
    ]
    assert missing == []


def test_every_other_new_name_is_private():
    unmarked = [
        f"{module.__name__}.{name}"
        for module in surface.modules()
        if "__all__" not in vars(module) and "._" not in module.__name__
        for name in surface.defined_names(module)
        if name not in released(module)
    ]
    assert unmarked == []


def test_no_list_hides_a_released_name_from_a_star_import():
    for path in NAMES.keys() - MOVED.keys():
        if (public := vars(importlib.import_module(path)).get("__all__")) is not None:
            assert {name for name in NAMES[path] if "." not in name} <= set(public), path
