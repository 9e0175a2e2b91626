"""A checkpoint's network in torch, so that training can go on from it; and any torch policy as a checkpoint's."""

import pkgutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_training.games import TRAINABLE_LAYERS
from guesszoo_training.nn.export import after_first, copied, export, is_layer
from guesszoo_training.nn.first_module import FirstModule, Frozen
from guesszoo_training.nn.graph import to_graph
from guesszoo_training.nn.own_network import OwnNetwork
from guesszoo_training.nn.scaling import Scaling
from guesszoo_training.nn.sequences import step_cell, unrolled

_CELLS: dict[str, Any] = {"gru": nn.GRUCell, "lstm": nn.LSTMCell}
_ACTIVATIONS: dict[str, type[nn.Module]] = {"tanh": nn.Tanh, "relu": nn.ReLU}
_ORDINARY = ("linear", *_CELLS, *_ACTIVATIONS)


class Actor(nn.Module):
    """`actor(observations, memory)` gives the outputs and the next memory, as the checkpoint does in NumPy."""

    def __init__(self, layers: Sequence[str], weights: Mapping[str, Array], own: OwnNetwork | None = None) -> None:
        """`own` stands for a first layer of the kind `onnx`."""
        super().__init__()
        ordinary = [(at, kind) for at, kind in enumerate(layers) if kind in _ORDINARY]
        self.chain = nn.ModuleList(_module(kind, _weights_of(at, weights)) for at, kind in ordinary)
        self.first: FirstModule | OwnNetwork | None = own
        if own is None and len(ordinary) < len(layers):
            self.first = pkgutil.resolve_name(TRAINABLE_LAYERS[layers[0]])(layers[0], _weights_of(0, weights))
        # It starts as no scaling at all, since the first weights have the old one folded in.
        scales = own is None and isinstance(self.chain[0], nn.Linear)
        self.scaling = Scaling(getattr(self.chain[0], "in_features", 0)) if scales else None
        self._sizes = [self.first.memory_size if self.first else 0, *map(_state_size, self.chain)]
        self.memory_size = sum(self._sizes)

    def forward(
        self, observations: Tensor, memory: Tensor | None = None, widths: Sequence[int] | None = None
    ) -> tuple[Tensor, Tensor]:
        """With `widths`, the rows are sequences as `unrolled` takes them."""
        observations = observations.float()
        memory = observations.new_zeros(len(observations), self.memory_size) if memory is None else memory
        states = [
            memory[:, end - size : end] for size, end in zip(self._sizes, np.cumsum(self._sizes).tolist(), strict=True)
        ]

        def rest(values: Tensor) -> Tensor:
            values = self.scaling(values) if self.scaling else values
            for place, module in enumerate(self.chain, 1):
                if self._sizes[place]:
                    values, states[place] = unrolled(partial(step_cell, module), values, states[place], widths)
                else:
                    values = module(values)
            return values

        if isinstance(self.first, FirstModule):
            outputs, states[0] = self.first(observations, states[0], widths, rest)
        elif self.first is not None:
            features, states[0] = self.first(observations, states[0], widths)
            outputs = rest(features)
        else:
            outputs = rest(observations)
        kept = [state for state, size in zip(states, self._sizes, strict=True) if size]
        return outputs, torch.cat(kept, 1) if kept else memory

    def rescale(self, observations: Array) -> None:
        """Standardise the first weights' inputs by a sample, for even gradients. The outputs stay as they are."""
        if (scaling := self.scaling) is None:
            return
        inputs: list[Tensor] = []
        first: Any = self.chain[0]
        with torch.no_grad():
            with first.register_forward_pre_hook(lambda _, given: inputs.append(given[0])):
                self(torch.as_tensor(observations, device=scaling.scale.device))
            scaling.fit(copied(inputs[0]))
            first.bias += first.weight @ scaling.centre
            first.weight /= scaling.scale

    def export(self, log_std: Tensor | None = None) -> tuple[list[str], dict[str, Array]]:
        layers, weights = export([*([self.scaling] if self.scaling else []), *self.chain], log_std)
        if isinstance(self.first, FirstModule):
            return after_first(self.first.kind, self.first.weights, layers, weights)
        if self.first is None:
            return layers, weights
        own = {name: copied(tensor) for name, tensor in self.first.state_dict().items()}
        graph = to_graph(self, len(self.first.scaling.scale), self.memory_size)
        return after_first("onnx", own | {"graph": graph}, layers, weights)


