"""Users' algorithms that learn nothing, and use their settings more or less well."""

import torch
from torch import nn

from guesszoo_training import AlgorithmSettings


def _parts(run, rate=0.1):
    policy = nn.Linear(run.setting.layouts[run.view].size, run.setting.mask_size(run.view))
    return policy, torch.optim.SGD(policy.parameters(), rate)


def _save(run, steps=None):
    policy, optimizer = _parts(run)
    run.save_policy(steps or run.config.steps, policy, policy, optimizer)


def lazy(run, settings):
    run.log(1, {"idle": 1.0})


def bare(run):
    _save(run)


def early(run, settings):
    _save(run, 7)


def late(run, settings):
    _save(run, 1)
    if settings.get("cool"):
        run.log(1, {"rate": settings["cooled_rate"]})
    _save(run)


def unpacking(run, settings):
    _parts(run, **settings)
    _save(run)


def from_the_config(run):
    _parts(run, run.config.settings["rate"])
    _save(run)


def halving(run, settings):
    policy, optimizer = _parts(run, 1.0)
    run.resume(policy, optimizer)
    for steps in range(run.steps + 1, run.config.steps + 1):
        optimizer.param_groups[0]["lr"] /= 2
        run.log(steps, {"rate": optimizer.param_groups[0]["lr"], "chance": torch.rand(()).item()})
        run.save_policy(steps, policy, policy, optimizer)


class Declared(AlgorithmSettings):
    takes = ("init", "learner")
    rate: float = 0.25
    width: int = 3


def declared(run, settings: Declared):
    run.log(1, {"rate": settings.rate})
    _save(run)
