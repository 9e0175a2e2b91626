"""A user's torch module, behind the scaling of its inputs."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from guesszoo.errors import InputError
from guesszoo.layout import Layout
from guesszoo.messages import plain, quoted
from guesszoo_training.nn.scaling import Scaling
from guesszoo_training.nn.sequences import unrolled
from guesszoo_training.own_code import import_own


class OwnNetwork(nn.Module):
    """From raw observations to the module's features. It is stored as an ONNX graph, with all that follows it."""

    def __init__(self, module: nn.Module, inputs: int) -> None:
        super().__init__()
        self.scaling, self.module = Scaling(inputs), module
        self.memory_size: int = getattr(module, "memory_size", 0) or 0
        self.size: int = getattr(module, "size", 0)
        self.standardise: bool = getattr(module, "standardise", True)

    def forward(
        self, observations: Tensor, memory: Tensor, widths: Sequence[int] | None = None
    ) -> tuple[Tensor, Tensor]:
        scaled = self.scaling(observations)
        return unrolled(self.module, scaled, memory, widths) if self.memory_size else (self.module(scaled), memory)


def build_own(name: str, options: Mapping[str, Any], layout: Layout) -> OwnNetwork:
    """The config's `network`, after a trial on a few rows."""
    build, who = import_own(name, "network"), f"network {quoted(name)}"
    try:
        inspect.signature(build).bind(layout=layout.slices, **options)
    except TypeError as error:
        raise InputError(f"{who} must take layout= and the network_options: {plain(error)}") from None
    module = build(layout=dict(layout.slices), **options)
    if not isinstance(module, nn.Module):
        raise InputError(f"{who} must be a torch.nn.Module; got {type(module).__name__}")
    own = OwnNetwork(module, layout.size)
    if not (type(own.size) is type(own.memory_size) is int and own.size > 0 and own.memory_size >= 0):
        raise InputError(f"{who} needs `size`, the whole number of its features, and any `memory_size` likewise")
    given = [torch.zeros(3, layout.size), torch.zeros(3, own.memory_size)][: 1 + bool(own.memory_size)]
    try:
        with torch.no_grad():
            result = module.eval()(*given)
    except (RuntimeError, TypeError, IndexError, ValueError, AssertionError) as error:
        raise InputError(f"{who} fails on float32 inputs of shape {_shapes(given)}: {plain(error)}") from error
    wanted = _shapes([torch.zeros(3, own.size), *given[1:]])
    if (got := _shapes(result if own.memory_size and isinstance(result, tuple | list) else [result])) != wanted:
        raise InputError(f"{who} must return {wanted} for 3 rows, by its size and memory_size; it returns {got}")
    return own.train()


def _shapes(values: Sequence[Any]) -> str:
    return " and ".join(str(tuple(each.shape)) if isinstance(each, Tensor) else type(each).__name__ for each in values)
