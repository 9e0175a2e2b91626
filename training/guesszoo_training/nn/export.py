"""Torch networks as a checkpoint's layers, which play without torch."""

from collections.abc import Iterable

import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo_training.nn.scaling import Scaling

_KINDS = {nn.Linear: "linear", nn.Tanh: "tanh", nn.ReLU: "relu", nn.GRUCell: "gru", nn.GRU: "gru"}


def as_array(tensor: torch.Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def export(modules: Iterable[nn.Module], log_std: torch.Tensor | None = None) -> tuple[list[str], dict[str, Array]]:
    """A checkpoint's layers and weights, from an optional `Scaling` and then Linear, Tanh, ReLU and GRU modules."""
    chain = list(modules)
    scaling = chain.pop(0) if isinstance(chain[0], Scaling) else None
    layers: list[str] = []
    weights: dict[str, Array] = {}
    for index, module in enumerate(chain):
        if type(module) not in _KINDS or getattr(module, "num_layers", 1) != 1:
            raise TypeError(f"a checkpoint cannot hold {module}")
        layers.append(_KINDS[type(module)])
        weights |= {f"{index}.{name.removesuffix('_l0')}": as_array(p) for name, p in module.named_parameters()}
    if isinstance(scaling, Scaling):
        weight, bias = ("0.weight_ih", "0.bias_ih") if layers[0] == "gru" else ("0.weight", "0.bias")
        weights[weight] *= as_array(scaling.scale)
        weights[bias] -= weights[weight] @ as_array(scaling.centre)
    if log_std is not None:
        weights["log_std"] = as_array(log_std).reshape(1)
    return layers, weights
