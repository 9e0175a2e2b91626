"""Networks, optimisers and their schedulers as plain arrays, from which a run resumes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo_training.nn.export import copied


def pack(network: nn.Module, *optimizers: Optimizer | LRScheduler) -> dict[str, Array]:
    """Everything that they have learned, and where their learning rates stand, for `State.arrays`."""
    arrays = {f"network.{name}": copied(tensor) for name, tensor in network.state_dict().items()}
    for number, each in enumerate(optimizers):
        for index, slots in each.state_dict().get("state", {}).items():
            tensors = {name: torch.as_tensor(value) for name, value in slots.items() if value is not None}
            arrays |= {f"{_owner(number)}.{index}.{name}": copied(tensor) for name, tensor in tensors.items()}
        for index, group in enumerate(_groups(each)):
            numbers = {name: np.array(value) for name, value in group.items() if _is_numeric(value)}
            arrays |= {f"{_owner(number)}_groups.{index}.{name}": array for name, array in numbers.items()}
    return arrays


def unpack(arrays: Mapping[str, Array], network: nn.Module, *optimizers: Optimizer | LRScheduler) -> None:
    """The reverse of `pack`. Arrays under other names are left alone."""
    try:
        network.load_state_dict(_owned(arrays, "network"))
        for number, each in enumerate(optimizers):
            if isinstance(each, Optimizer):
                each.load_state_dict({**each.state_dict(), "state": _by_index(arrays, _owner(number))})
            for index, numbers in _by_index(arrays, f"{_owner(number)}_groups").items():
                _groups(each)[index].update({name: tensor.tolist() for name, tensor in numbers.items()})
    except (RuntimeError, LookupError, ValueError) as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"the saved training state does not fit this network: {cause}") from None


def _groups(each: Optimizer | LRScheduler) -> list[dict[str, Any]]:
    """The very dicts that hold its rates and counts."""
    return each.param_groups if isinstance(each, Optimizer) else [vars(each)]


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(part, float) for part in value)
    return isinstance(value, int | float) and not isinstance(value, bool)


def _owner(number: int) -> str:
    return f"optimizer{number or ''}"


def _owned(arrays: Mapping[str, Array], owner: str) -> dict[str, torch.Tensor]:
    return {key.partition(".")[2]: torch.tensor(array) for key, array in arrays.items() if key.startswith(f"{owner}.")}


def _by_index(arrays: Mapping[str, Array], owner: str) -> dict[int, dict[str, torch.Tensor]]:
    found: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in _owned(arrays, owner).items():
        index, _, name = key.partition(".")
        found.setdefault(int(index), {})[name] = tensor
    return found
