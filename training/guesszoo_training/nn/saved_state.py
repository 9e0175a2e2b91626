"""Networks and optimisers as plain arrays, from which a run resumes."""

from collections.abc import Mapping

import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo_training.nn.export import as_array


def pack(network: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, Array]:
    """Everything that the two have learned, for `State.arrays`."""
    arrays = {f"network.{name}": as_array(tensor) for name, tensor in network.state_dict().items()}
    for index, slots in optimizer.state_dict()["state"].items():
        arrays |= {f"optimizer.{index}.{name}": as_array(tensor) for name, tensor in slots.items()}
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
