"""A benchmark on a Ray cluster whose workers cannot see the user's code."""

import ray

from guesszoo_evaluation.workers.loopback import loopback_ray
from guesszoo_training import benchmark
from training.tiny import tiny_config

AGENT = "from guesszoo_baselines import make_agent\ndef make(**told): return make_agent('forgetful', **told)\n"


def test_ray_gives_the_same_figures_and_curves(tmp_path, monkeypatch):
    (tmp_path / "agent_for_ray.py").write_text(AGENT)
    monkeypatch.syspath_prepend(tmp_path)
    methods = [tiny_config(tmp_path), "python:agent_for_ray:make"]
    here = benchmark(methods, "wild_guess", tmp_path / "here", 1, 8)
    with loopback_ray(num_cpus=1):
        address = ray.get_runtime_context().gcs_address
        there = benchmark(methods, "wild_guess", tmp_path / "there", 1, 8, ray=address)
    assert [method.complete for method in there.methods] == [True, True]
    assert there.to_dict() == here.to_dict()
    assert (there.folder / "report.html").read_text() == (here.folder / "report.html").read_text()