def _weights_of(index: int, weights: Mapping[str, Array]) -> dict[str, Array]:
    return {key.partition(".")[2]: array for key, array in weights.items() if key.startswith(f"{index}.")}


def _module(kind: str, weights: Mapping[str, Array]) -> nn.Module:
    if kind in _ACTIVATIONS:
        return _ACTIVATIONS[kind]()
    with torch.random.fork_rng(devices=[]):  # saving a checkpoint must not move the training's generator
        if kind == "linear":
            module: nn.Module = nn.Linear(*reversed(weights["weight"].shape))
        else:
            module = _CELLS[kind](weights["weight_ih"].shape[1], weights["weight_hh"].shape[1])
    module.load_state_dict({name: torch.tensor(array, dtype=torch.float32) for name, array in weights.items()})
    return module


def _state_size(module: nn.Module) -> int:
    return module.hidden_size * (1 + isinstance(module, nn.LSTMCell)) if isinstance(module, nn.RNNCellBase) else 0


def load_actor(checkpoint: Checkpoint, own: OwnNetwork | None, probe: Array, who: str) -> Actor:
    """The network of a checkpoint that `who` names. It must give the checkpoint's outputs on the `probe`."""
    first = checkpoint.layers[0]
    if (first == "onnx") != (own is not None):
        kind = "an ONNX graph, so `network` must name its class" if own is None else "not of the class in `network`"
        raise InputError(f"{who} is {kind}")
    if first not in (*_ORDINARY, *TRAINABLE_LAYERS, "onnx"):
        raise InputError(f"{who} cannot be trained further: its {plain(first)} layer has no form in torch")
    if own is not None:
        stored = {name: torch.tensor(array) for name, array in _weights_of(0, checkpoint.weights).items()}
        del stored["graph"]
        try:
            own.load_state_dict(stored)
        except RuntimeError as error:
            cause = " ".join(str(error).split()[6:])[:300] if stored else "a bare graph has no weights to train"
            raise InputError(f"{who} does not fit the config's network: {plain(cause)}") from None
    actor = Actor(checkpoint.layers, checkpoint.weights, own).eval()
    network = Network(checkpoint.layers, checkpoint.weights)
    wanted = network(probe, np.zeros((len(probe), network.memory_size), np.float32))
    with torch.no_grad():
        got = copied(actor(torch.tensor(probe))[0]) / getattr(actor.first, "softening", 1)
    if got.shape != wanted.shape or not np.allclose(got, wanted, atol=1e-3 * max(np.abs(wanted).max(), 1)):
        raise InputError(f"{who} cannot be trained further: its network computes something else in torch")
    if isinstance(actor.first, Frozen) and actor.first.weights:
        warnings.warn(f"the {first} layer of {who} is frozen, so only the layers after it learn", stacklevel=1)
    return actor.train()


def export_policy(
    modules: Sequence[nn.Module], size: int, log_std: Tensor | None = None
) -> tuple[list[str], dict[str, Array]]:
    """A checkpoint's layers and weights for any modules that run in turn on observations of this size.

    What our own layers cannot express goes into an ONNX graph. Only the first module may have a `memory_size`.
    """
    chain = list(_flattened(modules))
    if isinstance(chain[0], Actor) and len(chain) == 1:
        return chain[0].export(log_std)
    foreign = max((place + 1 for place, module in enumerate(chain) if not is_layer(module)), default=0)
    if foreign == 0 or (foreign == 1 and isinstance(chain[0], Scaling)):
        return export(chain, log_std)
    front = chain[0] if foreign == 1 else nn.Sequential(*chain[:foreign])
    own = front if isinstance(front, OwnNetwork) else OwnNetwork(front, size)
    return Actor(*export(chain[foreign:]), own).export(log_std)


def _flattened(modules: Sequence[nn.Module]) -> Iterator[nn.Module]:
    for module in modules:
        if type(module) is nn.Sequential:
            yield from _flattened(list(module))
        elif type(module) is not nn.Identity:
            yield module
