"""Torch networks as a checkpoint's layers, which play without torch."""

from collections.abc import Iterable, Mapping

import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo_training.nn.scaling import Scaling

_KINDS: dict[type[nn.Module], str] = {
    nn.Linear: "linear",
    nn.Tanh: "tanh",
    nn.ReLU: "relu",
    nn.GRUCell: "gru",
    nn.GRU: "gru",
}
_KINDS |= {nn.LSTMCell: "lstm", nn.LSTM: "lstm"}


def copied(tensor: torch.Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def is_layer(module: nn.Module) -> bool:
    """Whether a checkpoint has a kind of layer for it."""
    single = getattr(module, "num_layers", 1) == 1 and not getattr(module, "bidirectional", False)
    bias = getattr(module, "bias", True)
    return type(module) in _KINDS and single and bias is not None and bias is not False


def after_first(
    kind: str, own: Mapping[str, Array], layers: list[str], weights: Mapping[str, Array]
) -> tuple[list[str], dict[str, Array]]:
    """Exported layers, moved back one place behind a first layer of this kind with these weights of its own."""
    moved = {f"0.{name}": array for name, array in own.items()}
    for key, array in weights.items():
        index, dot, name = key.partition(".")
        moved[f"{int(index) + 1}.{name}" if dot else key] = array
    return [kind, *layers], moved


def export(modules: Iterable[nn.Module], log_std: torch.Tensor | None = None) -> tuple[list[str], dict[str, Array]]:
    """A checkpoint's layers and weights, from an optional `Scaling` and then Linear, Tanh, ReLU, GRU and LSTM."""
    chain = list(modules)
    scaling = chain.pop(0) if chain and isinstance(chain[0], Scaling) else None
    layers: list[str] = []
    weights: dict[str, Array] = {}
    for index, module in enumerate(chain):
        if not is_layer(module):
            raise TypeError(f"a checkpoint cannot hold {module}")
        layers.append(_KINDS[type(module)])
        weights |= {f"{index}.{name.removesuffix('_l0')}": copied(p) for name, p in module.named_parameters()}
    if isinstance(scaling, Scaling):
        weight, bias = ("0.weight_ih", "0.bias_ih") if layers[0] in ("gru", "lstm") else ("0.weight", "0.bias")
        weights[weight] *= copied(scaling.scale)
        weights[bias] -= weights[weight] @ copied(scaling.centre)
    if log_std is not None:
        weights["log_std"] = copied(log_std).reshape(1)
    return layers, weights
