import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version


@pytest.mark.parametrize("package", ["gymnasium", "pettingzoo"])
def test_this_environment_has_the_lowest_supported_version(package):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    (floor,) = next(need.specifier for need in map(Requirement, project["dependencies"]) if need.name == package)
    assert Version(version(package)) == Version(floor.version)
