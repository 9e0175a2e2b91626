"""The optimiser step of every trainer that has a loss of its own."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn


def descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float, max_grad_norm: float | None = None) -> None:
    """One step down the loss, at this learning rate."""
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    for group in optimizer.param_groups:
        group["lr"] = rate
    if max_grad_norm is not None:
        nn.utils.clip_grad_norm_([each for group in optimizer.param_groups for each in group["params"]], max_grad_norm)
    optimizer.step()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Torch's generator starts from this seed in the block, and is the caller's again after it."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield
