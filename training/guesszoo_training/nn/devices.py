"""Torch's devices."""

from collections.abc import Mapping

import torch

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain, quoted


def find_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = plain(str(error).partition("\n")[0][:200])
        raise InputError(f"selfplay.device {quoted(name)} cannot be used here: {reason}") from None


def has_bfloat16(device: torch.device) -> bool:
    """Where it has to be emulated, bfloat16 is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features: Mapping[str, object] = getattr(torch.cpu, "get_capabilities", dict)()  # older torch cannot tell
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def as_array(tensor: torch.Tensor) -> Array:
    """For compiled code: on the CPU and in one piece, and so a copy only if the tensor is not."""
    return tensor.contiguous().numpy(force=True)
