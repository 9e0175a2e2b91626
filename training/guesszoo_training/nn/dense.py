"""Linear layers at the processor's full speed.

On a CPU, torch hands float32 products to a BLAS that may leave the AVX-512 units idle. oneDNN, which torch
also carries, uses them: on an AMD EPYC that has them it is twice as fast. Without them it gains nothing.
"""

import functools
from typing import Any

import torch
from torch import Tensor, nn

_ROWS_STEP = 128  # oneDNN compiles a kernel for each shape, so only multiples of this many rows go to it
_FEWEST_ROWS = 512  # below this, its longer way in costs more than it saves


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """`left @ right.T + bias`."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(left, right, bias, "relu" if relu else "none", [], "")
    return result


def _onednn_works() -> bool:
    """The operator is not among torch's public ones, so it is tried before it is trusted."""
    left, right = torch.arange(6.0).view(3, 2), torch.arange(12.0).view(3, 4) - 6
    try:
        return torch.equal(_product(left.T, right.T, right[0], relu=True), (left.T @ right + right[0]).relu())
    except (AttributeError, RuntimeError, TypeError):
        return False


@functools.cache
def _onednn_pays() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and _onednn_works()


def padding(rows: int) -> int:
    """How many more rows would let `dense` take its fast way."""
    return -rows % _ROWS_STEP if rows >= _FEWEST_ROWS and _onednn_pays() else 0


class _Dense(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        outputs = _product(inputs, weight, bias, relu)
        context.save_for_backward(inputs, weight, outputs if relu else None)
        return outputs

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        inputs, weight, outputs = context.saved_tensors
        slope = slopes[0].contiguous() if outputs is None else torch.ops.aten.threshold_backward(slopes[0], outputs, 0)
        passed_on = _product(slope, weight.T) if context.needs_input_grad[0] else None
        return passed_on, _product(slope.T, inputs.T), slope.sum(0), None


def dense(inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool = False) -> Tensor:
    """`linear`, and then `relu` if asked, for a batch of rows."""
    rows, plain = inputs.shape[0], inputs.is_cpu and inputs.dtype == torch.float32
    if not _onednn_pays() or rows < _FEWEST_ROWS or rows % _ROWS_STEP or not plain or torch.is_autocast_enabled("cpu"):
        outputs = nn.functional.linear(inputs, weight, bias)
        return outputs.relu_() if relu else outputs
    if not torch.is_grad_enabled():
        return _product(inputs, weight, bias, relu)
    return _Dense.apply(inputs, weight, bias, relu)  # type: ignore[no-any-return,no-untyped-call]
