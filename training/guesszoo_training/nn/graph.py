"""Torch networks as ONNX graphs, each checked against the network before it is kept."""

import contextlib
import copy
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError, MissingExtraError, require
from guesszoo.messages import plain
from guesszoo_baselines.networks.onnx_layer import Layer


class _Step(nn.Module):
    """One decision a row, with no memory in the signature unless there is one."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor, memory: Tensor | None = None) -> Any:
        outputs, remembered = self.network(observations, observations[:, :0] if memory is None else memory)
        return outputs if memory is None else (outputs, remembered)


def to_graph(network: nn.Module, size: int, memory_size: int) -> Array:
    """The bytes of a graph for `network(observations, memory) -> (outputs, memory)`, for any number of rows."""
    require("onnx", "train")
    step, random = _Step(copy.deepcopy(network)).cpu().eval(), torch.Generator().manual_seed(0)
    widths = (size, memory_size)[: 1 + bool(memory_size)]
    example, trial = ([torch.rand(rows, width, generator=random) for width in widths] for rows in (3, 5))
    # Tracing takes a moment, where torch's newer exporter takes ten seconds; but that one knows more operators.
    for dynamo in (False, True):
        try:
            with _hushed():
                graph = np.frombuffer(_export(step, example, dynamo), np.uint8)
            _compare(step, graph, trial)
        except MissingExtraError:
            raise
        except Exception as error:  # the exporters raise whatever the user's code or their own does
            problem = error
        else:
            return graph
    cause = plain(" ".join(str(problem.__cause__ or problem).split())[:400])
    raise InputError(f"the network cannot be saved as ONNX, so it could not play without torch: {cause}") from problem


def _export(step: _Step, example: list[Tensor], dynamo: bool) -> bytes:
    inputs, outputs = ["observation", "memory"][: len(example)], ["action", "next_memory"][: len(example)]
    names: dict[str, Any] = {"input_names": inputs, "output_names": outputs}
    if dynamo:
        require("onnxscript", "train")
        shapes = [{0: torch.export.Dim.DYNAMIC}] * len(example)
        with contextlib.redirect_stderr(io.StringIO()):  # where it prints whole graphs if it fails
            program = torch.onnx.export(step, (*example,), dynamo=True, dynamic_shapes=shapes, verbose=False, **names)
        assert program is not None
        return bytes(program.model_proto.SerializeToString())
    file: Any = io.BytesIO()
    axes = {name: {0: "rows"} for name in inputs + outputs}
    torch.onnx.export(step, tuple(example), file, dynamo=False, dynamic_axes=axes, opset_version=17, **names)
    return bytes(file.getvalue())


def _compare(step: _Step, graph: Array, trial: list[Tensor]) -> None:
    memory = trial[-1].numpy().copy()
    ours = [Layer({"graph": graph})(trial[0].numpy(), memory, lambda values: values), memory]
    with torch.no_grad():
        theirs = step(*trial)
    for got, wanted in zip(ours, theirs if trial[1:] else [theirs], strict=False):
        if not np.allclose(got, wanted.numpy(), atol=1e-3 * max(float(wanted.abs().max()), 1), equal_nan=True):
            raise ValueError(
                "its graph gives other outputs; does forward branch on its inputs, or draw random numbers?"
            )


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """The exporters talk about their own insides. The attention layers' fused path has no ONNX operator."""
    level, fused = logging.root.manager.disable, torch.backends.mha.get_fastpath_enabled()
    logging.disable(logging.CRITICAL)
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
        torch.backends.mha.set_fastpath_enabled(fused)
