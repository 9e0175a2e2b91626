"""Networks and optimisers as plain arrays, from which a run resumes."""

from collections.abc import Mapping

import torch
from torch import nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo_training.nn.export import copied


def pack(network: nn.Module, optimizer: torch.optim.Optimizer, *more: torch.optim.Optimizer) -> dict[str, Array]:
    """Everything that they have learned, for `State.arrays`."""
    arrays = {f"network.{name}": copied(tensor) for name, tensor in network.state_dict().items()}
    for number, each in enumerate((optimizer, *more)):
        for index, slots in each.state_dict()["state"].items():
            tensors = {name: torch.as_tensor(value) for name, value in slots.items() if value is not None}
            arrays |= {f"{_owner(number)}.{index}.{name}": copied(tensor) for name, tensor in tensors.items()}
    return arrays


def unpack(
    arrays: Mapping[str, Array], network: nn.Module, optimizer: torch.optim.Optimizer, *more: torch.optim.Optimizer
) -> None:
    """The reverse of `pack`. Arrays under other names are left alone."""
    try:
        network.load_state_dict(_owned(arrays, "network"))
        for number, each in enumerate((optimizer, *more)):
            slots: dict[int, dict[str, torch.Tensor]] = {}
            for key, tensor in _owned(arrays, _owner(number)).items():
                index, _, slot = key.partition(".")
                slots.setdefault(int(index), {})[slot] = tensor
            each.load_state_dict({**each.state_dict(), "state": slots})
    except (RuntimeError, KeyError, ValueError) as error:
        raise InputError(
            f"the saved training state does not fit this network: {' '.join(str(error).split())[:300]}"
        ) from None


def _owner(number: int) -> str:
    return f"optimizer{number or ''}"


def _owned(arrays: Mapping[str, Array], owner: str) -> dict[str, torch.Tensor]:
    return {key.partition(".")[2]: torch.tensor(array) for key, array in arrays.items() if key.startswith(f"{owner}.")}
