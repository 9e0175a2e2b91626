"""Torch networks and optimisers as plain arrays: for checkpoints that play without torch, and for resuming."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import nn

from guesszoo.errors import InputError
from guesszoo.jit import Array

_KINDS = {nn.Linear: "linear", nn.Tanh: "tanh", nn.ReLU: "relu", nn.GRUCell: "gru", nn.GRU: "gru"}


class Scaling(nn.Module):
    """Centres and scales raw observations, of any dtype. `export` folds it into the layer that follows."""

    centre: torch.Tensor
    scale: torch.Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def fit(self, observations: Array, least_spread: float = 0.25) -> None:
        """Standardise by a sample. The floor keeps values that are rare in it from becoming huge."""
        sample = observations.astype(np.float64)
        self.centre.copy_(torch.from_numpy(sample.mean(axis=0)))
        self.scale.copy_(torch.from_numpy(1 / np.maximum(sample.std(axis=0), least_spread)))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations - self.centre).mul_(self.scale)


def _array(tensor: torch.Tensor) -> Array:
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
        weights |= {f"{index}.{name.removesuffix('_l0')}": _array(p) for name, p in module.named_parameters()}
    if isinstance(scaling, Scaling):
        weight, bias = ("0.weight_ih", "0.bias_ih") if layers[0] == "gru" else ("0.weight", "0.bias")
        weights[weight] *= _array(scaling.scale)
        weights[bias] -= weights[weight] @ _array(scaling.centre)
    if log_std is not None:
        weights["log_std"] = _array(log_std).reshape(1)
    return layers, weights


def pack(network: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, Array]:
    """Everything that the two have learned, for `State.arrays`."""
    arrays = {f"network.{name}": _array(tensor) for name, tensor in network.state_dict().items()}
    for index, slots in optimizer.state_dict()["state"].items():
        arrays |= {f"optimizer.{index}.{name}": _array(tensor) for name, tensor in slots.items()}
    return arrays


def unpack(arrays: Mapping[str, Array], network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    """The reverse of `pack`. Arrays under other names are left alone."""
    learned: dict[str, torch.Tensor] = {}
    slots: dict[int, dict[str, torch.Tensor]] = {}
    try:
        for key, array in arrays.items():
            owner, _, name = key.partition(".")
            if owner == "network":
                learned[name] = torch.tensor(array)
            elif owner == "optimizer":
                index, _, slot = name.partition(".")
                slots.setdefault(int(index), {})[slot] = torch.tensor(array)
        network.load_state_dict(learned)
        optimizer.load_state_dict({**optimizer.state_dict(), "state": slots})
    except (RuntimeError, KeyError, ValueError) as error:
        raise InputError(f"the saved training state does not fit this network: {error}") from None
