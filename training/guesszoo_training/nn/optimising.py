"""The optimiser step of every trainer that has a loss of its own."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor


def descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float, max_grad_norm: float | None = None) -> None:
    """One step down the loss, at this learning rate."""
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    for group in optimizer.param_groups:
        group["lr"] = rate
    if max_grad_norm is not None:
        _clip([each.grad for group in optimizer.param_groups for each in group["params"]], max_grad_norm)
    optimizer.step()


def _clip(gradients: list[Tensor | None], limit: float) -> None:
    """As `clip_grad_norm_`, but in a fraction of its calls, and on any device."""
    present = [gradient for gradient in gradients if gradient is not None]
    norm = torch.cat([gradient.reshape(-1) for gradient in present]).norm().item()
    for gradient in present if norm > limit else ():
        gradient.mul_(limit / norm)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Torch's generator starts from this seed in the block, and is the caller's again after it."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield
