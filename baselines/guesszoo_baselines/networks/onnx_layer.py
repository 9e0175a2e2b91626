"""The `onnx` layer: a whole network that our own layers cannot express, which onnxruntime runs.

The weight `graph` holds the bytes of an ONNX file. Its first input takes raw observations, and its first output gives
a logit for each action, or the one continuous action. A second input and output, if there are any, are its memory.
A graph from elsewhere may also have an input for the action mask, which the caller appends to the observations.
Other weights and later layers repeat what is in the graph, in the form from which training can start again.
"""

import os
import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest

_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}
_INPUTS = (
    "an ONNX policy takes observations of shape (rows, size), may take an input named action_mask of shape "
    "(rows, actions), and may take and return a memory of shape (rows, memory size)"
)


class Layer(FirstLayer):
    def __init__(self, weights: Mapping[str, Array]) -> None:
        super().__init__(weights)
        self.session = _open(weights["graph"].tobytes())
        inputs, outputs = self.session.get_inputs(), self.session.get_outputs()
        masks = [each for each in inputs if "mask" in each.name.lower() or each.type == "tensor(bool)"]
        others = [each for each in inputs if each not in masks]
        flat = all(len(each.shape) == 2 and isinstance(each.shape[1], int) for each in inputs)
        if not (flat and len(masks) <= 1 and 1 <= len(others) <= min(2, len(outputs))):
            given = ", ".join(f"{plain(each.name)} {plain(each.shape)}" for each in inputs)
            raise InputError(f"{_INPUTS}; this one takes {given or 'nothing'}")
        self.size: int = others[0].shape[1]
        self.mask_size: int = masks[0].shape[1] if masks else 0
        self.memory_size = others[1].shape[1] if others[1:] else 0
        self.memory_name: str = others[1].name if others[1:] else ""
        self._inputs = [*others, *masks]
        self._outputs = [each.name for each in outputs[: len(others)]]
        rows = others[0].shape[0]
        self._rows = max(rows, 1) if isinstance(rows, int) else 0  # fixed where the export named no free axis

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled, so a copy opens the graph again."""
        return type(self), (self.weights,)

    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        size = observations.shape[1] - self.mask_size
        given = [observations[:, :size], *(part for part in (memory, observations[:, size:]) if part.shape[1])]
        step, parts = self._rows or max(len(observations), 1), []
        for at in range(0, max(len(observations), 1), step):
            count = len(observations[at : at + step])
            outputs, *remembered = self._run([part[at : at + step] for part in given], step)
            parts.append(outputs.reshape(step, -1)[:count])
            if remembered:
                memory[at : at + step] = remembered[0][:count]
        return np.concatenate(parts, dtype=np.float32)

    def _run(self, given: list[Array], rows: int) -> Any:
        feed = {}
        for wanted, values in zip(self._inputs, given, strict=False):
            dtype = _DTYPES.get(wanted.type, wanted.type.removeprefix("tensor(").removesuffix(")"))
            feed[wanted.name] = np.zeros((rows, wanted.shape[1]), dtype)
            feed[wanted.name][: len(values)] = values
        try:
            results = self.session.run(self._outputs, feed)
        except Exception as error:  # onnxruntime's errors share no base
            raise InputError(f"its ONNX graph fails on {rows} rows: {plain(error)[:300]}") from None
        if not isinstance(results[0], np.ndarray) or results[0].size % rows:
            raise InputError("its first output must be an array with a row for each observation")
        if self.memory_size and np.shape(results[1]) != (rows, self.memory_size):
            raise InputError(f"{_INPUTS}; this one takes {plain(self.memory_name)}, but does not return it second")
        return results


def _open(graph: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports its use to its maker
    import onnxruntime as runtime

    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers are processes
    options.log_severity_level = 4
    # A graph may name files that hold its weights. They are looked for in an empty folder, so it can read none.
    with tempfile.TemporaryDirectory() as nowhere:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", nowhere)
        try:
            return runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise InputError(
                "its ONNX graph is damaged, or keeps weights in other files, which torch.onnx.export does unless it "
                f"is given external_data=False ({plain(error).replace(nowhere, '')[:200]})"
            ) from None
