"""Every dependency and extra at the lowest version that pyproject.toml allows."""

import os
import subprocess
import sysconfig
import tomllib
import venv
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
NEEDS = [
    Requirement(need)
    for name, needs in {"": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}.items()
    for need in needs
    if name not in ("benchmark", "dev") and not need.startswith("guesszoo")
]
# The index has an old torch only with several gigabytes of CUDA, so this environment lends its own.
PINS = sorted({str(need).replace(">=", "==") for need in NEEDS if need.name != "torch"})
# Between them they use each package. None starts Ray, whose loopback settings are tested for the newest only.
TESTS = [
    "tests/integrations/every_extra.py",
    "tests/checkpoints/test_other_files.py",
    "tests/cli/test_flags.py",
    "tests/evaluation/test_workers.py",
    "tests/files",
    "tests/pictures",
]


@pytest.mark.parametrize("package", ["gymnasium", "pettingzoo"])
def test_this_environment_has_the_lowest_supported_version(package):
    (floor,) = next(need.specifier for need in NEEDS if need.name == package)
    assert Version(version(package)) == Version(floor.version)


def test_every_requirement_has_a_lower_bound():
    assert [need.name for need in NEEDS if [each.operator for each in need.specifier] != [">="]] == []


def test_the_lowest_versions_install_together_and_work(tmp_path):
    venv.create(tmp_path)
    paths = sysconfig.get_paths("venv", {"base": tmp_path, "platbase": tmp_path})
    Path(paths["purelib"], "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    python = [Path(paths["scripts"], "python"), "-m"]
    subprocess.run([*python, "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:", *PINS], check=True)
    # The outer environment announces plugins that the older packages lack.
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([*python, "pytest", "-q", *TESTS], cwd=ROOT, env=os.environ | settings, check=True)
