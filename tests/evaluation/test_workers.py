"""What workers do on Ray, as far as that can be shown with a stand-in for it."""

import importlib
import shutil
import sys
from types import SimpleNamespace

import pytest
from ray import exceptions

from guesszoo.errors import InputError, MissingExtraError
from guesszoo_evaluation.inputs import code_used
from guesszoo_evaluation.workers.file_bundle import FileBundle
from guesszoo_evaluation.workers.jobs import run_jobs

READER = "from pathlib import Path\ndef read(): return (Path(__file__).parent / 'factor.txt').read_text()\n"


@pytest.mark.parametrize("place", ["travels.py", "travels/__init__.py", "travels/bots/agent.py"])
def test_a_reused_worker_gives_each_job_its_own_modules_with_their_data(tmp_path, monkeypatch, place):
    module = place.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    home = tmp_path / "driver"
    monkeypatch.syspath_prepend(home)
    for factor in "12":
        (home / place).parent.mkdir(parents=True)
        (home / place).write_text(READER)
        (home / place).with_name("factor.txt").write_text(factor)
        (home / "front_of_travels.py").write_text(f"from {module} import read\n")
        importlib.invalidate_caches()
        bundle = FileBundle()
        bundle.add_code(code_used("python:front_of_travels:read").inputs)
        shutil.rmtree(home)
        for _ in range(2):
            with bundle.unpacked():
                assert importlib.import_module("front_of_travels").read() == factor


@pytest.mark.parametrize(("on_node", "message"), [(None, "is gone"), ("other", "differ")])
def test_a_named_file_that_a_node_lacks_or_has_otherwise_is_refused(tmp_path, monkeypatch, on_node, message):
    for place in ("driver", "node"):
        (tmp_path / place).mkdir()
    monkeypatch.chdir(tmp_path / "driver")
    (tmp_path / "driver" / "weights.npy").write_text("ours")
    bundle = FileBundle()
    bundle.add_code(code_used("python:nowhere:Agent", {"table": "weights.npy"}).inputs)
    with bundle.unpacked():
        monkeypatch.chdir(tmp_path / "node")
    if on_node:
        (tmp_path / "node" / "weights.npy").write_text(on_node)
    with pytest.raises(InputError, match=rf"weights\.npy {message}"), bundle.unpacked():
        pass


class Cluster:
    """Ray's interface, with tasks that run here, or fail in turn with the given errors."""

    exceptions = exceptions

    def __init__(self, errors=(), gpus=0):
        self.errors, self.asked = list(errors), []
        self.cluster_resources = lambda: {"CPU": 1, "GPU": gpus}
        self.is_initialized, self.put, self.cancel = lambda: True, lambda value: value, lambda *_, force: None
        self.wait = lambda references: (references[:1], [])

    def remote(self, **options):
        def task(run, **more):
            def submit(*arguments):
                self.asked.append(options | more)
                return lambda: run(*arguments)

            return SimpleNamespace(remote=submit, options=lambda **more: task(run, **more))

        return task

    def get(self, reference):
        if self.errors:
            raise self.errors.pop()
        return reference()


@pytest.fixture
def on_ray(monkeypatch):
    def run(cluster, jobs=(-1,), **more):
        monkeypatch.setitem(sys.modules, "ray", cluster)
        return dict(run_jobs(abs, jobs, ray="auto", **more))

    return run


def test_an_error_of_rays_is_reported_as_what_it_is(on_ray):
    with pytest.raises(OSError, match=r"RuntimeEnvSetupError.*no such wheel"):
        on_ray(Cluster([exceptions.RuntimeEnvSetupError("no such wheel")]))


def test_jobs_that_need_a_gpu_ask_for_one(on_ray):
    cluster = Cluster(gpus=1)
    assert on_ray(cluster, [-1, -2], on_gpu=[1]) == {0: 1, 1: 2}
    assert [options.get("num_gpus") for options in cluster.asked] == [0, 1]
    with pytest.raises(InputError, match="needs a GPU"):
        on_ray(Cluster(), on_gpu=[0])


def test_a_client_address_without_rays_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False))
    monkeypatch.setitem(sys.modules, "grpc", None)
    with pytest.raises(MissingExtraError, match=r"\[ray\]"):
        list(run_jobs(abs, [1], ray="ray://127.0.0.1:0"))
